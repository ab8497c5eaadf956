import Foundation
import LocalResourcesServer
import LocalResourcesSockets
import TestSupport
import Testing

/// The wire, the handshake and the sockets that a test scripts.
@Suite(.timeLimit(.minutes(2))) struct SocketTests {
  @Test func aTestSpeaksForTheServer() async throws {
    let site = try Site()
    let server = site.server
    let room = server.socket("wss://chat.example.com/room")
    let address = server.url(for: socketURL)
    room.send("welcome")
    let app = try await SocketClient(address)
    await app.send("hello")
    #expect(try await room.next() == "hello")
    room.close(1001)
    #expect(try await app.take(3) == ["welcome", "close 1001", "end"])
    #expect(address.absoluteString == "ws" + site.base.dropFirst(4) + "/chat.example.com/room")
    #expect(app.head.contains("Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=") && !app.head.contains("Fixture-"))

    let again = try await site.join()
    try await room.waitForConnections(2)
    room.send(Data([0, 255]))
    #expect(try await again.take(1) == ["bytes [0, 255]"])
    await again.send(.binary(Data([1])))
    await again.send(.close(4000))
    #expect(try await room.nextData() == Data([1]))
    #expect(await thrown(FixtureError.self) { try await room.next() }?.description.contains("4000") == true)
    #expect(try await again.take(2) == ["close 4000", "end"])
  }

  @Test func anOpenSocketIsInTheJournalAndOnTheIndexAndIsNotLoading() async throws {
    let site = try Site(conversation: "< hello")
    let app = try await site.join()
    try await site.fixtures.idle(after: "wss://chat.example.com/room")
    #expect(site.fixtures.journal.map(\.outcome) == [.replied(status: 101)])
    let page = try await site.ask("/~index").text
    #expect(page.contains("WS https://chat.example.com/room") && page.contains("room~GET.ws"))
    site.fixtures.goOffline()
    #expect(try await app.take(2) == ["hello", "end"])
  }

  @Test func aSocketAndAGETDoNotGetEachOthersFile() async throws {
    let site = try Site([
      "chat.example.com/room~GET.ws": "< socket", "chat.example.com/room~GET.txt": "page", "other.txt": "",
    ])
    #expect(try await site.ask("/chat.example.com/room").text == "page")
    #expect(try await site.join().take(1) == ["socket"])
    let missed = try await SocketClient(site.server.url(for: url("wss://chat.example.com/other")))
    #expect(missed.head.contains(" 404 ") && missed.head.contains("chat.example.com/other~GET.ws"))
  }

  @Test func fragmentsAreJoinedAroundAPing() async throws {
    let site = try Site(conversation: "> é!\n< whole")
    let app = try await site.join()
    await app.raw.send([0x01, 0x81, 0, 0, 0, 0, 0xC3, 0x89, 0x81, 0, 0, 0, 0, 7, 0x80, 0x82, 0, 0, 0, 0, 0xA9, 0x21])
    #expect(try await app.take(1) == ["whole"])
    #expect(app.raw.received.range(of: Data([0x8A, 1, 7])) != nil)
  }

  @Test(arguments: [125, 126, 65_535, 65_536, 1_000_000]) func aMessageOfAnyLengthArrives(length: Int) async throws {
    let site = try Site()
    let (room, text) = (site.server.socket("/room"), String(repeating: "a", count: length))
    let app = try await site.join()
    await app.send(text)
    room.send(try await room.next())
    #expect(try await app.next() == .text(text))
  }

  private static let badFrames: [([UInt8], String)] = [
    ([0x81, 0x01, 0x61], "1002 A client must mask"), ([0xC1, 0x80], "1002 A frame has a reserved"),
    ([0x83, 0x80], "1002 A frame has a reserved"), ([0x80, 0x80, 0, 0, 0, 0], "1002 A continuation"),
    ([0x01, 0x80, 0, 0, 0, 0, 0x81, 0x80, 0, 0, 0, 0], "1002 A message began"),
    ([0x09, 0x80, 0, 0, 0, 0], "1002 A close, a ping"),
    ([0x88, 0x82, 0, 0, 0, 0, 0x03, 0xED], "1002 A close has a code"),
    ([0x81, 0x81, 0, 0, 0, 0, 0xFF], "1007 A text is not"),
    ([0x82, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0], "1009 A message may have 16777216"),
  ]

  @Test(arguments: badFrames) func aBadFrameIsRefusedWithItsCause(bytes: [UInt8], cause: String) async throws {
    let site = try Site(conversation: "")
    let app = try await site.join()
    await app.raw.send(bytes)
    let seen = try await app.take(2)
    #expect(seen[0].hasPrefix("close " + cause) && seen[1] == "end", "\(seen)")
    site.server.stop()
  }

  @Test func aHandshakeThatCannotStandIsRefused() async throws {
    let site = try Site(conversation: "", options: .init(corsOrigins: ["http://localhost:5173"]))
    let address = site.server.url(for: socketURL)
    #expect(try await SocketClient(address, key: "short").head.contains(" 400 "))
    #expect(try await SocketClient(address, version: 8).head.contains("Sec-WebSocket-Version: 13"))
    #expect(try await site.join("Origin: https://other.example").head.contains("--cors"))
    for own in [site.base, "ws" + site.base.dropFirst(4), "http://localhost:5173"] {
      #expect(try await site.join("Origin: " + own).head.contains(" 101 "))
    }
    site.fixtures.stub("wss://chat.example.com/room", .text("sign in", status: 401))
    #expect(try await site.join().head.hasSuffix("sign in"))
  }

  @Test func aSubprotocolIsTheFixturesOrElseTheFirstOffered() async throws {
    let (open, named) = (try Site(conversation: ""), try Site(conversation: "", headers: "Sec-WebSocket-Protocol: b"))
    #expect(try await open.join("Sec-WebSocket-Protocol: a, b").head.contains("Protocol: a\r"))
    #expect(try await named.join("Sec-WebSocket-Protocol: a, b").head.contains("Protocol: b\r"))
    #expect(try await named.join("Sec-WebSocket-Protocol: a").head.contains("did not offer"))
  }

  @Test func aClientThatLeavesAHeldHandshakeIsNoLongerLoading() async throws {
    let site = try Site(conversation: "")
    let (gate, client) = (site.fixtures.hold(), try site.connect())
    let lines = [
      "Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13",
      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ]
    await client.send(get("/chat.example.com/room", lines.joined(separator: "\r\n"), close: false))
    try await gate.waitForRequests()
    client.hangUp()
    try await site.fixtures.idle()
    #expect(site.fixtures.journal.map(\.outcome) == [.failed(.cancelled)])
  }

  @Test func stoppingTheServerClosesItsSocketsAndALimitHolds() async throws {
    var options = FixtureServer.Options()
    options.limits.connections = 2
    let site = try Site(conversation: "", options: options)
    let apps = [try await site.join(), try await site.join()]
    #expect(try await site.join().head.contains(" 503 "))
    site.server.stop()
    for app in apps { #expect(try await app.take(2) == ["close 1001", "end"]) }
  }

  @Test func aSocketsAddressInAReplyLeadsBackToTheServer() async throws {
    let site = try Site(["chat.example.com/start~GET.json": #"{"url":"wss://chat.example.com/room"}"#])
    #expect(try await site.ask("/chat.example.com/start").text == #"{"url":"\#(site.server.url(for: socketURL))"}"#)
  }

  @Test func anOfflineTestsOwnSocketToARealHostFailsIt() throws {
    let site = try Site()
    let ours = try #require(site.fixtures.session().configuration.protocolClasses?.first as? URLProtocol.Type)
    _ = ours.canInit(with: URLRequest(url: site.server.url(for: socketURL)))
    #expect(site.fixtures.problems.isEmpty)
    _ = ours.canInit(with: URLRequest(url: socketURL))
    #expect(site.fixtures.problems.map(\.message).joined().contains("server.url(for:"))
  }
}
