import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// A request means the same, and leaves the same trace, through `URLSession` and through `data(for:)`.
@Suite(.timeLimit(.minutes(2))) struct DoorTests {
  enum Door: CaseIterable {
    case session, direct

    func send(_ request: URLRequest, to fixtures: FixtureService) async throws -> (Data, URLResponse) {
      if self == .session { return try await fixtures.session().data(for: request) }
      return try await fixtures.data(for: request) as (Data, URLResponse)
    }
  }

  @Test(arguments: Door.allCases, ["gate", "delay", "large file", "stream", "closure"])
  func theJournalHasWhatTheCallerGot(door: Door, waitingFor cause: String) async throws {
    let files = try Scratch(["a.jsonl": "1\n2\n", "a.jsonl.headers": "Fixture-Interval: 10min"])
    try files.write("large.bin", Data(count: 40_000_000))
    for _ in 0..<10 {
      let fixtures = try files.service()
      switch cause {
      case "gate": _ = fixtures.hold()
      case "delay": fixtures.stub("*", StubReply.text("late").with(.delay(.seconds(600))))
      case "closure":
        fixtures.stub("*") { _ in
          try? await Task.sleep(for: .seconds(600))
          return .text("late")
        }
      default: break
      }
      let sent = request("GET", "https://example.com/" + (cause == "large file" ? "large.bin" : "a.jsonl"))
      let caller = Task {
        let error = await urlError { _ = try await door.send(sent, to: fixtures) }
        return (got: error.map { JournalEntry.Outcome.failed($0.code) }, noted: fixtures.journal.map(\.outcome))
      }
      #expect(await eventually { !fixtures.journal.isEmpty })
      fixtures.goOffline()
      let (got, noted) = await caller.value
      #expect(noted == [got ?? .replied(status: 200)])
      #expect(fixtures.journal.map(\.outcome) == noted)
    }
  }

  @Test(arguments: Door.allCases) func aTimeoutIsInTheJournalAsOne(door: Door) async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.inject(.hang)
    var sent = request("GET", "https://example.com/")
    sent.timeoutInterval = 0.05
    #expect(await urlError { _ = try await door.send(sent, to: fixtures) }?.code == .timedOut)
    #expect(fixtures.journal.map(\.outcome) == [.failed(.timedOut)])
  }

  @Test(arguments: Door.allCases) func aRequestKeepsItsSettings(door: Door) async throws {
    let (fixtures, seen) = (try FixtureService(folders: [], mode: .offline), Synchronized<[URLRequest]>([]))
    fixtures.stub("/old", .status(303, headers: ["Location": "https://example.org/new"]))
    fixtures.stub("/new") { call in
      seen.withLock { $0.append(call.request) }
      return .text("new")
    }
    var sent = request("POST", "https://example.com/old", body: "a=1", headers: ["Authorization": "mine"])
    sent.timeoutInterval = 7
    sent.cachePolicy = .reloadIgnoringLocalCacheData
    sent.httpShouldHandleCookies = false
    sent.allowsCellularAccess = false
    sent.mainDocumentURL = url("https://example.com/")
    _ = try await door.send(sent, to: fixtures)
    let requests = fixtures.journal.map(\.request) + seen.current
    #expect(requests.map(\.timeoutInterval) == [7, 7, 7])
    #expect(Set(requests.map(\.cachePolicy)) == [.reloadIgnoringLocalCacheData])
    #expect(Set(requests.map(\.httpShouldHandleCookies) + requests.map(\.allowsCellularAccess)) == [false])
    #expect(Set(requests.map(\.mainDocumentURL)) == [sent.mainDocumentURL])
    #expect(requests.map { $0.value(forHTTPHeaderField: "Authorization") } == ["mine", nil, nil])
    #expect(requests.map(\.httpBody?.text) == ["a=1", nil, nil])
  }

  @Test(arguments: Door.allCases, Door.allCases) func aPOSTWithNoTypeHasOneKey(first: Door, second: Door) async throws {
    let (files, network) = (try Scratch(), FakeTransport { HTTPReply($0.headers["Content-Type"] ?? "none") })
    let options = FixtureOptions(rules: MatchingRules(matchHeaders: ["Content-Type"]))
    let sent = request("POST", "https://example.com/form", body: "a=1")
    _ = try await first.send(sent, to: files.service(.record, options: options, transport: network))
    #expect(
      try await second.send(sent, to: files.service(options: options)).0.text == "application/x-www-form-urlencoded")
  }

  @Test(arguments: Door.allCases) func aGETWithABodyIsRefused(door: Door) async throws {
    let files = try Scratch(["a.txt": "a"])
    let sent = request("GET", "https://example.com/a.txt", body: "x")
    #expect(await urlError { _ = try await door.send(sent, to: files.service()) }?.code == .dataLengthExceedsMaximum)
  }
}
