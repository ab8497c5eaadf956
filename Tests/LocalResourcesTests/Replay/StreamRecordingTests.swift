import Foundation
import LocalResourcesNetwork
import TestSupport
import Testing

@testable import LocalResources

/// Streams and polls, recorded from a real socket.
@Suite(.timeLimit(.minutes(2))) struct StreamRecordingTests {
  private static let events = (1...6).map { "data: \($0)\n\n" }

  private let files: Scratch
  private let server: ScriptedServer

  init() throws {
    files = try Scratch()
    let polls = Synchronized(0)
    server = try ScriptedServer { request, connection in
      if request.target == "/poll" {
        polls.withLock { $0 += 1 }
        return polls.current == 1 ? connection.reply(text: "event") : connection.waitForHangUp()
      }
      connection.sendHead(200, ["Content-Type: text/event-stream"])
      let skipped = request.headers["Last-Event-ID"]?.wholeNumber ?? 0
      for event in Self.events.dropFirst(skipped).prefix(request.target == "/all" ? 6 : 2) {
        connection.send(event)
        usleep(20_000)
      }
      if request.target == "/open" || skipped == 4 { connection.waitForHangUp() }
    }
  }

  private func run(_ mode: FixtureMode) -> TestRun { TestRun(mode, in: files, server: Transports.standard.send) }

  /// Reads events as a client does that reconnects whenever a stream ends. It leaves after `limit`, or once all is quiet.
  private func listen(to path: String, with fixtures: FixtureService, limit: Int = .max, reconnects: Bool = true)
    async throws -> [String]
  {
    var received: [String] = []
    for _ in 0..<(reconnects ? 8 : 1) {
      var sent = HTTPRequest(url: url(server.origin + path))
      if !received.isEmpty { sent.headers["Last-Event-ID"] = "\(received.count)" }
      let body = try await fixtures.pipeline.answer(sent).reply().body.pieces()
      defer { body.stop(URLError(.cancelled)) }
      while received.count < limit {
        let reading = Task { try await body.next() }
        let timer = Task {
          try await Task.sleep(for: .seconds(1.5))
          reading.cancel()
        }
        defer { timer.cancel() }
        guard case .success(let piece) = await reading.result else { return received }
        guard let piece else { break }
        received += piece.text.components(separatedBy: "\n\n").dropLast().map { $0 + "\n\n" }
      }
      if received.count >= limit { break }
    }
    return received
  }

  @Test(arguments: [("/open", 2), ("/parts", 6)]) func aClientThatReconnectsGetsEachEventOnce(path: String, count: Int)
    async throws
  {
    for mode in [FixtureMode.record, .offline] {
      let received = try await run(mode).test { try await listen(to: path, with: $0) }
      #expect(received == Array(Self.events.prefix(count)))
    }
    #expect(try files.everything().contains("Fixture-End: never"))
  }

  @Test(arguments: ["per-test", "shared"]) func aTestThatLeavesEarlyLeavesNoShortReplyForAnother(recordings: String)
    async throws
  {
    try files.write("fixtures.config.json", #"{"recordings": "\#(recordings)"}"#)
    let live = run(.record)
    try await live.test("A.leaves") { try await listen(to: "/all", with: $0, limit: 2) }
    if recordings == "per-test" {
      let miss = try await run(.offline).test("A.stays") { await $0.failure(server.origin + "/all") }
      #expect(miss?.isFixtureMiss == true)
    }
    for run in [live, run(.offline)] {
      #expect(try await run.test("A.stays") { try await $0.text(server.origin + "/all") } == Self.events.joined())
      #expect(try await run.test("A.leaves") { try await listen(to: "/all", with: $0, limit: 2) }.count >= 2)
    }
  }

  @Test(arguments: [true, false]) func aPollThatTheServerHoldsHangsOnReplay(isTest: Bool) async throws {
    func poll(with fixtures: FixtureService) async throws {
      #expect(try await fixtures.text(server.origin + "/poll") == "event")
      let second = Task { await fixtures.failure(server.origin + "/poll") }
      #expect(await eventually { fixtures.journal.count == 2 && server.requests.current.count == 2 })
      try await Task.sleep(for: .milliseconds(100))
      #expect(fixtures.journal.last?.outcome == .loading)
      second.cancel()
      #expect(await second.value?.code == .cancelled)
    }
    for run in [run(.record), run(.offline)] {
      if isTest { try await run.test { try await poll(with: $0) } } else { try await poll(with: run.service()) }
    }
  }

  @Test func anInjectedCutIsPlayedOnTopOfTheWholeReply() async throws {
    for mode in [FixtureMode.record, .offline] {
      try await run(mode).test { fixtures throws in
        fixtures.inject(.cut(afterEvents: 2), times: 1)
        #expect(await fixtures.failure(server.origin + "/all")?.code == .networkConnectionLost)
      }
    }
    #expect(try files.replies.map(files.text) == [Self.events.joined()])
  }

  @Test func anErrorAHangAndGoingOfflineSendNothing() async throws {
    try await run(.record).test { fixtures throws in
      var sent = request("POST", server.origin + "/all")
      sent.timeoutInterval = 0.1
      for registration in [{ fixtures.inject(.error(.timedOut)) }, { fixtures.inject(.hang) }, fixtures.goOffline] {
        let fault = registration()
        #expect(await fixtures.failure(sent) != nil)
        fault.remove()
      }
    }
    #expect(server.requests.current.isEmpty && files.files.isEmpty)
  }

  @Test func aStubCanStayOpen() async throws {
    let fixtures = try files.service()
    fixtures.stub("*", StubReply.events(["1", "2"]).with(.staysOpen))
    #expect(try await listen(to: "/open", with: fixtures) == Array(Self.events.prefix(2)))
  }
}
