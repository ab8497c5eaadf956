import Foundation
import LocalResourcesServer
import TestSupport
import Testing

struct SafetyTests {
  private func limited(_ change: (inout ServerLimits) -> Void) throws -> Site {
    var options = FixtureServer.Options()
    change(&options.limits)
    let site = try Site(["a.txt": "fine"], options: options)
    try site.folder.write("big.bin", Data(count: 64 << 20))
    return site
  }

  @Test(arguments: [FixtureMode.online, .record, .offline])
  func onlyNamedOriginsAreFetched(mode: FixtureMode) async throws {
    let network = FakeTransport { _ in HTTPReply("live") }
    let site = try Site(
      mode: mode, transport: network,
      options: .init(origin: url("https://root.example"), fetchedOrigins: [url("http://named.example")]))
    for target in [
      "/a", "/other.example/a", "http://other.example/a", "https://named.example/a", "http://named.example:81/a",
      "http://named.example@other.example/a", "/named.example@other.example~80/a",
    ] {
      #expect(try await site.exchange(get(target)).hasPrefix("HTTP/1.1 404"))
    }
    #expect(try await site.ask("/a").text.contains("only from the origins") == (mode != .offline))
    #expect(network.requests.current.isEmpty)
    for target in ["/named.example~80/a", "http://named.example/b"] {
      #expect(try await site.exchange(get(target)).hasSuffix("live") == (mode != .offline))
    }
    #expect(network.requests.current.count == (mode == .offline ? 0 : 2))
    #expect(site.folder.files.contains("named.example~80/a~GET.txt") == (mode == .record))
  }

  @Test func anOriginThatCannotBeReachedIsABadGatewayThatSaysWhy() async throws {
    let network = FakeTransport { _ in throw URLError(.cannotConnectToHost, "Nobody listens.") }
    let site = try Site(mode: .online, transport: network, options: .init(fetchedOrigins: [url("https://a.example")]))
    let reply = try await site.ask("/a.example/")
    #expect(reply.status == 502)
    #expect(reply.text == "Nobody listens.\n")
  }

  @Test func aForeignHostHeaderIsRefusedExceptInAProxyRequest() async throws {
    let site = try Site(["a.txt": "fine"])
    for host in ["example.com", "127.0.0.1.example.com", "localhost:1@example.com", "localhost:1\"", ""] {
      for path in ["/a.txt", "/~index"] {
        #expect(try await site.exchange(get(path, host: host)).hasPrefix("HTTP/1.1 403"))
      }
    }
    for host in ["LOCALHOST", "127.0.0.1:9", "[::1]:9"] {
      #expect(try await site.exchange(get("/a.txt", host: host)).hasSuffix("fine"))
    }
    #expect(try await site.exchange(get("http://example.com/a.txt", host: "example.com")).hasSuffix("fine"))
  }

  @Test func otherPagesMayReadOnlyWhenAsked() async throws {
    let files = ["a.txt": "a", "a.txt.headers": "Access-Control-Allow-Origin: *"]
    let page: HTTPHeaders = ["Origin": "http://localhost:5173"]
    #expect(try await Site(files).ask("/a.txt", headers: page).headers["Access-Control-Allow-Origin"] == nil)

    let site = try Site(files, options: .init(corsOrigins: ["http://LOCALHOST:5173/"]))
    for path in ["/a.txt", "/missing"] {
      #expect(try await site.ask(path, headers: page).headers.values("Access-Control-Allow-Origin") == [page["Origin"]])
    }
    let stranger = try await site.ask("/a.txt", headers: ["Origin": "https://example.com"])
    #expect(stranger.headers["Access-Control-Allow-Origin"] == nil)
    let question = HTTPHeaders(
      page.fields + [.init("Access-Control-Request-Method", "PUT"), .init("Access-Control-Request-Headers", "x-a")])
    let answer = try await site.ask("/a.txt", "OPTIONS", headers: question)
    #expect(answer.status == 204)
    #expect(answer.headers["Access-Control-Allow-Methods"] == "PUT")
    #expect(answer.headers["Access-Control-Allow-Headers"] == "x-a")
  }

