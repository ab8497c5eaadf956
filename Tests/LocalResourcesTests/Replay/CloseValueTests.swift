import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Ids and times that look made up, and that replay must not take for one another.
@Suite(.timeLimit(.minutes(2))) struct CloseValueTests {
  private let files: Scratch

  init() throws { files = try Scratch() }

  private let fixedClock = ["FIXTURES_NOW": "1700000007"]

  private var replay: TestRun { TestRun(.offline, in: files, environment: fixedClock) }

  private func milliseconds(_ offset: Double) -> Int { Int((1_700_000_007 + offset) * 1000) }

  /// It answers with 1, 2, 3 and so on.
  private var counter: TestRun {
    let count = Synchronized(0)
    return TestRun(in: files, environment: fixedClock) { _ in
      count.withLock { $0 += 1 }
      return HTTPReply("\(count.current)")
    }
  }

  @Test(arguments: [[0.0, -30], [-30, 0], [45, 0]]) func timesUnderAMinuteApartKeepTheirReplies(offsets: [Double])
    async throws
  {
    func ask(_ run: TestRun, at offsets: [Double]) async throws -> [String] {
      try await run.test { fixtures in
        var seen: [String] = []
        for offset in offsets { seen.append(try await fixtures.ask("/stats?from=\(milliseconds(offset))")) }
        return seen
      }
    }
    #expect(try await ask(counter, at: offsets) == ["200 1", "200 2"])
    #expect(try await ask(replay, at: offsets.reversed() + offsets) == ["200 2", "200 1", "200 1", "200 2"])
  }

  @Test func idsThatAreLoadedAtRunTimeKeepTheirReplies() async throws {
    let (first, second) = ("/users/\(UUID())", "/users/\(UUID())")
    try await counter.test(asking: [first, second])
    #expect(try await replay.test(asking: [second, first]) == ["200 2", "200 1"])
    #expect(try await replay.test(asking: ["/users/\(UUID())", first]) == ["200 1", "miss"])
    #expect(try !files.everything().lowercased().contains(first.suffix(12).lowercased()))
  }

  @Test func aCursorInWholeSecondsIsTheServers() async throws {
    let now = milliseconds(0) / 1000
    let run = TestRun(in: files, environment: fixedClock) {
      HTTPReply($0.url.query == "since=0" ? "\(now)" : "\(now + 1)")
    }
    try await run.test(asking: ["/sync?since=0", "/sync?since=\(now)", "/sync?since=\(now + 1)"])
    #expect(try !files.everything().contains("{{now"))
    #expect(try await replay.test(asking: ["/sync?since=0", "/sync?since=\(now - 30)"]) == ["200 \(now)", "miss"])
  }

  @Test func aReplyThatSharesADateWithAWriteMayBeAskedForFirst() async throws {
    let day = Date().formatted(.iso8601.year().month().day())
    let (write, reply) = (#"POST /track {"day":"\#(day)"}"#, #"{"released":"\#(day)"}"#)
    try await TestRun(in: files) { HTTPReply($0.method == "POST" ? "{}" : reply, type: "application/json") }
      .test(asking: [write, "/config"])
    #expect(try await replay.test(asking: ["/config", write]) == ["200 " + reply, "200 {}"])
  }

  @Test func anIDThatIsFirstSentInAHeaderComesBackAsTheNewOne() async throws {
    for run in [TestRun(in: files) { HTTPReply($0.headers["Idempotency-Key"] ?? $0.url.path) }, replay] {
      let id = UUID().uuidString
      try await run.test { fixtures in
        let paid = try await fixtures.ask("/pay", ["Idempotency-Key": id], post: "a=1")
        #expect([paid, try await fixtures.ask("/payments/" + id)] == ["200 " + id, "200 /payments/" + id])
      }
    }
  }

  @Test(arguments: [true, false]) func likeWritesKeepTheirOwnTimes(haveIDs: Bool) async throws {
    let all = Synchronized<[String]>([])
    let recording = TestRun(in: files, environment: fixedClock) { request in
      if request.method == "POST" { all.withLock { $0.append(request.body.text) } }
      return HTTPReply("[" + all.current.joined(separator: ",") + "]", type: "application/json")
    }
    for (run, shift) in [(recording, 0.0), (replay, 20)] {
      let bodies = [0.0, 1, 2].map {
        #"{"id":"\#(haveIDs ? UUID().uuidString : "a")","at":\#(milliseconds(shift + $0))}"#
      }
      let seen = try await run.test(asking: bodies.map { "POST /notes " + $0 } + ["/notes"])
      #expect(seen.last == "200 [" + bodies.joined(separator: ",") + "]")
    }
  }

  @Test func aRedirectInAnotherCharsetGivesBackTheNewValue() async throws {
    let recording = TestRun(in: files) { request in
      guard request.method == "POST" else { return HTTPReply(request.url.path) }
      return HTTPReply(
        "<p>Moved</p>", type: "text/html; charset=ISO-8859-1", status: 303,
        headers: ["Location": "/notes/" + request.body.text.dropFirst(3)])
    }
    for run in [recording, replay] {
      let id = UUID()
      #expect(try await run.test(asking: ["POST /notes id=\(id)"]) == ["200 /notes/\(id)"])
      #expect(run.warnings == [])
    }
  }
}
