import Foundation
import LocalResourcesServer
import TestSupport
import Testing

/// Streams that a test stops in the middle or feeds, behind each door.
@Suite(.timeLimit(.minutes(2))) struct LiveStreamTests {
  enum Door: CaseIterable { case session, server, connectedApp }

  private final class Listener: NSObject, URLSessionDataDelegate, Sendable {
    let text = Synchronized("")

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
      text.withLock { $0 += data.text }
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
      text.withLock { $0 += error == nil ? "END" : "FAILED" }
    }

    func hears(_ expected: String) async -> Bool { await eventually { text.current == expected } }
  }

  private func listen(_ method: String = "GET", _ path: String, at site: Site, through door: Door) throws -> Listener {
    let (listener, configuration) = (Listener(), URLSessionConfiguration.ephemeral)
    let service: FixtureService? =
      switch door {
      case .session: site.fixtures
      case .server: try FixtureService(folders: [], mode: .online, options: FixtureOptions(ignoresModeVariable: true))
      case .connectedApp: try FixtureService.connected(by: Environment(site.server.environment))
      }
    service?.attach(to: configuration)
    let address = (door == .server ? site.base + "/example.com" : "https://example.com") + path
    URLSession(configuration: configuration, delegate: listener, delegateQueue: nil).dataTask(
      with: request(method, address)
    ).resume()
    return listener
  }

  @Test(arguments: Door.allCases) func aGateStopsAStreamInTheMiddle(door: Door) async throws {
    let site = try Site(["chat~POST.sse": "data: 1\n\ndata: 2\n\ndata: 3\n\n"])
    let fixtures = site.fixtures
    let gate = fixtures.hold("POST /chat", afterEvents: 2)
    let app = try listen("POST", "/chat", at: site, through: door)
    try await gate.waitForRequests()
    try await fixtures.idle()
    #expect(await app.hears("data: 1\n\ndata: 2\n\n"))
    gate.open()
    #expect(await app.hears("data: 1\n\ndata: 2\n\ndata: 3\n\nEND"))
  }

  @Test(arguments: Door.allCases) func aTestFeedsAStream(door: Door) async throws {
    let site = try Site()
    let fixtures = site.fixtures
    let feed = fixtures.stream("GET /events")
    feed.send("early")
    let app = try listen("GET", "/events", at: site, through: door)
    try await feed.waitForRequests()
    feed.send("a\nb", event: "note")
    try await fixtures.idle()
    #expect(await app.hears("data: early\n\nevent: note\ndata: a\ndata: b\n\n"))
    feed.finish(error: .networkConnectionLost)
    #expect(await app.hears("data: early\n\nevent: note\ndata: a\ndata: b\n\nFAILED"))
    feed.send("again")
    feed.finish()
    #expect(try await listen("GET", "/events", at: site, through: door).hears("data: again\n\nEND"))
  }

  @Test func aCallerWithNoSessionGetsTheWholeFeed() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    let feed = fixtures.stream("/rows", contentType: "application/x-ndjson")
    async let body = fixtures.data(from: url("https://example.com/rows")).0
    for row in ["1", "2"] { feed.send(row) }
    feed.finish()
    #expect(try await body.text == "1\n2\n")
  }

  @Test(arguments: [true, false]) func aNamedGateStandsAfterSomeEvents(isInSideFile: Bool) async throws {
    let gate = "half way after 1 event"
    let site = try Site(["rows.jsonl": "1\n2\n", "rows.jsonl.headers": isInSideFile ? "Fixture-Gate: " + gate : ""])
    if !isInSideFile { _ = try await site.ask("/~control/faults", "POST", body: Data(#"{"gate": "\#(gate)"}"#.utf8)) }
    let app = try listen("GET", "/rows.jsonl", at: site, through: .server)
    #expect(try await site.ask("/~control/idle?after=/rows.jsonl").status == 204)
    #expect(await app.hears("1\n"))
    _ = try await site.ask("/~control/gates/half%20way", "POST")
    #expect(await app.hears("1\n2\nEND"))
  }

  @Test func ordersFeedAStream() async throws {
    let site = try Site()
    func order(_ route: String, _ body: String) async throws -> Received {
      try await site.ask("/~control/" + route, "POST", body: Data(body.utf8))
    }
    #expect(try await order("streams", #"{"pattern": "/events"}"#).text == #"{"id":"1"}"#)
    let app = try listen("GET", "/events", at: site, through: .server)
    _ = try await order("streams/1", #"{"text": "a"}"#)
    #expect(await app.hears("data: a\n\n"))
    #expect(try await order("streams/1", "{}").status == 400)
    #expect(try await order("streams/2", #"{"text": ""}"#).status == 404)
    _ = try await order("streams/1", #"{"text": "b", "finish": true}"#)
    #expect(await app.hears("data: a\n\ndata: b\n\nEND"))
    _ = try await order("reset", "")
    #expect(try await site.ask("/example.com/events").status == 404)
  }
}
