import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite struct WildcardTests {
  private static let names = [
    "users/{id}~GET.json", "users/me~GET.json", "users/{id}/posts~GET.json", "{kind}/7/posts~GET.json",
    "receipts/{id}.txt",
    "receipts/old-{id}.txt", "search~GET~q={q}.json", "search~GET~q=cats.json", "{a}/{b}~POST.json",
    "%7Bid%7D~GET.json",
  ]

  private func folder(_ names: [String], exact: Bool = false) throws -> Scratch {
    let files = try Scratch(Dictionary(uniqueKeysWithValues: names.map { ("api.example.com/" + $0, $0) }))
    if exact { try files.write("fixtures.config.json", #"{"matching": "exact"}"#) }
    return files
  }

  @Test(
    arguments: [
      ("/users/7", 0), ("/users/me", 1), ("/users/7/posts", 2), ("/teams/7/posts", 3), ("/receipts/9.txt", 4),
      ("/receipts/old-9.txt", 5),
      ("/search?q=dogs", 6), ("/search?q=cats", 7), ("/%7Bid%7D", 9), ("/users/7/8", nil), ("/users/", nil),
      ("/receipts/.txt", nil),
      ("/search?q=a&page=2", nil), ("/search", nil), ("/users/7?full=1", nil), ("/7", nil),
    ] as [(String, Int?)], [true, false])
  func theMostLiteralNameAnswers(row: (path: String, index: Int?), exact: Bool) async throws {
    let files = try folder(Self.names, exact: exact)
    #expect(try await files.service().ask(row.path) == row.index.map { "200 " + Self.names[$0] } ?? "miss")
  }

  @Test func aWildcardReportsThePathTierAndTwoAlikeAreAnError() async throws {
    let files = try folder(["a/{id}~GET.json", "b/{id}~GET.json", "b/{name}~GET.json"])
    let fixtures = try files.service()
    _ = try await fixtures.ask("/a/1")
    #expect(fixtures.journal[0].tier == .path)
    #expect(fixtures.journal[0].isWildcard)
    #expect(await fixtures.failure("https://api.example.com/b/1")?.message.contains("2 files answer") == true)
  }

  @Test(arguments: [
    ("q~get.json", "/q", "rename it q~GET.json"), ("q.json", "/q", "rename it q~GET.json"),
    ("q~GET.json.txt", "/q", "rename it q~GET.json"),
    ("u/:id~GET.json", "/u/7", "rename it {id}~GET.json"), ("u/:id/posts~GET.json", "/u/7/posts", "rename it {id}"),
  ])
  func aMissNamesTheMendForANearlyRightName(name: String, path: String, mend: String) async throws {
    let files = try folder([name])
    #expect(await (try files.service().failure("https://api.example.com" + path))?.message.contains(mend) == true)
  }

  @Test(arguments: [
    ("q~GET.headers", "HTTP/1.1 404", 404), ("q~GET.json.headers", "Status: 404 Not Found", 404),
    ("q~GET.json.headers", ":status: 404", 404),
    ("q~GET.json.headers", "HTTP/1.1 200\nStatus: 404", 200), ("q~GET.json.headers", "Status: fine", 200),
  ])
  func aNearlyRightSideFileWorks(name: String, text: String, status: Int) async throws {
    let files = try Scratch(["api.example.com/q~GET.json": "", "api.example.com/" + name: text])
    #expect(try await files.service().ask("/q") == "\(status)")
  }

  @Test func aMissNamesTheWildcardThatItNearlyMetAndNoLooseFileStepsIn() async throws {
    let files = try folder(["l/{id}~GET~page=1~q={q}.json", "l/me~GET.json"])
    try files.write("5.json", "loose")
    let fixtures = try files.service()
    let paged = await fixtures.failure("https://api.example.com/l/5?page=3&q=a")
    #expect(paged?.message.contains("{q}.json: it has page=1, not page=3\n") == true)
    #expect(
      await fixtures.failure(request("PUT", "https://api.example.com/l/7"))?.message.contains(
        "{q}.json: it answers GET") == true)
    #expect(
      await fixtures.failure("https://api.example.org/l/7")?.message.contains(
        "{q}.json: it is for https://api.example.com") == true)
  }

  @Test func aLiteralFileAlwaysWins() async throws {
    var random = SeededGenerator(seed: 5)
    for round in 0..<25 {
      let segments = (0..<Int.random(in: 1...3, using: &random)).map { "s\($0)-\(round)" }
      func name(_ spell: (String) -> String) -> String {
        segments.map(spell).joined(separator: "/") + "~GET~q=\(spell("v-\(round)")).json"
      }
      let wild = Set(
        (0..<8).map { _ in
          name { [$0, "{a}", $0.prefix(2) + "{a}", "{a}-\(round)"].randomElement(using: &random) ?? $0 }
        })
      let files = try folder(Array(wild.union([name { $0 }])))
      #expect(
        try await files.service().ask("/" + segments.joined(separator: "/") + "?q=v-\(round)") == "200 " + name { $0 })
    }
  }

  @Test func aRecordingUnderAWildcardReplaysForAnotherValue() async throws {
    let files = try Scratch([
      "fixtures.config.json": #"{"wildcards": ["/receipts/{id}.txt", "api.example.com/find?q={q}"]}"#,
      "api.example.com/receipts/kept.txt": "kept",
    ])
    let run = TestRun(in: files) { HTTPReply($0.url.path.contains("other") ? "other" : "paid") }
    let fixtures = try run.service()
    #expect(try await fixtures.ask("/receipts/\(UUID()).txt") == "200 paid")
    #expect(try await fixtures.ask("/receipts/kept.txt") == "200 kept")
    #expect(try await fixtures.ask("/find?q=a&page=2") == "200 paid")
    #expect(run.warnings.isEmpty)
    #expect(try await files.service().ask("/receipts/\(UUID()).txt") == "200 paid")
    #expect(try await files.service().ask("/find?q=b&page=2") == "200 paid")
    #expect(try await files.service().ask("/find?q=b&page=3") == "miss")
    #expect(try await fixtures.ask("/receipts/other.txt") == "200 other")
    #expect(run.warnings.first?.contains("a wildcard's value") == true)
  }

  private static let numbered = [
    ("users/7~GET.json", "/users/123456", "users/{id}~GET.json"),
    ("r/0b54ad4c-7a0e-4a51-9d53-2f1c7e6b8a90.txt", "/r/F1111111-2222-4333-8444-555555555555.txt", "r/{id}.txt"),
    ("a/1/b/n-2~GET.json", "/a/3/b/n-4", "a/{id}/b/n-{id2}~GET.json"), ("v1/a~GET.json", "/v2/a", ""),
  ]

  @Test(arguments: numbered) func aMissByANumberSuggestsAWildcard(name: String, path: String, wild: String) async throws
  {
    let files = try folder([name])
    let text = try #require(await files.service().failure("https://api.example.com" + path)?.message)
    #expect(text.contains("rename it api.example.com/" + wild) == !wild.isEmpty)
    guard !wild.isEmpty else { return }
    let renamed = try folder([wild])
    #expect(try await renamed.service().ask(path) == "200 " + wild)
  }

  @Test func ignoringAParameterIsAdvisedOnlyWhereItDoesNoHarm() async throws {
    let files = try folder(["a~GET~n=1.json", "a~GET~n=2.json", "b~GET~page=1.json", "c~GET~t=1.json"])
    for (path, isAdvised) in ["/a?n=3": false, "/b?page=2": false, "/c?t=2": true] {
      #expect(
        await (try files.service().failure("https://api.example.com" + path))?.message.contains("ignoreQuery")
          == isAdvised)
    }
    try files.write("fixtures.config.json", #"{"ignoreQuery": ["n"]}"#)
    #expect(try await files.service().ask("/a?n=2") == "200 a~GET~n=2.json")
    #expect(
      await (try files.service().failure("https://api.example.com/a?n=3"))?.message.contains(#""ignoreQuery""#) == true)
  }

  @Test func exactMatchingTakesNoWildcardFromHTTPSForHTTP() async throws {
    let files = try Scratch(["fixtures.config.json": #"{"matching": "exact"}"#, "a.test/u/{id}~GET.txt": "any"])
    #expect(try await files.service().text("https://a.test/u/7") == "any")
    #expect(try await files.service().failure("http://a.test/u/7")?.problem == .miss)
  }

  @Test func aWildcardNeverEndsInsideAnEscape() async throws {
    let files = try Scratch(["api.example.com/{id}2.txt": "end", "api.example.com/{a}20{b}.png": "middle"])
    #expect(try await files.service().ask("/x%222.txt") == "200 end")
    #expect(try await files.service().ask("/x%22.txt") == "miss")
    #expect(try await files.service().ask("/x%20y20z.png") == "200 middle")
    #expect(try await files.service().ask("/x%20y.png") == "miss")
  }
}
