import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Secrets that their names alone do not give away.
@Suite(.timeLimit(.minutes(2))) struct SecretEvidenceTests {
  private static let key = "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4"

  private let files: Scratch

  init() throws { files = try Scratch() }

  private var replay: TestRun { TestRun(.offline, in: files) }

  private func mirror(environment: [String: String] = [:]) -> TestRun {
    TestRun(in: files, environment: environment) {
      HTTPReply("\($0.url.absoluteString) \($0.body.text) \($0.headers["X-Thing"] ?? "")")
    }
  }

  @Test(
    arguments: [
      "/a?key=@", "/v6/@/latest", "/a?k=@&b=1", #"POST /a {"x":["Key@"]}"#, "POST /a x=@", "POST /@ <a>@</a>",
    ], ["plain-words-only", key])
  func aVariablesValueIsInNoFileAndADummyReplays(line: String, value: String) async throws {
    let run = mirror(environment: ["WEATHER_API_KEY": value])
    try await run.test(asking: [line.replacingAll("@", with: value)])
    #expect(try !(files.everything() + run.said).contains(value))
    for sent in [value, "dummy"] {
      #expect(try await replay.test(asking: [line.replacingAll("@", with: sent)]) != ["miss"])
    }
  }

  @Test func pathsAndShortValuesInTheEnvironmentAreNone() async throws {
    let environment = [
      "PWD": "a-working-folder", "OLDPWD": "a-former-folder", "KEY_FILE": "/etc/service/key", "A_KEY": "short",
      "CITY": "san-francisco-bay",
    ]
    let line = "POST /a " + environment.values.sorted().joined(separator: ",")
    let recorded = try await mirror(environment: environment).test(asking: [line])
    #expect(try await replay.test(asking: [line]) == recorded)
  }

  @Test(arguments: [
    "/a?key=@", "/a?app_key=@", #"POST /a {"writeKey":"@"}"#, "POST /a sid=@", #"POST /a {"refresh":"@"}"#,
  ])
  func aLongRandomValueUnderSuchANameIsOne(line: String) async throws {
    let run = mirror()
    try await run.test(asking: [line.replacingAll("@", with: Self.key)])
    #expect(try !(files.everything() + run.said).contains(Self.key))
    #expect(try await replay.test(asking: [line.replacingAll("@", with: "dummy")]) != ["miss"])
    let miss = try await replay.test { await $0.failure("https://api.example.com/other?key=" + Self.key) }
    #expect(miss?.message.contains(Self.key) == false)
  }

  @Test(arguments: ["key", "adminKey", "next-auth.csrf-token", "auth"]) func aReplyHandsOutAStandInAndOnlyThatMatches(
    name: String
  ) async throws {
    let run = TestRun(in: files) {
      HTTPReply($0.method == "GET" ? #"{"\#(name)":"\#(Self.key)"}"# : "ok", type: "application/json")
    }
    func app(_ fixtures: FixtureService, sending wrong: String? = nil) async throws -> [String] {
      let keys = try JSONTree(Data(await fixtures.ask("/keys").dropFirst(4).utf8), name: "")
      let given = wrong ?? keys[name]?.string ?? ""
      return [
        try await fixtures.ask("/a", post: #"{"objectKey":"\#(given)"}"#),
        try await fixtures.ask("/b", bearer(given), post: ""),
      ]
    }
    for run in [run, replay] { #expect(try await run.test { try await app($0) } == ["200 ok", "200 ok"]) }
    #expect(try !files.everything().contains(Self.key))
    #expect(try await replay.test { try await app($0, sending: "wrong") } == ["miss", "miss"])
  }

  @Test func aStandInKeepsItsShapeAndNeverGoesToARealServer() async throws {
    let (token, secret) = (UUID().uuidString.lowercased(), "pi_1_secret_" + Self.key)
    let run = TestRun(in: files) {
      HTTPReply(
        $0.method == "POST" ? #"{"token":"\#(token)","client_secret":"\#(secret)"}"# : "ok", type: "application/json")
    }
    var held = ""
    for run in [run, replay] {
      try await run.test { fixtures in
        let reply = try JSONTree(Data(await fixtures.ask("/login", post: "").dropFirst(4).utf8), name: "")
        held = try #require(UUID(uuidString: reply["token"]?.string ?? "")).uuidString
        let intent = (reply["client_secret"]?.string ?? "").components(separatedBy: "_secret_")[0]
        #expect(try await fixtures.ask("/intents/" + intent, bearer(held)) == "200 ok")
        #expect(try await fixtures.ask("/sessions/" + held) == "200 ok")
      }
    }
    #expect(try ![token, Self.key].contains(where: files.everything().lowercased().contains))
    let online = TestRun(.online, in: files)
    let failure = try await online.service().failure(
      request("GET", "https://api.example.com/new", headers: bearer(held)))
    #expect(failure?.message.contains("a token from a recording") == true)
    #expect(online.network.requests.current.isEmpty)
  }

  @Test(arguments: ["protobuf", "claims", "large", "list"], [true, false]) func aKnownValueIsBlankedWhereNobodyLooks(
    place: String, isSentFirst: Bool
  ) async throws {
    var random = MadeUpSecrets(seed: 2)
    let claims = [#"{"alg":"none"}"#, #"{"x":"\#(Self.key)"}"#].map {
      Data($0.utf8).base64EncodedString().filter { $0 != "=" } + "."
    }
    let body =
      switch place {
      case "protobuf": "\u{0}\u{1}\u{1F}" + Self.key + "\u{0}"
      case "claims": claims.joined() + random.opaque()
      case "large": String(repeating: " ", count: 33 << 20) + Self.key
      default: (0..<520).map { _ in #"{"token":"\#(random.opaque())"}"# }.joined() + Self.key
      }
    let type = place == "protobuf" ? "application/x-protobuf" : "text/plain"
    let fixtures = try TestRun(in: files) { $0.url.path == "/a" ? HTTPReply(body, type: type) : HTTPReply("ok") }
      .service()
    for path in isSentFirst ? ["/b", "/a"] : ["/a", "/b"] {
      _ = try await fixtures.ask(path, path == "/b" ? bearer(Self.key) : [:])
    }
    let stored = try await files.service().data(from: url("https://api.example.com/a")).0
    #expect((stored + JWT.claims(in: stored)).range(of: Data(Self.key.utf8)) == nil)
    #expect(place != "protobuf" || stored.count == body.utf8.count)
  }

  @Test(arguments: ["/w?appid=@", #"POST /w {"token":"@"}"#, "POST /w sessionId=@"])
  func aHarmlessValueSelectsItsOwnReply(line: String) async throws {
    let lines = ["440", "color.background.primary", "730"].map { line.replacingAll("@", with: $0) }
    let recorded = try await mirror().test(asking: ["/w"] + lines.prefix(2))
    #expect(try await replay.test(asking: lines.reversed()) == ["miss", recorded[2], recorded[1]])
  }

  @Test func twoCredentialsWithOneMarkAreToldApart() async throws {
    var seen: [String: String] = [:]
    var pair: [String] = []
    while pair.isEmpty {
      let value = "credential-\(seen.count)"
      let twin = seen.updateValue(value, forKey: Digest.mark(of: "api.example.com header authorization " + value))
      pair = twin.map { [$0, value] } ?? []
    }
    let fixtures = try TestRun(in: files) { [pair] in
      HTTPReply($0.headers["Authorization"] == "Bearer " + pair[0] ? "first" : "second")
    }.service()
    for value in pair { _ = try await fixtures.ask("/me", bearer(value)) }
    #expect(try await files.service().ask("/me", bearer(pair[1])) == "200 second")
    #expect(try await files.service().ask("/me", bearer(pair[0])) == "200 first")
  }

  @Test func aMissAtAnotherHostNamesItAndAliases() async throws {
    _ = try await mirror().service().text(request("GET", "http://127.0.0.1:9/me", headers: bearer(Self.key)))
    let miss = try #require(
      await files.service().failure(request("GET", "http://localhost:9/me", headers: bearer(Self.key))))
    #expect(
      miss.message.contains(#""aliases": {"localhost:9": "http://127.0.0.1:9"}"#)
        && !miss.message.contains("another value"))
    try files.write("fixtures.config.json", #"{"aliases": {"localhost:9": "http://127.0.0.1:9"}}"#)
    #expect(
      try await files.service().failure(request("GET", "http://localhost:9/me", headers: bearer(Self.key))) == nil)
  }
}
