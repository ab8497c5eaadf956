import Foundation
import LocalResourcesSockets
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesServer

/// The origin is a second server, whose socket the test scripts.
@Suite(.timeLimit(.minutes(2))) struct SocketRecordingTests {
  private let origin: Site
  private let folder: Scratch

  init() throws { (origin, folder) = (try Site(), try Scratch()) }

  /// Runs an app's test against the origin's room, or against its recording.
  private func run(
    _ mode: FixtureMode, query: String = "", headers: [String] = [],
    _ app: (SocketClient, FixtureService) async throws -> Void
  ) async throws {
    var options = FixtureOptions()
    options.test = TestIdentity(id: "Chat.test", filter: "Chat.test") { "Chat.test" }
    let fixtures = try folder.service(mode, options: options)
    let server = try FixtureServer(fixtures, options: .init(fetchedOrigins: [origin.server.url]))
    let client = try await SocketClient(
      server.url(for: origin.server.url(for: url(socketURL.absoluteString + query))), headers: headers)
    try await app(client, fixtures)
    server.stop()
    await fixtures.awaitLastRequests()
    #expect(fixtures.problems.map(\.message) == [])
    try fixtures.endTest(passed: true)
  }

  /// Answers each message of the room with what `answer` gives.
  private func serve(_ answer: @escaping @Sendable (String) -> [String]) -> (ScriptedSocket, Task<Void, any Error>) {
    let room = origin.server.socket("/room")
    return (
      room, Task { while true { for text in answer(try await room.next(timeout: .seconds(100))) { room.send(text) } } }
    )
  }

  private var conversation: String {
    get throws { try folder.text(#require(folder.files.first { $0.hasSuffix(".ws") })) }
  }

  @Test func referencesIDsAndSecretsAreRecordedAsSlots() async throws {
    let (secret, given) = ("Q7w2Lp9Zk4Xr8Tt5Vb3N", "Hh6Jk2Mm9Pp4Rr7Ss1Ww")
    let (room, serving) = serve { text in
      let call = (try? JSONTree(Data(text.utf8), name: "")) ?? .null
      let result = call["method"]?.string == "login" ? #"{"access_token":"\#(given)"}"# : call["params"]?.text ?? ""
      return [#"{"jsonrpc":"2.0","id":\#(call["id"]?.text ?? ""),"result":\#(result)}"#]
    }
    defer { serving.cancel() }
    room.send("line one\nline {{two}}")
    room.send(Data([0, 1]))
    for (mode, first, password) in [(FixtureMode.record, 1, secret), (.offline, 41, "dummy")] {
      try await run(mode) { app, _ in
        #expect(try await app.take(2) == ["line one\nline {{two}}", "bytes [0, 1]"])
        await app.send(#"{"jsonrpc":"2.0","id":\#(first),"method":"login","params":{"password":"\#(password)"}}"#)
        let answer = try JSONTree(Data(try await app.take(1)[0].utf8), name: "")
        #expect(answer["id"]?.text == "\(first)")
        let note = #"{"note":"\#(UUID())","token":\#(answer["result"]?["access_token"]?.text ?? "")}"#
        await app.send(#"{"jsonrpc":"2.0","id":\#(first + 1),"method":"save","params":\#(note)}"#)
        #expect(try await app.take(1) == [#"{"jsonrpc":"2.0","id":\#(first + 1),"result":\#(note)}"#])
      }
      origin.server.stop()
    }
    #expect(try ![secret, given].contains(where: folder.everything().contains))
    #expect(folder.files.contains { $0.hasPrefix("~tests/Chat.test/") && $0.hasSuffix("/room~GET.ws") })
  }

  @Test func heartbeatsThatUseUpReferencesMayComeAtAnyRate() async throws {
    let (_, serving) = serve { text in
      let parts = ((try? JSONTree(Data(text.utf8), name: ""))?.elements ?? []).map(\.text)
      let reply = "[\(parts[0]),\(parts[1]),\(parts[2]),\"phx_reply\",{}]"
      return text.contains("heartbeat") && parts[1] == "\"2\"" ? [reply, #"[null,null,"room:7","news",{}]"#] : [reply]
    }
    defer { serving.cancel() }
    for (mode, beats) in [(FixtureMode.record, 2), (.offline, 0), (.offline, 5)] {
      try await run(mode) { app, _ in
        var seen: [String] = []
        func call(_ head: String, _ event: String) async throws {
          await app.send("[\(head),\"\(event)\",{}]")
          repeat { seen += try await app.take(1) } while seen.last?.contains("news") == true
          #expect(seen.last == "[\(head),\"phx_reply\",{}]")
        }
        try await call(#""1","1","room:7""#, "phx_join")
        for beat in 0..<beats { try await call(#"null,"\#(beat + 2)","phoenix""#, "heartbeat") }
        try await call(#""1","\#(beats + 2)","room:7""#, "shout")
        #expect(seen.count { $0.contains("news") } == 1)
      }
    }
    #expect(try conversation.components(separatedBy: "> heartbeat").count == 2)
  }

  @Test func socketIOKeepsItsPingsAndItsAcknowledgements() async throws {
    let (room, serving) = serve {
      $0.hasPrefix("42") ? ["43" + $0.dropFirst(2).prefix { $0.isNumber } + "[\"done\"]"] : []
    }
    defer { serving.cancel() }
    room.send(#"0{"pingInterval":25000}"#)
    for (mode, number) in [(FixtureMode.record, 1), (.offline, 12)] {
      try await run(mode, query: "?EIO=4") { app, _ in
        _ = try await app.take(1)
        await app.send("3", #"42\#(number)["save",{"a":1}]"#)
        #expect(try await app.take(1) == [#"43\#(number)["done"]"#])
      }
    }
    #expect(try conversation.contains("< every 25s 2\n"))
  }

  @Test(arguments: [
    "CONNECT\nlogin:a\npasscode:SECRET\n\n\0", "CONNECT\nAuthorization:Bearer SECRET\n\n\0",
    "SEND\n\n{\"password\":\"SECRET\"}\0", #"["CONNECT\npasscode:SECRET\n\n\u0000"]"#, "token: SECRET [1]",
    "AUTH password=SECRET",
  ])
  func aSecretInAnotherProtocolsTextIsBlankedAndStillFits(form: String) async throws {
    let (secret, (_, serving)) = ("Q7w2Lp9Zk4Xr8Tt5Vb3N", serve { _ in ["ok"] })
    defer { serving.cancel() }
    for (mode, value) in [(FixtureMode.record, secret), (.offline, secret), (.offline, "dummy")] {
      try await run(mode) { (app, _) async throws in
        await app.send(form.replacingAll("SECRET", with: value))
        #expect(try await app.take(1) == ["ok"])
      }
    }
    #expect(try !folder.everything().contains(secret))
  }

  @Test func aSecretIsNotInAnEarlierLineACloseOrASubprotocol() async throws {
    let (given, offered) = ("Hh6Jk2Mm9Pp4Rr7Ss1Ww", "Q7w2Lp9Zk4Xr8Tt5Vb3N")
    let room = origin.server.socket("/room")
    room.send(#"{"hello":"\#(given)"}"#)
    for (mode, token) in [(FixtureMode.record, offered), (.offline, "dummy")] {
      try await run(mode, headers: ["Sec-WebSocket-Protocol: " + token]) { app, _ in
        #expect(app.head.contains("Protocol: " + token))
        await app.send(try await app.take(1)[0].replacingAll("hello", with: "token"))
        if mode == .record {
          _ = try await room.next()
          room.close(4401, reason: "expired " + given)
        }
        #expect(try await app.take(1)[0].hasPrefix("close 4401 expired "))
      }
    }
    #expect(try ![given, offered].contains(where: folder.everything().contains))
  }

  @Test func ordinaryMessagesAreNoHeartbeatsAndNoAnswers() async throws {
    let pushed = [
      "bob: ping", "see a/ping", #"{"type":"ping","text":"look"}"#, #"{"type":"pong"}"#, #"{"id":1,"text":"row 1"}"#,
    ]
    let (_, serving) = serve { _ in [#"{"id":1,"result":0}"#] + pushed }
    defer { serving.cancel() }
    for (mode, ids) in [(FixtureMode.record, [1]), (.offline, [9, 10])] {
      try await run(mode) { (app, _) async throws in
        for id in ids {
          await app.send(#"{"id":\#(id),"method":"a"}"#)
          #expect(try await app.take(6) == [#"{"id":\#(id),"result":0}"#] + pushed)
        }
      }
    }
  }

  @Test func heartbeatsWithACounterAreAllAnswered() async throws {
    let (_, serving) = serve { [$0.replacingAll("ping", with: "pong")] }
    defer { serving.cancel() }
    for (mode, numbers) in [(FixtureMode.record, [1, 2]), (.offline, [5, 6, 7])] {
      try await run(mode) { (app, _) async throws in
        for number in numbers { await app.send(#"{"type":"ping","n":\#(number)}"#) }
        #expect(try await app.take(numbers.count) == numbers.map { #"{"type":"pong","n":\#($0)}"# })
      }
    }
  }

  @Test func theCommandKeepsSocketsInTheOrderOfTheirOpening() async throws {
    let script = ["a", "b", "c", "d"].map { "> \($0)\n< got \($0)\n" }.joined()
    let site = try Site(conversation: script)
    for words in [["--mode", "record"], []] {
      let serve = try await ServeProcess(words + ["--origin", site.base], in: folder)
      var apps: [SocketClient] = []
      for name in ["a", "b", "c", "d"] {
        apps.append(try await SocketClient(url(serve.base + "/chat.example.com/room")))
        await apps.last?.send(name)
        #expect(try await apps.last?.take(1) == ["got " + name])
      }
      await apps[2].send(.close(1000))
      _ = try await apps[2].take(1)
      serve.process.send(SIGINT)
      _ = try await serve.process.wait()
    }
  }

  @Test func anOriginsCloseAndItsRefusalAreRecorded() async throws {
    origin.server.socket("/room").close(4001, reason: "bye")
    origin.fixtures.stub("WS /room?late=1", .json(["error": "late"], status: 401))
    for mode in [FixtureMode.record, .offline] {
      try await run(mode) { app, _ in
        let heard = try await app.take(1)
        #expect(heard == ["close 4001 bye"])
      }
    }
    for mode in [FixtureMode.rerecord, .offline] {
      try await run(mode, query: "?late=1") { app, _ in #expect(app.head.contains(" 401 ") && app.head.contains("late"))
      }
    }
  }

  @Test(arguments: [
    (["Transfer-Encoding: chunked"], "3\r\ntoo\r\n5\r\n late\r\n0\r\n\r\n"), ([], "too late"),
    (["Content-Length: 8"], "too late"),
  ]) func aRefusalKeepsItsBodyHoweverThatEnds(headers: [String], body: String) async throws {
    let refusing = try ScriptedServer { _, connection in
      connection.sendHead(401, headers + ["Content-Type: text/plain"])
      connection.send(body)
    }
    let server = try FixtureServer(folder.service(.record), options: .init(fetchedOrigins: [url(refusing.origin)]))
    let app = try await SocketClient(server.url(for: url(refusing.origin + "/room")))
    #expect(app.head.contains(" 401 ") && app.head.hasSuffix("too late"))
    #expect(try folder.text(#require(folder.files.first { $0.hasSuffix(".ws") })) == "too late")
  }

  @Test func aRefusalWithNoLengthArrivesThoughTheOriginNeverHangsUp() async throws {
    let refusing = try ScriptedServer { _, connection in
      connection.send("HTTP/1.1 401 Unauthorized\r\n\r\ntoo late")
      connection.waitForHangUp()
    }
    let server = try FixtureServer(folder.service(.record), options: .init(fetchedOrigins: [url(refusing.origin)]))
    let start = ContinuousClock.now
    let app = try await SocketClient(server.url(for: url(refusing.origin + "/room")))
    #expect(app.head.contains(" 401 ") && app.head.hasSuffix("too late"))
    #expect(start.duration(to: .now) < .seconds(30), "It waited for the handshake to time out.")
  }

  @Test func aRefusalWithNoLengthMayComeInLinesAfterItsHead() async throws {
    let refusing = try ScriptedServer { _, connection in
      connection.sendHead(401)
      for line in ["Unauthorized\n", "Sign in again.\n"] {
        Thread.sleep(forTimeInterval: 0.05)
        connection.send(line)
      }
    }
    let server = try FixtureServer(folder.service(.record), options: .init(fetchedOrigins: [url(refusing.origin)]))
    let app = try await SocketClient(server.url(for: url(refusing.origin + "/room")))
    #expect(app.head.contains(" 401 ") && app.head.hasSuffix("Unauthorized\nSign in again.\n"))
  }

  @Test func aRefusalThatCanHaveNoBodyWaitsForNone() async throws {
    let refusing = try ScriptedServer { _, connection in
      connection.sendHead(304, ["Content-Length: 8"])
      connection.waitForHangUp()
    }
    let server = try FixtureServer(folder.service(.record), options: .init(fetchedOrigins: [url(refusing.origin)]))
    #expect(try await SocketClient(server.url(for: url(refusing.origin + "/room"))).head.contains(" 304 "))
  }

  /// An older libcurl raises the signal when the origin has gone, and it would end the tests' process.
  @Test func aThreadThatWritesToAnOriginIsSafeFromSIGPIPE() async throws {
    let channel = try await CurlChannel.open(to: #require(Origin(origin.server.url)), timeout: 10)
    let isBlocked = Promise<Bool>()
    Thread.detachNewThread {
      var signals = sigset_t()
      sigemptyset(&signals)
      pthread_sigmask(SIG_SETMASK, &signals, nil)
      _ = [UInt8.space].withUnsafeBytes(channel.transmit)
      pthread_sigmask(SIG_BLOCK, nil, &signals)
      isBlocked.fulfil(sigismember(&signals, SIGPIPE) == 1)
    }
    #expect(try await isBlocked.value())
  }

  @Test func theCommandRecordsOverTLS() async throws {
    let upgrade = "proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;"
    let nginx = try await Nginx("location = /room { \(upgrade) proxy_pass \(origin.base)/chat.example.com/room; }")
    let (_, serving) = serve { [$0.uppercased()] }
    defer { serving.cancel() }
    let (host, long) = (try #require(Origin(url(nginx.https))).folderName, String(repeating: "a", count: 200_000))
    let recording = ["--mode", "record", "--fetch", "wss" + nginx.https.dropFirst("https".count)]
    let untrusting = try await ServeProcess(recording, in: folder)
    #expect(try await SocketClient(url("\(untrusting.base)/\(host)/room")).head.contains("CURL_CA_BUNDLE"))
    #expect(!folder.files.contains { $0.hasSuffix(".ws") })
    for words in [recording, []] {
      let serve = try await ServeProcess(words, in: folder, environment: ["CURL_CA_BUNDLE": nginx.certificateAuthority])
      let app = try await SocketClient(url("\(serve.base)/\(host)/room"))
      await app.send("a", long)
      #expect(try await app.take(2) == ["A", long.uppercased()])
      serve.process.send(SIGINT)
      _ = try await serve.process.wait()
      if !words.isEmpty { try await nginx.stop() }
    }
  }

  @Test func aCapturesMessagesAreImported() async throws {
    let messages = [
      ("receive", 1, "hi"), ("send", 1, #"{\"ref\":\"5\",\"token\":\"Q7w2Lp9Zk4Xr8Tt5Vb3N\"}"#),
      ("receive", 1, #"{\"ref\":\"5\"}"#), ("receive", 2, "AAE="),
    ]
    .map { #"{"type": "\#($0)", "opcode": \#($1), "time": 1700000000.5, "data": "\#($2)"}"# }
    try folder.write(
      "a.har",
      """
      {"log": {"entries": [{"request": {"method": "GET", "url": "\(socketURL)"}, "response": {"status": 101},
      "_webSocketMessages": [\(messages.joined(separator: ","))]}]}}
      """)
    #expect(
      try await Subprocess.run([Project.product("fixture-fetch"), "import", "a.har"], in: folder.url).status == 0)
    let serve = try await ServeProcess([], in: folder)
    let app = try await SocketClient(url(serve.base + "/chat.example.com/room"))
    await app.send(#"{"ref":"9","token":"dummy"}"#)
    #expect(try await app.take(3) == ["hi", #"{"ref":"9"}"#, "bytes [0, 1]"])
    #expect(try !conversation.contains("Q7w2"))
  }
}
