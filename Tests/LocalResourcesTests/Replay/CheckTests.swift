import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// `FIXTURES_MODE=check`.
@Suite(.timeLimit(.minutes(2))) struct CheckTests {
  private let files: Scratch

  init() throws { files = try Scratch() }

  /// Each reply is a status and a body.
  private func run(_ mode: FixtureMode, _ replies: [String]) -> TestRun {
    let waiting = Synchronized(replies[...])
    return TestRun(mode, in: files) { _ in
      guard let (status, body) = waiting.withLock({ $0.popFirst() })?.cut(at: " ") else { throw URLError(.timedOut) }
      return HTTPReply(body ?? "", type: "application/json", status: Int(status) ?? 0)
    }
  }

  private func drift(from old: [String], to new: [String]) async throws -> String {
    try await run(.record, old).test(asking: old.map { _ in "/a" })
    let before = try files.snapshot()
    let error = await thrown(FixtureError.self) { try await run(.check, new).test(asking: new.map { _ in "/a" }) }
    #expect(try files.snapshot() == before)
    return error?.description ?? ""
  }

  @Test(arguments: [
    (#"{"a":1,"b":"x"}"#, #"{"a":2.5,"b":"y","new":1}"#), (#"{"a":[{"b":1}]}"#, #"{"a":[]}"#),
    (#"{"a":[]}"#, #"{"a":[1]}"#),
    (#"{"a":{"b":1}}"#, #"{"a":null}"#), (#"{"a":null}"#, #"{"a":{"b":1}}"#),
    (#"[{"a":1},{"a":1,"b":2}]"#, #"[{"a":1}]"#),
    (#"{"17":{"a":1}}"#, #"{"2027-01-01":{"a":1}}"#), (#"[1,"a"]"#, "[1]"),
    (#"{"cus_NffrFeUfNV2Hib":1}"#, #"{"cus_Qx7zr4KpW9bT2m":1}"#),
    (#"{"line2024":"x"}"#, #"{"line2024":"x","line2025":5}"#),
  ])
  func otherValuesAreNoDrift(old: String, new: String) async throws {
    #expect(try await drift(from: ["200 " + old], to: ["200 " + new]) == "")
  }

  @Test(arguments: [
    (#"{"a":{"b":1,"c":1}}"#, #"{"a":{"c":1}}"#, ".a.b has gone"),
    (#"[{"a":1}]"#, #"[{"a":"1"}]"#, "[].a was number, and is string"),
    (#"[{},{"a":1}]"#, #"[{},{"b":1}]"#, "[].a has gone, and [].b is new"),
    (#"{"iso_3166_1":"DE"}"#, "{}", ".iso_3166_1 has gone"),
    (#"[{"a":1},{}]"#, #"[{"b":null},{"b":1}]"#, "[].a has gone, and [].b is new"),
    ("{}", "<html>", "the body is JSON no more"),
    ("[]", "{}", "the body was array, and is object"), (#"{"17":{"a":1}}"#, #"{"18":{}}"#, "[].a has gone"),
  ])
  func aLostFieldOrANewTypeIs(old: String, new: String, line: String) async throws {
    let said = try await drift(from: ["200 " + old], to: ["200 " + new])
    #expect(said.contains("GET https://api.example.com/a: \(line) (~tests/Suite.test/api.example.com/a~GET.json)"))
    #expect(said.contains("FIXTURES_MODE=rerecord swift test --filter Suite.test"))
  }

  @Test(arguments: [
    (["200"], ["201"], "was 200, and is 201"), (["404", "200"], ["200", "200"], "was 404, 200, and is 200"),
    (["200"], ["503"], "is 503"), (["202", "202", "200"], ["503", "200"], ""),
    ([#"200 {"step":1}"#, #"200 {"done":1}"#], [#"200 {"done":2}"#], ""),
    (["200 []", #"200 [{"a":1}]"#, "200 []"], ["200 []", #"200 [{}]"#, "200 []"], "[].a has gone"),
    ([#"200 {"a":1}"#, #"200 {"a":2,"b":1}"#], [#"200 {"a":1}"#, #"200 {"a":2}"#], ".b has gone"),
  ])
  func sequencesAreCompared(old: [String], new: [String], line: String) async throws {
    let said = try await drift(from: old, to: new)
    #expect(line.isEmpty ? said.isEmpty : said.contains(line), "\(said)")
  }

  @Test func aServerThatIsDownIsNotTakenForTheSame() async throws {
    try await run(.record, ["200"]).test(asking: ["/a"])
    let error = await thrown(FixtureError.self) { try await run(.check, []).test(passes: false, asking: ["/a"]) }
    #expect(error?.description.contains("was 200, and is no reply") == true)
  }

  @Test func writesAreSentAndNewIDsAreFollowed() async throws {
    func test(_ mode: FixtureMode, id: Int, field: String) async throws -> TestRun {
      let run = TestRun(mode, in: files) { request in
        HTTPReply(
          #"{"id":\#(id),"\#(request.method == "GET" ? field : "a")":"\#(request.body.text)"}"#,
          type: "application/json")
      }
      try await run.test(asking: ["POST /notes \(UUID())", "/notes/\(id)", "/users/\(id)/notes"])
      return run
    }
    _ = try await test(.record, id: 17, field: "text")
    let same = try await test(.check, id: 18, field: "text")
    #expect(same.network.requests.current.count == 3 && same.said.isEmpty)
    let error = await thrown(FixtureError.self) { try await test(.check, id: 19, field: "body") }
    #expect(error?.description.contains("/notes/19: .text has gone, and .body is new") == true)
  }

  @Test(arguments: [("text/plain", "12345", "abc"), ("application/x-ndjson", "{}", "{}\n{}")])
  func ofOtherBodiesOnlyTheStatusCounts(type: String, old: String, new: String) async throws {
    try await TestRun(.record, in: files) { _ in HTTPReply(old, type: type) }.test(asking: ["/a"])
    #expect(
      try await TestRun(.check, in: files) { _ in HTTPReply(new, type: type) }.test(asking: ["/a"]) == ["200 " + new])
  }

  @Test func anIDThatTheRecordingHasByChanceIsNotTheSameThing() async throws {
    try await run(.record, ["200", "404"]).test(asking: ["/notes/1", "/notes/2"])
    let same = run(.check, ["200", "404"])
    #expect(try await same.test(asking: ["/notes/2", "/notes/3"]) == ["200", "404"] && same.said.isEmpty)
  }

  @Test func whatHasNoRecordingIsNamed() async throws {
    let run = run(.check, ["200"])
    try await run.test(asking: ["/a"])
    #expect(run.warnings.joined().contains("/a was not checked") && files.files.isEmpty)
  }

  @Test func outsideATestTheRequestFails() async throws {
    _ = try await run(.record, [#"200 {"a":1}"#]).service().ask("/a")
    #expect(try await run(.check, [#"200 {"a":2}"#]).service().ask("/a") == #"200 {"a":2}"#)
    let error = await thrown(URLError.self) { try await run(.check, ["200 {}"]).service().ask("/a") }
    #expect(error?.message.contains(".a has gone") == true)
  }
}
