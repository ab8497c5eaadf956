import Foundation
import LocalResourcesTesting
import TestSupport
import Testing

// A .invalid host, so that a request that slipped past every scope could reach nothing.
private let who = url("https://api.example.invalid/who")

private func sharedText(_ address: URL = who) async throws -> String {
  try await URLSession.shared.data(from: address).0.text
}

/// As Katana's side effects do: from a queue, where no task-local value can be seen.
private func textFromQueue() async throws -> String {
  let result = Promise<String>()
  DispatchQueue.global().async {
    URLSession.shared.dataTask(with: who) { data, _, error in
      result.resolve(error.map(Result.failure) ?? .success(data?.text ?? ""))
    }.resume()
  }
  return try await result.value()
}

private func service(answering text: String) throws -> FixtureService {
  let fixtures = try FixtureService(folders: [], mode: .offline)
  fixtures.stub("/who", .text(text))
  return fixtures
}

@Suite(.timeLimit(.minutes(2))) struct ScopeTests {
  @Test(arguments: 0..<200) func parallelTestsSeeTheirOwnFixturesForOneURL(number: Int) async throws {
    let files = try Scratch(["api.example.invalid/who~GET.txt": "\(number)"])
    let fixtures = try files.service()
    try await fixtures.use {
      async let child = sharedText()
      let seen = try await [sharedText(), child, Task { try await sharedText() }.value]
      #expect(seen == ["\(number)", "\(number)", "\(number)"])
    }
    #expect(fixtures.journal.map { $0.request.allHTTPHeaderFields ?? [:] } == [[:], [:], [:]])
  }

  @Test(arguments: 0..<5) func exclusiveScopesTakeTurnsSoThatQueuesWork(number: Int) async throws {
    let seen = try await service(answering: "\(number)").use(exclusive: true) { try await textFromQueue() }
    #expect(seen == "\(number)")
  }

  #if os(Linux)
    @Test(arguments: 0..<10) func parallelTestsKeepTheirCookiesApart(number: Int) async throws {
      let fixtures = try FixtureService(folders: [], mode: .offline)
      fixtures.stub("*", .status(200, headers: ["Set-Cookie": "test\(number)=1"]))
      try await fixtures.use { for _ in 0..<2 { _ = try await sharedText() } }
      #expect(fixtures.journal.map { $0.request.value(forHTTPHeaderField: "Cookie") } == [nil, "test\(number)=1"])
    }
  #endif

  @Test(arguments: 0..<8) func anExclusiveScopeIsExclusiveInsideOneThatIsNot(number: Int) async throws {
    let seen = try await service(answering: "outer").use(exclusive: false) {
      try await Task.sleep(for: .milliseconds(20))
      let inner = try await service(answering: "\(number)").use(exclusive: true) { try await textFromQueue() }
      return [inner, try await service(answering: "after").use(exclusive: true) { try await textFromQueue() }]
    }
    #expect(seen == ["\(number)", "after"])
  }

  @Test func nothingPassesFromOneExclusiveScopeToTheNext() async throws {
    for _ in 0..<2 {
      let fixtures = try FixtureService(folders: [], mode: .offline)
      let address = url("https://exclusive.example.invalid/")
      fixtures.stub("*", .status(200, headers: ["Set-Cookie": "id=1"]))
      try await fixtures.use(exclusive: true) {
        for _ in 0..<2 { _ = try await sharedText(address) }
        #expect(HTTPCookieStorage.shared.cookies(for: address)?.map(\.name) == ["id"])
      }
      #expect(fixtures.journal.map { $0.request.value(forHTTPHeaderField: "Cookie") } == [nil, "id=1"])
    }
  }

  @Test func aNestedScopeShadowsItsParent() async throws {
    try await service(answering: "outer").use(exclusive: true) {
      let inner = try await service(answering: "inner").use { try await [sharedText(), textFromQueue()] }
      #expect(try await inner + [sharedText()] == ["inner", "inner", "outer"])
    }
  }

  #if os(Linux)
    @Test func aTaskThatOutlivesANestedScopeGoesToTheOneAroundIt() async throws {
      try await service(answering: "outer").use {
        let go = Promise<Void>()
        let late = try await service(answering: "inner").use {
          Task {
            try await go.value()
            return try await sharedText()
          }
        }
        go.fulfil(())
        #expect(try await late.value == "outer")
      }
    }
  #endif

  @Test func aRequestThatCannotBeToldApartFailsAndSaysWhy() async throws {
    try await service(answering: "outer").use(exclusive: true) {
      let (opened, done) = (Promise<Void>(), Promise<Void>())
      async let sibling: Void = service(answering: "first").use {
        opened.fulfil(())
        try await done.value()
      }
      try await opened.value()
      let error = await thrown(URLError.self) {
        try await service(answering: "second").use { try await textFromQueue() }
      }
      #expect(error?.localizedDescription.contains("cannot be traced to one of the 2 tests") == true)
      done.fulfil(())
      try await sibling
    }
  }
}

