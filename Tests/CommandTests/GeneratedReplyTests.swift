import Foundation
import TestSupport
import Testing

/// What `which`, `list` and `verify` make of wildcards, templates, patches, placeholders and aliases.
@Suite struct GeneratedReplyTests {
  private let good = [
    "fixtures.config.json": #"{"placeholders": true, "aliases": {"b.test": "a.test"}}"#,
    "a.test/u/{id}~GET.json": #"{"id": {{path.id}}, "access_token": "{{header.X-Token}}"}"#,
    "a.test/u/{id}~GET.json.headers": "Fixture-Template: yes\nSet-Cookie: session={{path.id}}",
    "a.test/p/1~GET.json": "{}", "scenarios/s/a.test/p/{id}~GET.json": "{}",
    "scenarios/s/a.test/p/{id}~GET.json.headers": "Fixture-Patch: merge",
  ]

  @Test func whichAndListSayWhatGoesIntoAReply() async throws {
    let project = try Workspace(good)
    #expect(
      try await project.run("which", "https://b.test/u/7", "-H", "X-Token: 1").err.contains(
        "path tier, wildcard, template"))
    #expect(try await project.run("which", "https://b.test/u/7", status: 1).err.contains("no header X-Token"))
    #expect(try await project.run("which", "https://a.test/x.png").err.contains("stub tier, placeholder"))
    #expect(
      try await project.run("which", "https://a.test/p/1", "--scenario", "s").out.hasSuffix(
        "Fixtures/a.test/p/1~GET.json\n"))
    #expect(try await project.run("list").out.contains("https://a.test/p/{id} (wildcard, patch)"))
    try await project.run("verify")
  }

  private static let faults = [
    ("a.test/u/{id}~GET.json", "[\n{{path.di}}]", "line 2: {{path.di}} cannot be filled"),
    ("a.test/u/{id}~GET.json", "[{{now YY}}]", "a format with 'YY'"),
    ("a.test/u/{id}~GET.json", #"{"id": {{path.id}}, "password": "hunter2hunter2"}"#, "holds a secret"),
    ("a.test/u/{name}~GET.json", "{}", "the same request"), ("scenarios/s/a.test/p/{id}~GET.json", "{,}", "not JSON"),
    ("a.test/p/1~GET.json.headers", "Fixture-Patch: merge", "nothing under it"),
    ("a.test/p/1~GET.json.headers", "Fixture-Patch: yes", "Write merge"),
    ("fixtures.config.json", #"{"aliases": {"b.test": "a.test", "a.test": "b.test"}}"#, "loop"),
  ]

  @Test func verifyFindsAPatchOverWhatIsNotJSON() async throws {
    let project = try Workspace([
      "a.test/n~GET.txt": "text", "scenarios/s/a.test/n~GET.json": "{}",
      "scenarios/s/a.test/n~GET.json.headers": "Fixture-Patch: merge",
    ])
    let result = try await project.run("verify", status: 1)
    #expect((result.out + result.err).contains("n~GET.txt: its body, line 1: this is not JSON"))
  }

  @Test(arguments: faults) func verifyFindsWhatNeedsNoRequest(name: String, text: String, words: String) async throws {
    let result = try await Workspace(good.merging([name: text]) { $1 }).run("verify", status: 1)
    #expect((result.out + result.err).contains(words))
  }
}
