import Foundation
import LocalResources
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct VerifyTests {
  private static let host = "api.example.com/v1/"

  private func verify(_ files: [String: String], _ words: String...) async throws -> (status: Int32, text: String) {
    let folder = try Scratch(["api.yaml": releases])
    for (name, text) in files { try folder.write("Fixtures/" + name, text) }
    let run = try await Subprocess.run(
      [Project.product("fixture-fetch"), "verify", "--openapi", "api.yaml"] + words, in: folder.url)
    return withExtendedLifetime(folder) { (run.status, words.isEmpty ? run.err : run.out) }
  }

  @Test func trueFixturesPassWithAdviceAndCoverage() async throws {
    let host = Self.host
    let (status, text) = try await verify([
      host + "releases~GET.json": #"[{"id": 1}]"#, host + "releases/count~GET.json": "3", host + "logo.png": "png",
      host + "releases/{id}~GET.json": #"{"id": {{path.id}}, "body": null, "state": "{{query.state}}"}"#,
      host + "releases/{id}~GET.json.headers": "Fixture-Template: yes",
      "scenarios/down/" + host + "releases~GET.json": "{}",
      "scenarios/down/" + host + "releases~GET.json.headers": "Status: 503",
      "scenarios/bare/" + host + "releases/{id}~GET.json": #"{"state": null}"#,
      "scenarios/bare/" + host + "releases/{id}~GET.json.headers": "Fixture-Patch: merge",
      "cdn.example.com/v1/releases.json": "{}", "api.example.com/oauth/token~POST.json": "{}",
    ])
    #expect(status == 0, "\(text)")
    #expect(text.contains("There is a fixture for 3 of 5 operations."))
    #expect(text.contains("Required fields are missing from 1 file") && text.contains("does not speak of 3 files"))
  }

  @Test func eachFaultIsNamedWithItsFileAndPointer() async throws {
    let (host, wrong) = (Self.host, release.replacingAll("draft", with: "open"))
    let files = [
      host + "releases/7~GET.json": release.replacingAll("1", with: #""1""#), host + "releases~POST.json": release,
      host + "drafts~GET.json": "[]", "~tests/A.b/" + host + "releases~GET.json": "[\(release), \(wrong)]",
      "scenarios/s/" + host + "releases/7~GET.json": #"{"tags": 3}"#,
      "scenarios/s/" + host + "releases/7~GET.json.headers": "Fixture-Patch: merge", "count.json": "[]",
    ]
    let (status, text) = try await verify(files)
    #expect(status == 1)
    for line in [
      "releases/7~GET.json: /id is a string, and must be an integer.",
      "POST /releases has no status 200, only 201, 4XX.",
      "drafts~GET.json: the description has no operation GET /v1/drafts.", "/tags is an integer, and must be an array.",
      #"~tests/A.b/api.example.com/v1/releases~GET.json: /1/state must be one of "draft", "published", "no"."#,
      "count.json: the body is an array", "6 problems",
    ] { #expect(text.contains(line), "\(text)") }
    let json = try JSONTree(Data(try await verify(files, "--json").text.utf8), name: "")
    #expect(
      json["problems"]?.elements.compactMap { $0["pointer"]?.string }.sorted() == ["", "/1/state", "/id", "/tags"])
    #expect(json["openapi"]?["uncovered"]?.elements.map(\.string) == ["DELETE /releases/{id}"])
  }

  @Test func aRecordingWhoseURLIsTooLongForANameIsChecked() async throws {
    let folder = try Scratch([".api.yaml": releases])
    let fixtures = try folder.service(
      .record, transport: FakeTransport { _ in HTTPReply("[1]", type: "application/json") })
    _ = try await fixtures.data(from: url("https://api.example.com/v1/releases/" + String(repeating: "a", count: 400)))
    let run = try await Subprocess.run(
      [Project.product("fixture-fetch"), "verify", "--openapi", ".api.yaml", "-d", "."], in: folder.url)
    #expect(run.err.contains("~long/") && run.err.contains("the body is an array, and must be an object."))
  }

  @Test func aStagingHostIsCheckedAndNoSecretIsShown() async throws {
    let token = "ghp_" + String(repeating: "Q7w2Lp9Zk4Xr", count: 3)
    let many = Array(repeating: #"{"id": "1"}"#, count: 100).joined(separator: ",")
    let (_, text) = try await verify([
      Self.host + "releases~GET.json": "[\(many)]",
      "staging.example.com/v1/releases/1~GET.json": #"{"id": 1, "state": "\#(token)", "\#(token)": 1}"#,
    ])
    #expect(text.contains("releases/1~GET.json: /state must") && text.contains("renamed") && !text.contains("Q7w2"))
    #expect(text.contains("/19/id") && !text.contains("/20/id") && text.contains("there are more problems"))
  }

  @Test func itCannotPassWithNothingChecked() async throws {
    let (status, text) = try await verify(["other.example.com/a.json": "{}"])
    #expect(status == 1 && text.contains("no fixture is for any operation"))
  }

  @Test func prefetchedFilesAreCheckedAndUpdateSaysWhatItLeftOut() async throws {
    let server = try ScriptedServer { $1.reply(200, ["Content-Type: application/json"], text: #"{"id": true}"#) }
    let folder = try Scratch(["api.yaml": releases])
    func command(_ words: String...) async throws -> String {
      try await Subprocess.run([Project.product("fixture-fetch")] + words + ["-d", "."], in: folder.url).err
    }
    _ = try await command("add", "--no-cache", server.origin + "/releases/7")
    #expect(try await command("verify", "--openapi", "api.yaml").contains("/id is a boolean"))
    #expect(try await !command("update", "--check", "--no-cache").contains("recording"))
    _ = try await folder.service(.record).data(from: url(server.origin + "/releases/8"))
    let said = try await command("update", "--check", "--no-cache")
    #expect(said.contains("did not look at 1 recording. Run the tests with FIXTURES_MODE=check."))
  }
}
