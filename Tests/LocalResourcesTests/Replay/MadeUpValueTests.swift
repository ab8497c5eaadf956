import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Requests that differ in every run, recorded with no configuration.
@Suite(.timeLimit(.minutes(2))) struct MadeUpValueTests {
  private static let constant = "7c9e6679-7425-40de-944b-e07fc1f90ae7"

  private let files: Scratch

  init() throws { files = try Scratch() }

  /// It answers with the request's URL and body, in JSON.
  private var mirror: TestRun {
    TestRun(in: files) { request in
      let parts = [request.url.path, request.url.query?.removingPercentEncoding ?? "", request.body.text]
      return HTTPReply("[" + parts.map(JSONScanner.quoted).joined(separator: ",") + "]", type: "application/json")
    }
  }

  private var replay: TestRun { TestRun(.offline, in: files) }

  private func iso(_ offset: Double = 0) -> String {
    Date(timeIntervalSinceNow: offset).formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
  }

  private func unix(_ offset: Double = 0) -> String { String(Int((Date().timeIntervalSince1970 + offset) * 1000)) }

  private static func ulid() -> String {
    let alphabet = Array("0123456789ABCDEFGHJKMNPQRSTVWXYZ")
    let time = Int(Date().timeIntervalSince1970 * 1000)
    let stamp: [Character] = (0..<10).reversed().map { (place: Int) in alphabet[time >> (5 * place) & 31] }
    let random: [Character] = (0..<16).compactMap { _ in alphabet.randomElement() }
    return String(stamp + random)
  }

  @Test(arguments: ["uuid", "ulid"], [true, false]) func anIDThatTheAppMakesComesBackAsTheNewOne(
    kind: String, inTest: Bool
  ) async throws {
    func app(_ fixtures: FixtureService) async throws {
      let (id, other) = kind == "ulid" ? (Self.ulid(), Self.ulid()) : (UUID().uuidString, UUID().uuidString)
      for id in [id, other] {
        #expect(
          try await fixtures.ask("/notes", post: #"{"id":"\#(id)"}"#) == #"200 ["/notes","","{\"id\":\"\#(id)\"}"]"#)
      }
      #expect(
        try await fixtures.ask("/notes/\(other.lowercased()).json")
          == #"200 ["/notes/\#(other.lowercased()).json","",""]"#)
      #expect(try await fixtures.ask("/find?ids=\(id),\(other)") == #"200 ["/find","ids=\#(id),\#(other)",""]"#)
    }
    let recording = mirror
    for run in [recording, replay, replay] {
      if inTest { try await run.test("Suite.test", app) } else { try await app(run.service()) }
    }
    #expect(recording.said.contains("found made-up values in id"))
    #expect(recording.warnings == [])
    #expect(files.replies.count == 4)
  }

  @Test func aConstantAndAnIDFromTheServerMustMatchExactly() async throws {
    let given = UUID().uuidString
    try await TestRun(in: files) { _ in HTTPReply(given) }.test(asking: [
      "/first", "/notes/" + given, "/users/" + Self.constant, "/new/" + UUID().uuidString,
    ])
    let asked = [
      "/first", "/notes/" + given, "/notes/" + UUID().uuidString, "/users/" + Self.constant,
      "/users/" + UUID().uuidString,
    ]
    let seen = try await replay.test(
      asking: asked + ["/new/" + Self.constant, "/new/" + given, "/new/7", "/new/" + UUID().uuidString])
    #expect(seen.map { $0 != "miss" } == [true, true, false, true, false, false, false, false, true])
  }

  @Test func twoIDsStayTwoAndOneStaysOne() async throws {
    func pair(_ left: UUID, _ right: UUID) -> String { #"POST /pair {"a":"\#(left)","b":"\#(right)"}"# }
    let (one, two) = (UUID(), UUID())
    try await mirror.test(asking: [pair(one, two), "DELETE /notes/\(two)"])
    let (left, right) = (UUID(), UUID())
    let seen = try await replay.test(asking: [
      pair(left, left), pair(left, right), "DELETE /notes/\(left)", "DELETE /notes/\(UUID())", "DELETE /notes/\(right)",
      pair(UUID(), UUID()),
    ])
    #expect(seen.map { $0 != "miss" } == [false, true, false, false, true, false])
  }

  @Test func timesReplayAtTheirDistanceFromTheClock() async throws {
    func asked(shift: Double = 0) -> [String] {
      let events = (0..<3).map { _ in #"{"id":"\#(UUID())","at":"\#(iso(shift))"}"# }.joined(separator: ",")
      return [
        "/feed?since=" + iso(shift - 7 * 86400), "/feed?since=" + iso(shift + 7200), "/ping?_=" + unix(shift),
        #"POST /events {"batch":[\#(events)],"sent":\#(Date(timeIntervalSinceNow: shift).timeIntervalSinceReferenceDate)}"#,
        "POST /users name=user\(unix(shift).dropLast(3))&day=\(iso(shift).prefix(10))",
      ]
    }
    try await mirror.test(asking: asked())
    #expect(try files.everything().contains("since={{now -7d 20"))
    let again = asked(shift: 5)
    let seen = try await replay.test(asking: again)
    #expect(!seen.contains("miss"))
    #expect(seen[0] == #"200 ["/feed","\#(again[0].dropFirst(6))",""]"#)
    #expect(try await replay.test(asking: asked(shift: -86400) + asked(shift: 300)).allSatisfy { $0 == "miss" })
    #expect(
      try await replay.test(asking: ["/ping?_=" + unix().dropLast(3), "/feed?since=" + unix(7_200)]) == [
        "miss", "miss",
      ])
  }

  @Test func aPollWithACacheBusterIsASequenceAndRecordingItAgainChangesNothing() async throws {
    let count = Synchronized(0)
    func poll(_ mode: FixtureMode) async throws -> [String] {
      count.withLock { $0 = 0 }
      let run = TestRun(mode, in: files) { _ in
        count.withLock { $0 += 1 }
        return HTTPReply("step \(count.current)")
      }
      return try await run.test(asking: (0..<3).map { "/job?_=" + unix(Double($0)) } + ["PUT /notes/\(UUID())"])
    }
    let recorded = try await poll(.record)
    let before = try files.snapshot()
    for mode in [FixtureMode.offline, .record, .rerecord] { #expect(try await poll(mode) == recorded) }
    #expect(try files.snapshot() == before)
  }

  @Test func eachCallGetsItsOwnResultWithItsNewID() async throws {
    func call(_ id: String, _ method: String) -> String {
      #"{"jsonrpc":"2.0","id":\#(id),"method":"\#(method)","params":{"id":1}}"#
    }
    @Sendable func result(_ id: String, _ method: String) -> String {
      #"{"jsonrpc":"2.0","id":\#(id),"result":{"id":1,"of":"\#(method)"}}"#
    }
    let run = TestRun(in: files) { request in
      let tree = try JSONTree(request.body, name: "")
      let results = (tree.elements.isEmpty ? [tree] : tree.elements.reversed()).map {
        result($0["id"]?.text ?? "", $0["method"]?.string ?? "")
      }
      return HTTPReply(
        results.count == 1 ? results[0] : "[\(results.joined(separator: ","))]", type: "application/json")
    }
    try await run.test(
      asking: [call("1", "a"), call("2", "b"), "[\(call("3", "a")),\(call("4", "b"))]"].map { "POST /rpc " + $0 })
    let other = call("1", "a").replacingAll(#"{"id":1}"#, with: #"{"id":2}"#)
    let asked = [call("8", "b"), call(#""9""#, "a"), "[\(call("4", "a")),\(call("3", "b"))]", other]
    #expect(
      try await replay.test(asking: asked.map { "POST /rpc " + $0 }) == [
        "200 " + result("8", "b"), "200 " + result(#""9""#, "a"), "200 [\(result("3", "b")),\(result("4", "a"))]",
        "miss",
      ])
  }

  @Test func aSignInGetsItsNewStateAndNonceAndATokenThatHasNotExpired() async throws {
    let nonce = Synchronized("")
    let run = TestRun(in: files) { request in
      let query = Dictionary((request.url.query ?? "").formFields) { $1 }
      if request.url.path == "/authorize" {
        nonce.withLock { $0 = query["nonce"] ?? "" }
        return HTTPReply(
          "", status: 302,
          headers: ["Location": "/back?code=c0deQ7w2Lp9Zk4Xr8&state=\((query["state"] ?? "").asURLComponent)"])
      }
      guard request.url.path == "/token" else {
        return HTTPReply(#"<script>done("\#(query["code"] ?? "")")</script>"#, type: "text/html")
      }
      let now = Int(Date().timeIntervalSince1970)
      let parts = [#"{"alg":"HS256"}"#, #"{"nonce":"\#(nonce.current)","iat":\#(now),"exp":\#(now + 3600)}"#]
      let token =
        parts.map { Data($0.utf8).base64EncodedString().filter { $0 != "=" } + "." }.joined() + "s1gnQ7w2Lp9Zk4Xr8Tt5"
      return HTTPReply(#"{"id_token":"\#(token)","expires_at":\#(now + 3600)}"#, type: "application/json")
    }
    var random = MadeUpSecrets(seed: 1)
    for run in [run, replay] {
      let (state, nonce) = (random.opaque(12) + "+/=\"<", random.opaque(12))
      let body = try await run.test { fixtures in
        let address =
          "https://api.example.com/authorize?response_type=code&state=\(state.asURLComponent)&nonce=\(nonce)&code_challenge=\(random.opaque())"
        let back = Dictionary((try await fixtures.data(from: url(address)).1.url?.query ?? "").formFields) { $1 }
        #expect(back["state"] == state)
        return try await fixtures.ask(
          "/token", post: "grant_type=authorization_code&code=\(back["code"] ?? "")&code_verifier=\(random.opaque())")
      }
      let claims = try JSONTree(JWT.claims(in: Data(body.utf8)), name: "")
      #expect(claims["nonce"]?.string == nonce)
      #expect(abs((Double(claims["iat"]?.text ?? "") ?? 0) - Date().timeIntervalSince1970) < 120)
      #expect((claims["exp"]?.text == "4102444800" && body.hasSuffix(":4102444800}")) == body.contains("REDACTED"))
      #expect(run.warnings == [])
    }
    #expect(try !files.everything().contains("Q7w2Lp9Zk4"))
  }

  @Test func madeUpValuesAreFoundInPartsAndUnderNamesOfSecrets() async throws {
    func upload(_ fixtures: FixtureService, file: String = "bytes") async throws -> String {
      let (id, boundary) = (UUID().uuidString, UUID().uuidString)
      let parts = ["name=\"sessionId\"\r\n\r\n{\(id)}", "name=\"a\"; filename=\"\(id).png\"\r\n\r\n\(file)"]
      let body =
        parts.map { "--\(boundary)\r\nContent-Disposition: form-data; \($0)\r\n" }.joined() + "--\(boundary)--\r\n"
      return try await fixtures.ask("/up", ["Content-Type": "multipart/form-data; boundary=" + boundary], post: body)
        .replacingAll(id, with: "ID")
    }
    let run = TestRun(in: files) {
      HTTPReply(
        #"{"sessionId":"\#($0.body.text.cut(at: "{").tail?.prefix(36) ?? "")","t":"{{x}}"}"#, type: "application/json")
    }
    for run in [run, replay] {
      #expect(try await run.test { try await upload($0) } == #"200 {"sessionId":"ID","t":"{{x}}"}"#)
    }
    #expect(try await replay.test { try await upload($0, file: "other") } == "miss")
  }

  @Test func throughTheServerOnlyANameSaysThatAnIDIsMadeUpAndAnAppMayStartAgain() async throws {
    func send(_ name: String, to fixtures: FixtureService) async -> Int? {
      let body = Data(#"{"\#(name)":"\#(UUID())"}"#.utf8)
      let request = HTTPRequest(method: "POST", url: url("https://api.example.com/pay"), body: body)
      return try? await ServerGateway(fixtures).answer(request, in: nil, mayFetch: true).reply().status
    }
    let (recording, replaying) = (try mirror.service(), try replay.service())
    for name in ["idempotency_key", "customer"] { #expect(await send(name, to: recording) == 200) }
    for _ in 0..<2 { #expect(await send("idempotency_key", to: replaying) == 200) }
    #expect(await send("customer", to: replaying) == nil)
  }

  @Test func aLongURLWithATimeReplaysAndItsMissNamesTheFields() async throws {
    func path(_ last: String) -> String { "/\(String(repeating: "a", count: 250))?t=\(unix())&q=\(last)&r=\(last)" }
    try await mirror.test(asking: [path("1")])
    #expect(try await replay.test(asking: [path("1")]) != ["miss"])
    let miss = try await replay.test { await $0.failure("https://api.example.com" + path("2")) }
    #expect(miss?.message.contains("at query q it has 1, not 2; at query r it has 1, not 2") == true)
  }
}
