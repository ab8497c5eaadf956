import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Never waits, and notes how long it was asked to.
final class NotingClock: Clock {
  struct Instant: InstantProtocol {
    var offset: Duration
    func advanced(by duration: Duration) -> Instant { Instant(offset: offset + duration) }
    func duration(to other: Instant) -> Duration { other.offset - offset }
    static func < (left: Instant, right: Instant) -> Bool { left.offset < right.offset }
  }

  let sleeps = Synchronized<[Duration]>([])
  var now: Instant { Instant(offset: .zero) }
  var minimumResolution: Duration { .zero }

  func sleep(until deadline: Instant, tolerance: Duration?) async throws {
    sleeps.withLock { $0.append(deadline.offset) }
  }
}

@Suite(.timeLimit(.minutes(2))) struct FaultTests {
  struct Case: Sendable, CustomTestStringConvertible {
    let script: String
    let faults: [Fault]
    var file = "a.txt"
    let pieces: [String]
    var error: URLError.Code?
    var milliseconds: [Int] = []
    var testDescription: String { file + " " + script }
  }

  static let events = ["data: 1\n\n", ": note\r\ndata: 2\r\n\r\n", "data: 3\n\n"]
  static let cases = [
    Case(
      script: "Fixture-Delay: 300ms", faults: [.delay(.milliseconds(300))], pieces: ["0123456789"], milliseconds: [300]),
    Case(script: "Fixture-Error: timedOut", faults: [.error(.timedOut)], pieces: [], error: .timedOut),
    Case(
      script: "Fixture-Error: offline\nFixture-Delay: 1.5 s",
      faults: [.error(.notConnectedToInternet), .delay(.seconds(1.5))], pieces: [],
      error: .notConnectedToInternet, milliseconds: [1500]),
    Case(
      script: "Fixture-Cut: 4 bytes", faults: [.cut(afterBytes: 4)], pieces: ["0123"], error: .networkConnectionLost),
    Case(
      script: "Fixture-Bandwidth: 80B/s", faults: [.bandwidth(bytesPerSecond: 80)], pieces: ["0123", "4567", "89"],
      milliseconds: [50, 50, 25]),
    Case(
      script: "Fixture-Cut: 100 bytes\nFixture-Error: timedOut", faults: [.cut(afterBytes: 100), .error(.timedOut)],
      pieces: ["0123456789"], error: .timedOut),
    Case(script: "", faults: [], file: "a.sse", pieces: events),
    Case(
      script: "Fixture-Interval: 50ms", faults: [.interval(.milliseconds(50))], file: "a.sse", pieces: events,
      milliseconds: [50, 50]),
    Case(
      script: "Fixture-Cut: 2 events\nFixture-Error: -1001", faults: [.cut(afterEvents: 2), .error(.timedOut)],
      file: "a.sse",
      pieces: Array(events.prefix(2)), error: .timedOut),
    Case(script: "", faults: [], file: "a.ndjson", pieces: ["{}\n", "[]\n", "1"]),
  ]

  @Test(arguments: cases, [true, false]) func aFaultActsTheSameFromCodeAndFromASideFile(fault: Case, isScripted: Bool)
    async throws
  {
    let (files, clock) = (
      try Scratch(["a.txt": "0123456789", "a.sse": Self.events.joined(), "a.ndjson": "{}\n[]\n1"]), NotingClock()
    )
    let fixtures = try files.service(options: .init(clock: clock))
    if isScripted {
      try files.write(fault.file + ".headers", fault.script)
    } else {
      for each in fault.faults { fixtures.inject(each) }
    }
    let observer = Observer()
    fixtures.session(delegate: observer).dataTask(with: url("https://example.com/" + fault.file)).resume()
    #expect(await urlError { _ = try await observer.result.value() }?.code == fault.error)
    #expect(observer.pieces.current.map(\.text) == fault.pieces)
    #expect(clock.sleeps.current.map { Int(($0 / .milliseconds(1)).rounded()) } == fault.milliseconds)
    #expect(fixtures.journal.map(\.outcome) == [fault.error.map { .failed($0) } ?? .replied(status: 200)])
  }

  @Test func aFaultCanApplyToSomeRequestsAndTimes() async throws {
    let files = try Scratch(["a.txt": "a", "b.txt": "b"])
    let fixtures = try files.service()
    fixtures.inject(.error(.timedOut), into: "a.txt", times: 2)
    var seen: [URLError.Code?] = []
    for name in ["a", "b", "a", "a"] { seen.append(await fixtures.failure("https://example.com/\(name).txt")?.code) }
    #expect(seen == [.timedOut, nil, .timedOut, nil])
  }

  @Test(arguments: [true, false]) func aGateHoldsAReplyUntilItIsOpened(isScripted: Bool) async throws {
    let files = try Scratch(["a.txt": "a", "a.txt.headers": isScripted ? "Fixture-Gate: first" : ""])
    let fixtures = try files.service()
    let gate = isScripted ? fixtures.gate(named: "first") : fixtures.hold("a.txt")
    await #expect(throws: FixtureError.self) { try await gate.waitForRequests(timeout: .zero) }
    async let text = fixtures.text("https://example.com/a.txt?token=hunter2")
    try await gate.waitForRequests()
    #expect(!fixtures.isIdle)
    #expect(fixtures.journal.map(\.outcome) == [.loading])
    let error = await thrown(FixtureError.self) {
      try await fixtures.idle(quiet: .zero, timeout: .milliseconds(10))
    }
    #expect(error?.description.hasSuffix("\n  GET https://example.com/a.txt?token=REDACTED") == true)
    gate.open()
    #expect(try await text == "a")
    #expect(fixtures.isIdle)
  }

  @Test func goingOfflineBreaksWhatIsLoadingAndRefusesTheRest() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("*", .text("a"))
    let hang = fixtures.inject(.hang)
    async let loading = urlError { _ = try await fixtures.session().data(from: url("https://example.com/")) }
    #expect(await eventually { fixtures.journal.count == 1 })
    let outage = fixtures.goOffline()
    #expect(await loading?.code == .networkConnectionLost)
    #expect(await fixtures.failure("https://example.com/")?.code == .notConnectedToInternet)
    outage.remove()
    hang.remove()
    #expect(try await fixtures.text("https://example.com/") == "a")
  }

  @Test func idleWaitsForRequestsThatStartOthers() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("*", StubReply.text("a").with(.delay(.milliseconds(5))))
    let session = fixtures.session()
    @Sendable func load(_ left: Int) {
      session.dataTask(with: url("https://example.com/")) { _, _, _ in if left > 1 { load(left - 1) } }.resume()
    }
    load(4)
    #expect(!fixtures.isIdle)
    try await fixtures.idle(quiet: .seconds(1), timeout: .seconds(60))
    #expect(fixtures.journal.map(\.outcome) == Array(repeating: .replied(status: 200), count: 4))
  }
}
