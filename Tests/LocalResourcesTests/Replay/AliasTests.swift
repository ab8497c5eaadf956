import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite struct AliasTests {
  private let config =
    #"{"aliases": {"*.example.com": "api.example.com", "127.0.0.1:*": "staging.example.com", "old.example.com": "http://localhost:81"}}"#

  @Test func anotherHostsFilesAndStubsAnswerWhereAHostHasNone() async throws {
    let files = try Scratch([
      "fixtures.config.json": config, "api.example.com/a.txt": "api", "api.example.com/u/{id}.txt": "wild",
      "staging.example.com/u/7.txt": "own", "localhost~81/a.txt": "local",
    ])
    let fixtures = try files.service()
    fixtures.stub("https://api.example.com/s", .text("stub"))
    for (address, text) in [
      "https://staging.example.com/a.txt": "api", "http://127.0.0.1:9/a.txt": "api",
      "https://staging.example.com/u/7.txt": "own",
      "https://staging.example.com/u/8.txt": "wild", "https://old.example.com/a.txt": "local",
      "http://127.0.0.1:9/s": "stub",
    ] {
      #expect(try await fixtures.text(address) == text, "\(address)")
    }
    #expect(await fixtures.failure("https://example.org/a.txt")?.isFixtureMiss == true)
    #expect(await fixtures.failure("http://127.0.0.1:9/b.txt")?.message.contains("api.example.com/b.txt") == true)
  }

  @Test func aKnownPathKeepsLooseFilesAwayAndAHostsPatternCoversItsAliases() async throws {
    let files = try Scratch([
      "fixtures.config.json": config, "staging.example.com/pg~GET~page=1.json": "", "pg.json": "loose",
    ])
    let fixtures = try files.service()
    #expect(await fixtures.failure("https://staging.example.com/pg?page=3")?.isFixtureMiss == true)
    fixtures.stub("api.example.com", .text("stub"))
    #expect(try await fixtures.text("https://staging.example.com/pg?page=3") == "stub")
  }

  @Test func aWildcardMayNameTheHostThatIsAsked() async throws {
    let files = try Scratch(["fixtures.config.json": #"{"wildcards": ["127.0.0.1/r/{id}"], "# + config.dropFirst()])
    _ = try await TestRun(in: files) { _ in HTTPReply("a") }.service().text("http://127.0.0.1:1/r/7")
    #expect(files.files.contains("api.example.com/r/{id}~GET.txt"))
  }

  @Test func recordingAsksTheHostThatWasAskedAndSavesUnderItsAlias() async throws {
    let files = try Scratch(["fixtures.config.json": config])
    let run = TestRun(in: files) { HTTPReply($0.headers["Authorization"] == "Bearer first-token-1" ? "one" : "two") }
    for token in ["first-token-1", "second-token-2"] {
      _ = try await run.service().data(for: request("GET", "http://127.0.0.1:1/me", headers: bearer(token)))
    }
    #expect(run.network.requests.current.map(\.url.port) == [1, 1])
    #expect(
      files.files.filter { $0.hasSuffix(".txt") }.sorted() == [
        "api.example.com/me~GET.txt", "api.example.com/me~GET~@v2.txt",
      ])
    #expect(
      try await files.service().text(request("GET", "http://127.0.0.1:2/me", headers: bearer("second-token-2")))
        == "two")
  }

  private static let faults = [
    (
      "{\"aliases\": {\n\"a.test\": \"b.test\",\n\"b.test\": \"a.test\"}}",
      "line 3: the aliases go round in a loop, b.test -> a.test -> b.test"
    ),
    ("{\"aliases\": {\n\"a.test\": \"b.test/v1\"}}", "line 2: an alias leads"),
    (#"{"aliases": ["a"]}"#, "must be an object"),
    ("{\"wildcards\": [\n\"/users/:id\"]}", "line 2: a wildcard is a path with a word in braces"),
    (#"{"wildcards": ["u/{id}"]}"#, "after a host or a slash"), (#"{"placeholders": "yes"}"#, "true or false"),
  ]

  @Test(arguments: faults) func aFaultInTheConfigurationIsNamed(text: String, words: String) throws {
    let files = try Scratch(["fixtures.config.json": text])
    #expect(message { _ = try files.service() }.contains("fixtures.config.json"))
    #expect(message { _ = try files.service() }.contains(words))
  }
}