#if compiler(>=6.1)
  @Suite(.fixtures) struct TraitTests {
    private let feed = url("https://api.example.com/feed")

    @Test func findsTheFolderAboveTheTestAndIsOffline() async throws {
      let fixtures = try FixtureService.current
      try #require(fixtures.mode == .offline)
      #expect(try await sharedText(feed).contains("Sunrise"))
      #expect(
        fixtures.journal.map(\.file) == [Project.root.appendingPathComponent("Fixtures/api.example.com/feed~GET.json")])
    }

    @Test(.fixtures(scenario: "flaky"), arguments: 0..<3) func aTestsOwnTraitWinsAndEachCaseStartsAfresh(_: Int)
      async throws
    {
      #expect(try await sharedText(feed).contains("Try again"))
      #expect(try await sharedText(feed).contains("Sunrise"))
    }

    @Test(.fixtures(allowsMisses: true)) func aMissCanBeAllowed() async throws {
      await #expect(throws: URLError.self) { try await sharedText() }
    }

    @Test func expectationsPrintWhatDidHappen() async throws {
      let fixtures = try FixtureService.current
      for address in [feed, url("https://api.example.com/feed?page=2&access_token=hunter2")] {
        _ = try await sharedText(address)
      }
      fixtures.expect("GET /feed", count: 2)
      fixtures.expect("POST *", count: 0)
      fixtures.expect(inOrder: ["/feed", "/feed?page=2"])
      let isHelpful: @Sendable (Issue) -> Bool = { issue in
        let text = issue.comments.map(\.rawValue).joined()
        return text.contains("GET https://api.example.com/feed?page=2&access_token=REDACTED -> 200 (url: ")
          && issue.sourceLocation?.fileID == #fileID
      }
      withKnownIssue {
        fixtures.expect("/feed")
      } matching: {
        isHelpful($0)
      }
      withKnownIssue {
        fixtures.expect(inOrder: ["/feed?page=2", "/feed"])
      } matching: {
        isHelpful($0)
      }
    }
  }

#else
  @Suite(.disabled("The .fixtures trait needs Swift 6.1")) struct TraitTests {
    @Test func theTraitScopesEachTest() { Issue.record("This suite cannot run before Swift 6.1.") }
  }
#endif

@Suite struct MissReportingTests {
  #if compiler(>=6.1)
    @Test func aSwallowedMissFailsTheTestAtItsOwnLine() async throws {
      let test = try #require(Test.current)
      try await withKnownIssue {
        try await FixturesTrait.fixtures.provideScope(for: test, testCase: Test.Case.current) {
          _ = try? await sharedText()
        }
      } matching: { issue in
        issue.sourceLocation == test.sourceLocation
          && issue.comments.first?.rawValue.hasPrefix("No fixture answers GET \(who)") == true
      }
    }

  #endif

  @Test func aSwallowedMissOfAFileCountsToo() throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    _ = try? fixtures.fileURL(for: who)
    #expect(fixtures.failures(allowingMisses: false).count == 1)
  }

  @Test func withoutTheTraitThereIsNoCurrentService() {
    #expect(throws: FixtureError.self) { try FixtureService.current }
  }
}
