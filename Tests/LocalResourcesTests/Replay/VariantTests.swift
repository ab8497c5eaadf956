import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// Requests that share a key, but that the server told apart.
@Suite(.timeLimit(.minutes(2))) struct VariantTests {
  private let files: Scratch

  init() throws { files = try Scratch() }

  /// Accepts any token that starts with `ok-`, and answers with the rest of its first word.
  @Sendable private func me(_ request: HTTPRequest) -> HTTPReply {
    let words = (request.headers["Authorization"] ?? "").pieces(separatedBy: "-")
    return words[0] == "Bearer ok" ? HTTPReply(words[1]) : HTTPReply("", status: 401)
  }

  @Sendable private func login(_ request: HTTPRequest) -> HTTPReply {
    request.body.text.contains("right") || request.headers["Authorization"] == basic("ada:right")["Authorization"]
      ? HTTPReply("in") : HTTPReply("", status: 401)
  }

  @Test(arguments: [true, false], [true, false]) func signedOutAndSignedInEachGetTheirOwn(
    inOneProcess: Bool, outFirst: Bool
  ) async throws {
    var run = TestRun(in: files, server: me)
    for headers in outFirst ? [[:], bearer("ok-ada-1")] : [bearer("ok-ada-1"), [:]] {
      #expect(try await run.service().ask("/me", headers) == (headers.isEmpty ? "401" : "200 ada"))
      if !inOneProcess { run = TestRun(in: files, server: me) }
    }
    for token in ["ok-ada-1", "dummy"] { #expect(try await files.service().ask("/me", bearer(token)) == "200 ada") }
    #expect(try await files.service().ask("/me") == "401")
    #expect(run.warnings.isEmpty)
  }

  @Test func anyCredentialGetsTheAcceptedReplyButNotAnother401() async throws {
    let run = TestRun(in: files, server: me)
    _ = try await run.service().ask("/in", bearer("ok-ada-1"))
    _ = try await run.service().ask("/out")
    _ = try await run.service().ask("/refused", bearer("bad"))
    #expect(try await files.service().ask("/in", bearer("dummy")) == "200 ada")
    #expect(try await files.service().ask("/refused", bearer("dummy")) == "401")
    let miss = try await files.service().failure(
      request("GET", "https://api.example.com/out", headers: bearer("ok-ada-1")))
    #expect(miss?.message.contains("it is a 401 for a request without this one's credential") == true)
  }

  @Test(arguments: [true, false], [true, false]) func aWrongPasswordDoesNotLogIn(inOneProcess: Bool, wrongFirst: Bool)
    async throws
  {
    let form = { #"{"user":"ada","password":"\#($0 as String)"}"# }
    var run = TestRun(in: files, server: login)
    for password in wrongFirst ? ["wrong", "right"] : ["right", "wrong"] {
      _ = try await run.service().ask("/login", post: form(password))
      _ = try await run.service().ask("/basic", basic("ada:" + password))
      if !inOneProcess { run = TestRun(in: files, server: login) }
    }
    for (password, reply) in ["wrong": "401", "right": "200 in", "dummy": "200 in"] {
      #expect(try await files.service().ask("/login", post: form(password)) == reply)
      #expect(try await files.service().ask("/basic", basic("ada:" + password)) == reply)
    }
  }

  @Test func anAcceptedPasswordLeavesNoTraceNotEvenAMark() async throws {
    let other = try Scratch()
    for (folder, password) in [(files, "right1"), (other, "right2")] {
      let fixtures = try TestRun(in: folder) { _ in HTTPReply("in") }.service()
      _ = try await fixtures.ask("/login", basic("ada:" + password), post: "password=\(password)")
    }
    #expect(try files.snapshot() == other.snapshot())
  }

  @Test func recordAsksAgainOnlyForWhatItCannotRecognise() async throws {
    try files.write("api.example.com/old~GET.txt", "format 1")
    // Each service signs in for itself.
    for expected in [4, 2] {
      let run = TestRun(in: files) { _ in HTTPReply("new") }
      for _ in 0..<2 {
        _ = try await run.service().ask("/login", post: "password=right")
        _ = try await run.service().ask("/me", bearer("ok-ada-1"))
        _ = try await run.service().ask("/me", bearer("ok-ada-1").merging(["Accept": "text/csv"]) { $1 })
        #expect(try await run.service().ask("/old", bearer("any"), post: nil) == "200 format 1")
      }
      #expect(run.network.requests.current.count == expected)
    }
  }

  @Test(arguments: [["stale", "ok-ada-1"], ["other", "another"], ["dummy", "dummy"], ["stale", "another"]])
  func aRefreshedTokenIsRefusedAndThenAccepted(tokens: [String]) async throws {
    let recording = try TestRun(in: files, server: me).service()
    for token in ["stale", "ok-ada-1"] { _ = try await recording.ask("/me", bearer(token)) }
    let fixtures = try files.service()
    #expect(try await fixtures.ask("/me", bearer(tokens[0])) == "401")
    #expect(try await fixtures.ask("/me", bearer(tokens[1])) == "200 ada")
  }

  @Test func unknownCredentialsTakeTheIdentitiesInOrderOfFirstUse() async throws {
    let run = TestRun(in: files, server: me)
    let steps = [("/a", 0), ("/a", 1), ("/b", 1), ("/b", 0)]
    let recording = try run.service()
    for (path, who) in steps { _ = try await recording.ask(path, bearer(["ok-ada-1", "ok-bob-1"][who])) }
    let fixtures = try files.service()
    for (path, who) in steps {
      #expect(try await fixtures.ask(path, bearer("dummy\(who)")) == ["200 ada", "200 bob"][who])
    }
    #expect(run.warnings.allSatisfy { $0.contains("per-test") })
    #expect(run.warnings.count == 2)
  }

  @Test(arguments: ["access_token", "value"]) func twoAccountsThatLogInStayTwo(field: String) async throws {
    let run = TestRun(in: files) { [self] request in
      guard request.method == "POST" else { return me(request) }
      return HTTPReply(
        #"{"\#(field)":"ok-\#(request.body.text.dropFirst(5).prefix(3))-\#(UUID())"}"#, type: "application/json")
    }
    func signIn(_ fixtures: FixtureService, as user: String, password: String) async throws -> String {
      let token = try await fixtures.ask("/login", post: "user=\(user)&password=\(password)").pieces(separatedBy: "\"")[
        3]
      return try await fixtures.ask("/me", bearer(token))
    }
    for user in ["ada", "bob", "ada"] {
      #expect(try await signIn(run.service(), as: user, password: "right") == "200 " + user)
    }
    for user in ["bob", "ada"] {
      #expect(try await signIn(files.service(), as: user, password: "dummy") == "200 " + user)
    }
    #expect(try !files.everything().contains("ok-"))
    #expect(files.files.count { $0.hasSuffix(".txt") } == 2)
  }

  @Test func aSecretThatIsDataNeverGetsAnothersReply() async throws {
    let fixtures = try TestRun(in: files) { HTTPReply(String($0.url.absoluteString.suffix(3))) }.service()
    for path in ["/price", "/price?token=ETH", "/price?token=BTC", "/rate?token=ethereum", "/rate?token=bitcoin"] {
      _ = try await fixtures.ask(path)
    }
    let expected = [
      "/price?token=BTC": "200 BTC", "/price?token=ETH": "200 ETH", "/price?token=DOGE": "miss",
      "/rate?token=bitcoin": "200 oin",
      "/rate?token=ethereum": "200 eum", "/rate?token=dogecoin": "miss",
    ]
    for (path, reply) in expected { #expect(try await files.service().ask(path) == reply, "\(path)") }
    let miss = try await files.service().failure("https://api.example.com/rate?token=dogecoin")
    #expect(miss?.message.contains("at query token it has bitcoin, not dogecoin") == true)
  }

  @Test(arguments: ["Accept", "Accept-Language", "X-Tenant"]) func negotiationGivesEachItsOwn(header: String)
    async throws
  {
    let run = TestRun(in: files) {
      HTTPReply($0.headers[header] ?? "", headers: ["Vary": "Accept-Encoding, User-Agent, X-Tenant"])
    }
    let recording = try run.service()
    for value in ["a/one", "a/two"] { _ = try await recording.ask("/report", [header: value, "User-Agent": value]) }
    let fixtures = try files.service()
    for (value, reply) in [("a/two", "a/two"), ("a/one", "a/one"), ("a/two", "a/two")] {
      #expect(try await fixtures.ask("/report", [header: value]) == "200 " + reply)
    }
    #expect(
      try await fixtures.ask("/report", [header: "a/three"]) == (header == "Accept-Language" ? "200 a/one" : "miss"))
    #expect(try files.text("api.example.com/report~GET~@v2.txt.headers").contains("Fixture-When: \(header): a/two\n"))
  }

  @Test func aRequestWithoutTheCredentialDoesNotGetTheSignedInReply() async throws {
    let recording = try TestRun(in: files) { _ in HTTPReply("ada") }.service()
    let key = ["X-API-Key": "key"]
    _ = try await recording.ask("/me", bearer("ok-ada-1").merging(key) { $1 })
    _ = try await recording.ask("/home", ["Cookie": "session=1234"])
    _ = try await recording.ask("/rates?api_key=1234")
    let fixtures = try files.service()
    for (path, headers, place) in [
      ("/me", [:], "header authorization"), ("/me", key, "header authorization"),
      ("/me", bearer("").merging(key) { $1 }, "header authorization"), ("/home", [:], "cookie session"),
      ("/rates", [:], "query api_key"),
    ] {
      let miss = await fixtures.failure(request("GET", "https://api.example.com" + path, headers: headers))
      #expect(
        miss?.message.contains("a credential in its \(place); send any dummy value") == true, "\(path) \(headers)")
    }
    #expect(try await fixtures.ask("/me", bearer("dummy").merging(["X-API-Key": "dummy"]) { $1 }) == "200 ada")
    #expect(try await fixtures.ask("/rates?api_key=dummy") == "200 ada")
  }

  @Test(arguments: [[:], ["Accept": "application/json"]])
  func aRequestForCSVDoesNotGetRecordedJSON(recorded: [String: String]) async throws {
    _ = try await TestRun(in: files) { _ in HTTPReply("{}", type: "application/json") }.service().ask(
      "/report", recorded)
    let fixtures = try files.service()
    let miss = await fixtures.failure(request("GET", "https://api.example.com/report", headers: ["Accept": "text/csv"]))
    #expect(miss?.message.contains("it is application/json, and the request accepts text/csv") == true)
    for accept in ["*/*", "application/json", "application/vnd.api+json", "text/csv, */*;q=0.1"] {
      #expect(try await fixtures.ask("/report", ["Accept": accept]) == "200 {}")
    }
  }

  @Test func peopleCanWriteVariants() async throws {
    try files.write("api.example.com/report~GET.json", "json")
    try files.write("api.example.com/report~GET.csv", "csv")
    try files.write("api.example.com/report~GET.csv.headers", "fixture-when:  ACCEPT: text/csv\r\n")
    try files.write("api.example.com/report~GET~@v2.txt", "member")
    try files.write("api.example.com/report~GET~@v2.txt.headers", "Fixture-When: any credential")
    #expect(try await files.service().ask("/report") == "200 json")
    #expect(try await files.service().ask("/report", ["Accept": "text/csv, */*;q=0.1"]) == "200 csv")
    #expect(try await files.service().ask("/report", bearer("x")) == "200 member")
    try files.write("api.example.com/odd~GET.txt", "")
    try files.write("api.example.com/odd~GET.txt.headers", "Fixture-When: it rains")
    #expect(
      await (try files.service().failure("https://api.example.com/odd"))?.message.contains("line 1: Fixture-When takes")
        == true)
  }

  @Test func signaturesAndNoncesTellNothingApart() async throws {
    let fixtures = try TestRun(in: files) { _ in HTTPReply("same") }.service()
    for number in 0..<3 {
      _ = try await fixtures.ask(
        "/a?Signature=\(number)",
        ["X-CSRF-Token": "\(number)", "Authorization": "AWS4-HMAC-SHA256 Signature=\(number), a=b"])
    }
    #expect(files.files.count { $0.hasSuffix(".txt") } == 1)
  }

  @Test(arguments: [FixtureMode.record, .rerecord]) func aTokenThatIsNewInEachRunAddsNoFile(mode: FixtureMode)
    async throws
  {
    for number in 0..<3 {
      _ = try await TestRun(mode, in: files, server: me).service().ask("/me", bearer("ok-ada-\(number)"))
    }
    #expect(files.files.count { $0.hasSuffix(".txt") } == 1)
  }

  @Test func aHeaderThatMayBeTheCauseIsNamedOnce() async throws {
    let run = TestRun(in: files) { HTTPReply($0.headers["X-Region"] ?? "") }
    let fixtures = try run.service()
    for region in ["eu", "us", "asia"] { _ = try await fixtures.ask("/shops", ["X-Region": region]) }
    #expect(run.warnings.count == 1)
    #expect(run.said.contains(#""matchHeaders": ["x-region"]"#))
  }

  @Test func aCookieThatMayBeTheCauseIsAWarning() async throws {
    let run = TestRun(in: files) { HTTPReply($0.headers["Cookie"] ?? "") }
    let fixtures = try run.service()
    for language in ["en", "de"] { _ = try await fixtures.ask("/home", ["Cookie": "lang=" + language]) }
    #expect(run.warnings.joined().contains("a cookie"))
  }

  @Test func aStatusThatReplayWouldNotGiveFailsAtOnce() async throws {
    let statuses = Synchronized([201, 409])
    let run = TestRun(in: files) { _ in
      HTTPReply("", status: statuses.withLock { $0.removeFirst() }, headers: ["Set-Cookie": "sid=1"])
    }
    #expect(try await run.service().ask("/join", post: "name=ada") == "201")
    let second = try run.service()
    let error = await second.failure(request("POST", "https://api.example.com/join", body: "name=ada"))
    #expect(error?.message.contains(#""recordings": "per-test""#) == true)
    #expect(second.problems.count == 1)
  }

  @Test func aTimeoutIsSaidAtOnceWithTheLineThatScriptsIt() async throws {
    let run = TestRun(in: files) { _ in
      try await Task.sleep(for: .seconds(100))
      return HTTPReply("late")
    }
    var sent = request("GET", "https://api.example.com/slow")
    sent.timeoutInterval = 0.2
    #expect(await (try run.service().failure(sent))?.code == .timedOut)
    #expect(run.said.contains("create api.example.com/slow~GET.json"))
    #expect(run.said.contains("`Fixture-Error: timedOut`"))
  }

  @Test(arguments: ["", "{}", "{\n  \"format\": 1,\n  \"keep\": [\"a\"]\n}", "\u{FEFF}{\r\n  \"keep\": [\"a\"]\r\n}"])
  func theFirstRecordingMarksTheFolderAndSaysSo(configuration: String) async throws {
    try files.write("fixtures.config.json", configuration)
    let run = TestRun(in: files) { _ in HTTPReply(#"{"password":"hunter2!"}"#, type: "application/json") }
    for path in ["/a", "/b"] { _ = try await run.service().ask(path) }
    let settings = try #require(
      JSONSerialization.jsonObject(with: files.data("fixtures.config.json")) as? [String: Any])
    #expect(settings["format"] as? Int == 3)
    #expect(settings["keep"] as? [String] == (configuration.contains("keep") ? ["a"] : nil))
    #expect(run.said.components(separatedBy: "as format 3").count == 2)
    #expect(run.said.components(separatedBy: #""keep": ["password"]"#).count == 2)
  }

  @Test func format1NamesAreStillFoundAndRerecordingRenamesThem() async throws {
    for (name, text) in [
      "w~GET~appid=42.txt": "42", "w~GET~appid=43.txt": "43", "v~GET~appid=42.txt": "kept", "v~GET.txt": "bare",
      "price~GET.txt": "old",
    ] {
      try files.write("api.example.com/" + name, text)
    }
    let expected = [
      "/w?appid=42": "200 42", "/w?appid=43": "200 43", "/w?appid=44": "miss", "/v?appid=42": "200 kept",
      "/v?appid=1": "200 bare", "/price?token=ETH": "200 old",
    ]
    for (path, reply) in expected { #expect(try await files.service().ask(path) == reply, "\(path)") }
    _ = try await TestRun(.rerecord, in: files) { _ in HTTPReply("new") }.service().ask("/w?appid=42")
    #expect(try await files.service().ask("/w?appid=42") == "200 new")
    #expect(!files.files.contains("api.example.com/w~GET~appid=42.txt"))
  }
}
