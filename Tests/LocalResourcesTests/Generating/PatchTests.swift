import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct PatchTests {
  private let me = #"{"z": 12345678901234567890.10, "plan": "free", "posts": [{"title": "\u00e9", "n": 1e2}]}"#
  private let pro = FixtureOptions(scenario: "pro")

  private func folder(patch: String, lines: String = "", _ others: [String: String]) throws -> Scratch {
    let path = "scenarios/pro/api.example.com/me~GET.json"
    return try Scratch(others.merging([path: patch, path + ".headers": "Fixture-Patch: merge\n" + lines]) { $1 })
  }

  @Test(arguments: ["api.example.com/me~GET.json", "api.example.com/{id}~GET.json", "me.json"])
  func aPatchKeepsTheOrderAndTheDigitsOfWhatIsUnderIt(name: String) async throws {
    let files = try folder(patch: #"{"a": {"b": null}, "plan": "pro"}"#, [name: me])
    let fixtures = try files.service(options: pro)
    #expect(
      try await fixtures.ask("/me")
        == #"200 {"z":12345678901234567890.10,"plan":"pro","posts":[{"title":"\u00e9","n":1e2}],"a":{}}"#)
    #expect(try fixtures.unusedFixtures().isEmpty)
    #expect(
      try Data(contentsOf: fixtures.fileURL(for: url("https://api.example.com/me"))).text.contains(#""plan":"pro""#))
  }

  @Test func patchesLieOnEachOtherOnTemplatesAndOnSequences() async throws {
    let files = try folder(
      patch: #"{"b": {{now unix}}}"#, lines: "Fixture-Template: yes\nHTTP/1.1 202\nX: y",
      [
        "api.example.com/me~GET.json": #"{"a": 2, "b": 2}"#,
        "api.example.com/me~GET.json.headers": "Fixture-Patch: merge",
        "api.example.com/{id}~GET.json": #"{"id": {{path.id}}}"#,
        "api.example.com/{id}~GET.json.headers": "Fixture-Template: yes",
        "api.example.com/{id}~GET~2.json": "{}",
      ])
    let fixtures = try files.service(options: FixtureOptions(scenario: "pro", now: Date(timeIntervalSince1970: 5)))
    #expect(try await fixtures.ask("/me") == #"202 {"id":"me","a":2,"b":5}"#)
    fixtures.patch("/me", ["/a": 3])
    #expect(try await fixtures.ask("/me") == #"202 {"a":3,"b":5}"#)
    #expect(fixtures.journal.count == 2)
  }

  @Test func aPatchMayStateSuccessAndItsReplyAnswersRanges() async throws {
    let files = try folder(
      patch: #"{"a": 2}"#, lines: "HTTP/1.1 200", ["me.json": "{}", "me.json.headers": "HTTP/1.1 500"])
    #expect(try await files.service(options: pro).ask("/me") == #"200 {"a":2}"#)
    #expect(try await files.service(options: pro).ask("/me", ["Range": "bytes=-2"]) == "206 2}")
  }

  @Test func aPatchWithNothingUnderItSaysSo() async throws {
    let files = try folder(patch: "{}", [:])
    let error = await (try files.service(options: pro)).failure("https://api.example.com/me")
    #expect(error?.message.contains("pro/api.example.com/me~GET.json is a patch, and nothing under it answers") == true)
  }

  @Test(arguments: [FixtureMode.online, .record, .rerecord])
  func aRealReplyIsPatchedAndRecordedWithoutThePatch(mode: FixtureMode) async throws {
    let files = try folder(patch: #"{"a": 2}"#, [:])
    let network = FakeTransport {
      HTTPReply(#"{"a": 1}"#, type: "application/json", status: $0.headers["If-None-Match"] == nil ? 200 : 304)
    }
    #expect(
      try await files.service(mode, options: pro, transport: network).ask("/me", ["If-None-Match": "\"x\""])
        == #"200 {"a":2}"#)
    #expect(try await files.service().ask("/me") == (mode == .online ? "miss" : #"200 {"a": 1}"#))
    #expect(try files.text("scenarios/pro/api.example.com/me~GET.json") == #"{"a": 2}"#)
  }

  @Test func pointersChangeWhateverAnswers() async throws {
    let files = try Scratch(["me.json": me])
    let fixtures = try files.service()
    let patch = fixtures.patch(
      "GET /me", ["/plan": "pro", "/posts/0/title": nil, "/posts/-": ["a/b": true], "/z": NSNull()])
    fixtures.patch(
      "GET /me", ["/posts/1/a~1b": Date(timeIntervalSince1970: 0), "/new": [1, "x"] as [Any]], addsKeys: true)
    #expect(
      try await fixtures.ask("/me")
        == #"200 {"z":null,"plan":"pro","posts":[{"n":1e2},{"a/b":"1970-01-01T00:00:00Z"}],"new":[1,"x"]}"#)
    patch.remove()
    fixtures.stub("/you", .sequence([.failure(.timedOut), .text("no", status: 401), .json(["a": 1])]))
    fixtures.patch("/you", ["/a": 2])
    #expect(await fixtures.failure("https://api.example.com/you")?.code == .timedOut)
    #expect(try await fixtures.ask("/you") == "401 no")
    #expect(try await fixtures.ask("/you") == #"200 {"a":2}"#)
  }

  private static let astray = [
    ("/plna", "the top has no 'plna'. Did you mean 'plan'? To add the key, pass `addsKeys: true`."),
    ("/posts/1/title", "/posts has 1 element, counted from 0."), ("/plan/x", "/plan is neither"),
    ("plan", "is not a JSON Pointer"),
  ]

  @Test(arguments: astray) func aPointerThatLeadsNowhereFails(pointer: String, words: String) async throws {
    let files = try Scratch(["me.json": me])
    let fixtures = try files.service()
    fixtures.patch("GET /me", [pointer: 1])
    #expect(await fixtures.failure("https://api.example.com/me")?.message.contains(words) == true)
    #expect(fixtures.problems.first?.message.contains(files.path + "/me.json") == true)
  }

  @Test func mergingAgreesWithRFC7396() throws {
    var random = SeededGenerator(seed: 7396)
    func make(depth: Int) -> Any {
      switch Int.random(in: 0..<(depth == 0 ? 3 : 8), using: &random) {
      case 0: NSNull()
      case 1: Int.random(in: 2..<9, using: &random)
      case 2: "s"
      case 3: [make(depth: depth - 1)]
      default:
        Dictionary(
          uniqueKeysWithValues: ["a", "b", "c"].filter { _ in Bool.random(using: &random) }.map {
            ($0, make(depth: depth - 1))
          })
      }
    }
    // The algorithm of section 2, on Foundation's types.
    func merge(_ target: Any?, _ patch: Any) -> Any {
      guard let patch = patch as? [String: Any] else { return patch }
      var result = target as? [String: Any] ?? [:]
      for (name, value) in patch { result[name] = value is NSNull ? nil : merge(result[name], value) }
      return result
    }
    func data(_ value: Any) throws -> Data {
      try JSONSerialization.data(withJSONObject: value, options: [.sortedKeys, .fragmentsAllowed])
    }
    for _ in 0..<1000 {
      let (target, patch) = (make(depth: 3), make(depth: 3))
      let ours = try JSONTree(data(target), name: "").merging(JSONTree(data(patch), name: "")).text
      #expect(
        try data(JSONSerialization.jsonObject(with: Data(ours.utf8), options: .fragmentsAllowed))
          == data(merge(target, patch)))
    }
  }

  @Test(arguments: ["HTTP/1.1 200", "Status: 200"]) func aPatchCanStateTheDefaultStatus(line: String) async throws {
    let files = try Scratch([
      "api.example.com/a~GET.json": "{}", "api.example.com/a~GET.json.headers": "HTTP/1.1 500",
      "scenarios/s/api.example.com/a~GET.json": "{}",
      "scenarios/s/api.example.com/a~GET.json.headers": line + "\nFixture-Patch: merge",
    ])
    #expect(try await files.service(options: .init(scenario: "s")).ask("/a") == "200 {}")
  }

  /// With work that grows as the square, this would outlast any run.
  @Test func aLongRunOfEscapesIsRead() throws {
    let text = "\"" + String(repeating: "\\n", count: 2_000_000) + "\""
    #expect(try JSONTree(Data(("[" + text + "]").utf8), name: "").text.utf8.count == text.utf8.count + 2)
  }
}
