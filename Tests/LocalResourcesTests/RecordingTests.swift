import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite(.timeLimit(.minutes(2))) struct RecordingTests {
  private func transport(_ replies: [String]) -> FakeTransport {
    let left = Synchronized(replies)
    return FakeTransport { _ in HTTPReply(left.withLock { $0.count > 1 ? $0.removeFirst() : $0[0] }) }
  }

  @Test func aSignInReplaysWithAnotherPasswordAndLeavesNoSecret() async throws {
    let server = try ScriptedServer { request, connection in
      let json = ["Content-Type: application/json"]
      switch request.target.cut(at: "?").head {
      case "/login" where request.body.text.contains("SECRET-password"):
        connection.reply(
          303, ["Location: /welcome?access_token=SECRET-redirect", "Set-Cookie: sid=SECRET-cookie; Path=/; HttpOnly"])
      case "/welcome":
        let body =
          #"{"token": "SECRET-token", "nextPageToken": "p2", "avatar": "https:\/\/example.com\/a.png?Expires=1\u0026Signature=SECRET-link"}"#
        connection.reply(200, json + ["X-Auth-Token: SECRET-header"], text: body)
      case "/me"
      where request.headers["Authorization"] == "Bearer SECRET-token"
        && request.headers["Cookie"] == "sid=SECRET-cookie":
        connection.reply(200, json, text: "[1]")
      default: connection.reply(401)
      }
    }
    func signIn(_ fixtures: FixtureService, password: String) async throws -> [String] {
      let session = fixtures.session()
      let status = { (sent: URLRequest) in
        "\((try await session.data(for: sent).1 as? HTTPURLResponse)?.statusCode ?? 0)"
      }
      let before = try await status(request("GET", server.origin + "/me"))
      let welcome = try await session.data(
        for: request(
          "POST", server.origin + "/login?api_key=\(password)", body: #"{"user":"u","password":"\#(password)"}"#)
      ).0
      let token = try #require(JSONDecoder().decode([String: String].self, from: welcome)["token"])
      return try await [
        before, token, status(request("GET", server.origin + "/me", headers: ["Authorization": "Bearer " + token])),
      ]
    }
    let files = try Scratch()
    let recording = try files.service(.record)
    #expect(try await signIn(recording, password: "SECRET-password") == ["401", "SECRET-token", "200"])
    let everything = try files.everything() + "\(recording.journal)"
    #expect(!everything.contains("SECRET"), "\(everything)")
    #expect(everything.contains(#""nextPageToken": "p2""#), "\(everything)")
    let replayed = try await signIn(files.service(.offline), password: "dummy")
    #expect(replayed.map(withoutStandIns) == ["401", "REDACTED", "200"])
    #expect(server.requests.current.count == 4)
  }

  @Test(arguments: [
    (
      "application/json",
      #"{"a":{"Pass_Word":1234,"refreshToken":{"value":"s"}},"signature":"Bye","secret":["s"],"token":null}"#,
      #"{"a":{"Pass_Word":0,"refreshToken":{"value":"REDACTED"}},"signature":"Bye","secret":["REDACTED"],"token":null}"#
    ),
    ("application/x-www-form-urlencoded", "access_token=s&scope=all", "access_token=REDACTED&scope=all"),
    (
      "text/html", #"<a href="https://u:s@example.com/?a=1&amp;sig=s">Why?</a>"#,
      #"<a href="https://example.com/?a=1&amp;sig=REDACTED">Why?</a>"#
    ),
    ("text/event-stream", "data: {\"token\":\"s3cr3t\"}\n\n", "data: {\"token\":\"REDACTED\"}\n\n"),
    (
      "text/plain", "oauth_token=s&oauth_token_secret=s&user=1\n",
      "oauth_token=REDACTED&oauth_token_secret=REDACTED&user=1\n"
    ),
    (
      "text/csv", "https://example.com,a@example.org,ssh://git@host/x",
      "https://example.com,a@example.org,ssh://git@host/x"
    ),
    (
      "application/json", #"{"page_access_token":"s","page_token":"p"}"#,
      #"{"page_access_token":"REDACTED","page_token":"p"}"#
    ),
    ("text/javascript", "get('?token=t')", "get('?token=t')"),
    ("application/json", #"["/a?token={token}&Expires=1"]"#, #"["/a?token={token}&Expires=1"]"#),
  ])
  func redactionChangesOnlyTheSecrets(type: String, body: String, expected: String) {
    #expect(KeyRules().secrets.redact(body: Data(body.utf8), contentType: type).text == expected)
  }

  @Test(arguments: [
    "next=https://example.org/?access_token=VALUE", "next=%2Fback%3Fa%3D%2B%26token%3DVALUE",
    "variables=%7B%22password%22%3A%22VALUE%22%7D",
  ])
  func aSecretInsideAParameterIsBlankedToo(item: String) async throws {
    let sent = { (value: String) in
      let item = item.replacingOccurrences(of: "VALUE", with: value)
      return request("POST", "https://example.com/a?" + item, body: item)
    }
    let (files, other) = (try Scratch(), try Scratch())
    let recording = try files.service(.record, transport: transport(["saved"]))
    _ = try await recording.text(sent("SECRET"))
    let miss = try #require(await other.service().failure(sent("SECRET")))
    #expect(try !"\(files.everything()) \(recording.journal) \(miss)".contains("SECRET"))
    for value in ["dummy", "REDACTED"] { #expect(try await files.service().text(sent(value)) == "saved") }
  }

  @Test func aRequestThatCarriesABlankedTokenIsNotRecorded() async throws {
    let (files, network) = (try Scratch(), transport(["refused"]))
    let sent = request("GET", "https://example.com/orders", headers: ["Authorization": "Bearer REDACTED"])
    #expect(
      try await files.service(.record, transport: network).failure(sent)?.localizedDescription.contains("rerecord")
        == true)
    #expect(network.requests.current.isEmpty)
    #expect(files.files.isEmpty)
  }

  @Test func laterRangesComeFromTheRecording() async throws {
    let (files, network) = (try Scratch(), transport(["0123456789"]))
    let fixtures = try files.service(.record, transport: network)
    for start in 0..<5 {
      #expect(
        try await fixtures.text(
          request("GET", "https://example.com/a.mp4", headers: ["Range": "bytes=\(start)-\(start)"])) == "\(start)")
    }
    #expect(network.requests.current.count == 1)
  }

  @Test func redactAndKeepChangeWhatIsSecret() {
    let secrets = KeyRules(MatchingRules(redact: ["pin*"], keep: ["token", "theme"])).secrets
    #expect(secrets.redact(link: "/a?PinCode=1&token=2") == "/a?PinCode=REDACTED&token=2")
    #expect(
      secrets.redact(HTTPHeaders.Field("Cookie", "id=1; theme=dark; gone=")).value == "id=REDACTED; theme=dark; gone=")
  }

  @Test func pollingBecomesASequenceLessTrailingRepeats() async throws {
    let (files, replies) = (try Scratch(), ["pending", "pending", "done", "done", "done"])
    for fixtures in [try files.service(.record, transport: transport(replies)), try files.service(.offline)] {
      for reply in replies { #expect(try await fixtures.text("https://example.com/job") == reply) }
    }
    #expect(files.replies == ["example.com/job~GET.txt", "example.com/job~GET~2.txt", "example.com/job~GET~3.txt"])
  }

  @Test func graphQLOperationsGetFilesNamedForThem() async throws {
    let files = try Scratch()
    let operation = { request("POST", "https://example.com/graphql", body: $0) }
    let recording = try files.service(.record, transport: transport(["feed", "me"]))
    for body in [#"{"operationName":"Feed","query":"query Feed { a b }"}"#, #"{"query":"query Me { me }"}"#] {
      _ = try await recording.text(operation(body))
    }
    #expect(
      files.files.filter { $0.hasSuffix(".txt") }.map { $0.cut(at: "-").head } == [
        "example.com/graphql~POST~@Feed", "example.com/graphql~POST~@Me",
      ])
    #expect(
      try await files.service().text(operation(#"{"query":"query Feed {\n  a,\n  b\n}", "operationName":"Feed"}"#))
        == "feed")
  }

  @Test func aGzipReplyIsStoredDecodedAndRecordingItAgainChangesNoByte() async throws {
    let nginx = try await Nginx(
      "add_header X-Request-Id $request_id; add_header Set-Cookie \"id=$request_id; Expires=Wed, 01 Jan 2098 00:00:0$connection_requests GMT\";"
    )
    let (files, json) = (try Scratch(), "[" + String(repeating: "1,", count: 2000) + "1]")
    try nginx.www.write("a.json", json)
    var snapshots: [[String: Data]] = []
    for mode in [FixtureMode.record, .rerecord, .offline] {
      let (data, response) = try await files.service(mode).data(from: url(nginx.http + "/a.json"))
      #expect(data.text == json)
      #expect(response.value(forHTTPHeaderField: "Content-Encoding") == nil)
      #expect(mode != .offline || response.expectedContentLength == json.utf8.count)
      snapshots.append(try files.snapshot())
    }
    #expect(Set(snapshots).count == 1)
    #expect(snapshots[0].values.contains { $0.text.filter { !$0.isWhitespace } == json })
    #expect(await eventually { nginx.log.count == 2 })
  }

  @Test func aRangeOrA304IsNeverStoredAsTheResource() async throws {
    let (files, network) = (try Scratch(), FakeTransport { _ in HTTPReply("0123456789", headers: ["ETag": "\"1\""]) })
    let fixtures = try files.service(.record, transport: network)
    #expect(
      try await fixtures.text(request("GET", "https://example.com/a.txt", headers: ["Range": "bytes=2-3"])) == "23")
    #expect(
      try await fixtures.data(for: request("GET", "https://example.com/b.txt", headers: ["If-None-Match": "\"1\""])).1
        .statusCode == 304)
    #expect(network.requests.current.allSatisfy { $0.headers.fields.isEmpty })
    #expect(try [files.text("example.com/a.txt"), files.text("example.com/b.txt")] == ["0123456789", "0123456789"])
  }

  @Test(arguments: ["text/plain", "text/event-stream"]) func aBrokenTransferIsNeverSaved(type: String) async throws {
    let server = try ScriptedServer { _, connection in
      connection.sendHead(200, ["Content-Type: \(type)", "Content-Length: 100"])
      connection.send("data: 1\n\n")
    }
    let files = try Scratch()
    #expect(try await files.service(.record).failure(server.origin)?.code == .networkConnectionLost)
    #expect(files.files.isEmpty)
    #expect(server.requests.current.count == 1)
  }

  @Test func aStreamFlowsLiveAndIsSavedWhenTheClientHangsUp() async throws {
    let server = try ScriptedServer { _, connection in
      connection.sendHead(200, ["Content-Type: text/event-stream"])
      connection.send("data: 1\n\ndata: [DONE]\n\ndata: unfin")
      connection.waitForHangUp()
    }
    let (files, observer) = (try Scratch(), Observer { $0.cancel() })
    try files.service(.record).session(delegate: observer).dataTask(with: url(server.origin + "/chat")).resume()
    #expect(await urlError { _ = try await observer.result.value() }?.code == .cancelled)
    let path = "127.0.0.1~\(server.port)/chat~GET.sse"
    #expect(try files.text(path) == "data: 1\n\ndata: [DONE]\n\ndata: unfin")
    #expect(try files.text(path + ".headers").contains("Fixture-End: never"))
  }

  @Test func recordKeepsWhatIsThereAndRerecordReplacesOnlyWhatItMay() async throws {
    let names = [
      "example.com/plain.txt", "example.com/locked.txt", "example.com/scripted.txt", "loose.txt",
      "scenarios/s/example.com/scene.txt",
    ]
    for (mode, isNamed, replaced) in [
      (FixtureMode.record, false, []), (.rerecord, false, [0]), (.rerecord, true, [4]),
    ] {
      let files = try Scratch(Dictionary(uniqueKeysWithValues: names.map { ($0, "old") }))
      try files.write("fixtures.lock", "https://example.com/locked.txt example.com/locked.txt 00 3\n")
      try files.write("example.com/scripted.txt.headers", "Fixture-Delay: 0ms")
      let fixtures = try files.service(
        mode, options: .init(scenario: "s", recordsScenario: isNamed), transport: transport(["new"]))
      for name in isNamed ? ["scene"] : ["plain", "locked", "scripted", "loose", "scene"] {
        _ = try await fixtures.text("https://example.com/\(name).txt")
      }
      #expect(try names.indices.filter { try files.text(names[$0]) == "new" } == replaced)
    }
  }

  @Test func thePathTierIsOffAndANamedScenarioGetsItsOwnFiles() async throws {
    let files = try Scratch(["example.com/a.png": "base"])
    #expect(
      try await files.service(.record, transport: transport(["wide"])).text("https://example.com/a.png?w=9") == "wide")
    let scenario = try files.service(
      .record, options: .init(scenario: "new"), transport: transport(["own"]),
      environment: ["FIXTURES_RECORD_SCENARIO": "new"])
    #expect(try await scenario.text("https://example.com/a.png") == "own")
    #expect(try files.text("scenarios/new/example.com/a.png") == "own")
    #expect(try files.text("example.com/a.png") == "base")
  }

  @Test func refusesToRecordIntoABuildProduct() throws {
    let files = try Scratch([".build/debug/App_Tests.resources/Fixtures/a.txt": ""])
    var options = FixtureOptions()
    options.environment = Environment([:])
    let bundle = try #require(Bundle(path: files.path + "/.build/debug/App_Tests.resources"))
    #expect(
      message { _ = try FixtureService(bundle: bundle, mode: .record, options: options) }.contains("is a build product")
    )
  }

  @Test func twoProcessesNeverSpliceASequence() async throws {
    let files = try Scratch()
    let (first, second) = (
      try files.service(.rerecord, transport: transport(["A1", "A2", "A3", "A4"])),
      try files.service(.rerecord, transport: transport(["B1", "B2", "B3"]))
    )
    for fixtures in [first, first, second, second, first, second, first] {
      _ = try await fixtures.text("https://example.com/job")
    }
    let (replay, expected) = (try files.service(), ["B1", "B2", "B3", "B3"])
    for reply in expected { #expect(try await replay.text("https://example.com/job") == reply) }
  }

  @Test(arguments: ["application/json", "text/plain", "application/octet-stream"])
  func aReplyWithNoBodyKeepsItsType(type: String) async throws {
    let files = try Scratch()
    let network = FakeTransport { _ in HTTPReply("", type: type, status: 204) }
    for fixtures in [try files.service(.record, transport: network), try files.service()] {
      let response = try await fixtures.data(for: request("DELETE", "https://example.com/a")).1
      #expect(response.value(forHTTPHeaderField: "Content-Type") == type)
    }
  }

  @Test func aProxysRefusalIsNotRecordedAsTheServersReply() async throws {
    let (files, network) = (try Scratch(), FakeTransport { _ in HTTPReply("who?", status: 407) })
    let error = try await files.service(.record, transport: network).failure("http://example.com/a")
    #expect(error?.localizedDescription.contains("proxy") == true)
    #expect(files.files.isEmpty)
  }

  /// Services with separate runs stand for separate processes: all that they share is the folder's lock.
  @Test(arguments: [true, false]) func parallelRecordersLeaveOneWholeSetForEachKey(inOneProcess: Bool) async throws {
    let (files, run) = (try Scratch(), RecordingRun())
    try await withThrowingTaskGroup(of: Void.self) { group in
      for number in 0..<8 {
        group.addTask {
          var options = FixtureOptions(ignoresModeVariable: true)
          options.recordingRun = inOneProcess ? run : RecordingRun()
          options.transport = FakeTransport { _ in
            HTTPReply("\(number)", type: number % 2 == 0 ? "text/plain" : "text/html", headers: ["X-By": "\(number)"])
          }
          let fixtures = try FixtureService(folder: files.url, mode: .rerecord, options: options)
          for key in 0..<10 { _ = try await fixtures.text("https://example.com/\(key)") }
        }
      }
      try await group.waitForAll()
    }
    #expect(files.files.count == 22)
    for key in 0..<10 {
      let (data, response) = try await files.service().data(from: url("https://example.com/\(key)"))
      #expect(data.text == response.value(forHTTPHeaderField: "X-By"))
    }
  }
}