  @Test func noPathReadsOutsideTheFixturesOrTheirControlFiles() async throws {
    let outer = try Scratch([
      "out.png": "private", "in/example.com/a.txt": "", "in/.hidden.png": "private", "in/fixtures.txt": "private",
    ])
    let server = try FixtureServer(FixtureService(folder: outer.url.appendingPathComponent("in"), mode: .offline))
    defer { server.stop() }
    for path in [
      "/../out.png", "/example.com/../../out.png", "/example.com/..%2F..%2Fout.png", "/fixtures.txt", "/.hidden.png",
      "/~index/image/0/../out.png", "/~index/image/0/..%2Fout.png", "/~index/image/0/.hidden.png",
      "/~index/image/0/fixtures.txt", "/~index/image/1/out.png",
    ] {
      let client = try RawClient(port: server.url.port ?? 0)
      await client.send(get(path))
      #expect(await client.readToEnd().hasPrefix("HTTP/1.1 404"), "\(path)")
    }
  }

  @Test func aRefusalReachesAClientThatIsStillSending() async throws {
    let site = try limited { $0.bodySize = 1000 }
    let filler = String(repeating: "a", count: 300_000)
    #expect(try await site.exchange(get("/a.txt", "Cookie: " + filler)).contains("65536 bytes"))
    #expect(try await site.exchange(get("/a.txt", "Content-Length: 300000") + filler).hasPrefix("HTTP/1.1 413"))
  }

  @Test func slowClientsHoldUpNobody() async throws {
    // On a busy machine the test itself may be slower than the server allows a client to be.
    let site = try limited { ($0.headTime, $0.idleTime) = (.seconds(600), .seconds(600)) }
    let (halfWay, deaf) = (try site.connect(), try site.connect())
    await halfWay.send("GET /a.txt HT")
    await deaf.send(get("/big.bin"))
    #expect(try await site.ask("/a.txt").text == "fine")
    await halfWay.send("TP/1.0\r\n\r\n")
    #expect(await halfWay.readToEnd().hasSuffix("fine"))
    #expect(await eventually { site.fixtures.journal.count == 3 })
    #expect(!deaf.hasEnded)
  }

  @Test func aHeadThatTakesTooLongIsRefused() async throws {
    let site = try limited { $0.headTime = .milliseconds(50) }
    #expect(try await site.exchange("GET /a.txt HTTP/1.1\r\nHost: 127").hasPrefix("HTTP/1.1 408"))
  }

  @Test func silentAndDeafClientsAreDroppedButAHeldRequestIsNot() async throws {
    let site = try limited { $0.idleTime = .seconds(1) }
    let gate = site.fixtures.hold("a.txt")
    let (held, deaf) = (try site.connect(), try site.connect())
    await held.send(get("/a.txt"))
    await deaf.send(get("/big.bin", close: false))
    try await gate.waitForRequests()
    #expect(try await site.exchange("") == "")
    gate.open()
    #expect(await held.readToEnd().hasSuffix("fine"))
    try await site.fixtures.idle()
    _ = await deaf.readToEnd()
    #expect(deaf.hasEnded)
    #expect(deaf.received.count < 64 << 20)
  }

  @Test func atTheConnectionLimitAnIdleClientMakesRoomAndBusyOnesDoNot() async throws {
    let site = try limited { $0.connections = 2 }
    let gate = site.fixtures.hold()
    let (idle, first) = (try site.connect(), try site.connect())
    await first.send(get("/a.txt"))
    try await gate.waitForRequests(1)
    let second = try site.connect()
    await second.send(get("/a.txt"))
    try await gate.waitForRequests(2)
    #expect(await idle.readToEnd() == "")
    #expect(try await site.exchange(get("/a.txt")).hasPrefix("HTTP/1.1 503"))
    gate.open()
    for client in [first, second] { #expect(await client.readToEnd().hasSuffix("fine")) }
  }

  @Test(arguments: ["https://example.com/v2", "example.com", "ftp://example.com"])
  func anOriginThatIsNoneIsAnError(text: String) throws {
    let error = thrown(FixtureError.self) { try Site(options: .init(origin: url(text))) }
    #expect(error?.description.contains("is not an origin") == true)
  }
}
