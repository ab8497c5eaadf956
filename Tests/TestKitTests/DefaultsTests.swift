#if os(Linux)
  import Foundation
  import LocalResourcesTesting
  import TestSupport
  import Testing
  import XCTest

  // What the bare helpers do depends on the whole process, and some of it fails tests. So each suite below runs in a
  // process of its own, and the server that its requests would reach is here.

  private let origin = Environment.process["LISTENING_ORIGIN"]

  private func launch(_ arguments: [String], environment: [String: String] = [:]) async throws -> (
    output: String, escaped: [String]
  ) {
    let server = try ScriptedServer { _, connection in connection.reply(200, ["Cache-Control: no-store"], text: "real")
    }
    let run = try await Subprocess.run(
      [CommandLine.arguments[0]] + arguments,
      environment: environment.merging(["LISTENING_ORIGIN": server.origin]) { $1 })
    return (run.out + run.err, server.requests.current.map(\.target))
  }

  private func address(_ path: String) -> URL { url((origin ?? "") + path) }

  /// The reply, or the error's message.
  private func ask(_ path: String, _ session: URLSession = URLSession(configuration: .default)) async -> String {
    do { return try await session.data(from: address(path)).0.text } catch { return URLError(wrapping: error).message }
  }

  private func askFromQueue(_ path: String) async throws -> String {
    let result = Promise<String>()
    DispatchQueue.global().async {
      URLSession(configuration: .default).dataTask(with: address(path)) { data, _, error in
        result.fulfil(error.map { URLError(wrapping: $0).message } ?? data?.text ?? "")
      }.resume()
    }
    return try await result.value()
  }

  /// A task that one test starts, and that makes its request during another.
  private struct LateRequest {
    private let go = Promise<Void>()
    private let reply = Promise<String>()

    func start() {
      Task {
        try await go.value()
        reply.fulfil(await ask("/late"))
      }
    }

    func send() async -> String {
      go.fulfil(())
      return (try? await reply.value()) ?? ""
    }
  }

  @Suite(.timeLimit(.minutes(2))) struct XCTestDefaultsTests {
    @Test func onlyWhatHasNoFixturesReachesTheServer() async throws {
      let (output, escaped) = try await launch(["TestKitTests.LaunchedXCTests"])
      #expect(escaped == ["/class-set-up", "/plain", "/opted-out", "/class-tear-down"])
      #expect(output.contains("Executed 5 tests, with 2 failures"), "\(output)")
      #expect(output.contains("test3MissesInTearDown : failed - No fixture answers GET http"), "\(output)")
      #expect(output.contains("test4HasAStubThatNeverApplied : failed"), "\(output)")
    }

    @Test func offlineNothingReachesIt() async throws {
      let (_, escaped) = try await launch(["TestKitTests.LaunchedXCTests"], environment: ["FIXTURES_MODE": "offline"])
      #expect(escaped == [])
    }

    @Test func offlineAHostThatPassesThroughStillDoes() async throws {
      let files = try Scratch(["fixtures.config.json": #"{"passthrough": ["127.0.0.1"]}"#])
      let (_, escaped) = try await launch(
        ["TestKitTests.LaunchedXCTests/test5OptsOut"],
        environment: ["FIXTURES_MODE": "offline", "FIXTURES_PATH": files.path])
      #expect(escaped == ["/class-set-up", "/opted-out", "/class-tear-down"])
      withExtendedLifetime(files) {}
    }
  }

  final class LaunchedXCTests: XCTestCase {
    private static let late = LateRequest()

    override class func setUp() { if origin != nil { _ = try? Data(contentsOf: address("/class-set-up")) } }

    override class func tearDown() { if origin != nil { _ = try? Data(contentsOf: address("/class-tear-down")) } }

    override func setUpWithError() throws { try XCTSkipIf(origin == nil, "run by another test") }

    override func tearDown() async throws {
      guard origin != nil, name.contains("test1") || name.contains("test3") else { return }
      _ = await ask("/tear-down")
    }

    func test1AnswersEverySession() async throws {
      try useFixtures().stub("*", .text("stub"))
      let seen = [await ask("/own"), try await askFromQueue("/queue"), try Data(contentsOf: address("/data")).text]
      XCTAssertEqual(seen, ["stub", "stub", "stub"])
      Self.late.start()
    }

    func test2HasNoFixtures() async throws {
      let seen = [await Self.late.send(), await ask("/plain")]
      XCTAssertEqual(seen[0].contains("outlived its test"), true)
      XCTAssertEqual(seen[1], "real")
    }

    func test3MissesInTearDown() throws { try useFixtures() }

    func test4HasAStubThatNeverApplied() async throws {
      try useFixtures().stub("GET /moon.png", .text("never"))
      _ = await ask("/v1/moon.png")
    }

    func test5OptsOut() async throws {
      try useFixtures(allSessions: false)
      let seen = await ask("/opted-out")
      XCTAssertEqual(seen, "real")
    }
  }

  #if compiler(>=6.1)
    @Suite(.timeLimit(.minutes(2))) struct TraitDefaultsTests {
      private func run(_ suite: String) async throws -> (output: String, escaped: [String]) {
        try await launch(["--testing-library", "swift-testing", "--filter", suite])
      }

      @Test func parallelTestsSeeOnlyTheirOwnRepliesBesideTestsWithNoFixtures() async throws {
        let (output, escaped) = try await run("LaunchedParallel")
        #expect(output.contains("Test run with 2 tests in 1 suite passed"), "\(output.suffix(2000))")
        #expect(escaped == Array(repeating: "/plain", count: 40))
      }

      @Test func aRequestThatCannotBeTracedFailsTheTestsThatAreOpen() async throws {
        let (output, escaped) = try await run("LaunchedUntraced")
        let issues = TextFile.lines(of: output).filter { $0.contains("recorded an issue") }
        #expect(issues.count == 2, "\(output)")
        #expect(output.contains("/queue cannot be traced") && output.contains(".fixtures(exclusive: true)"))
        #expect(!output.contains("/never-sent"))
        #expect(escaped == [])
      }

      @Test func nothingEscapesFromQueuesOrLateTasks() async throws {
        let (output, escaped) = try await run("LaunchedInTurn")
        #expect(output.contains("Test run with 5 tests in 1 suite passed"), "\(output)")
        #expect(escaped == ["/plain", "/opted-out"])
      }
    }

    /// Returns once `count` callers are here, which they can be only if their tests run at the same time.
    private func meet(_ arrivals: Synchronized<Int>, of count: Int) async throws {
      arrivals.withLock { $0 += 1 }
      try #require(await eventually { arrivals.current >= count })
    }

    @Suite(.enabled(if: origin != nil)) struct LaunchedParallel {
      private static let (before, after) = (Synchronized(0), Synchronized(0))

      @Test(.fixtures, arguments: 0..<200) func hasFixtures(number: Int) async throws {
        try FixtureService.current.stub("*", .text("\(number)"))
        try await meet(Self.before, of: 220)
        let seen = [
          await ask("/own"), await ask("/own", URLSession(configuration: .ephemeral)), await ask("/own", .shared),
          try Data(contentsOf: address("/data")).text,
        ]
        #expect(seen == Array(repeating: "\(number)", count: 4))
        try await meet(Self.after, of: 220)
      }

      @Test(arguments: 0..<20) func hasNone(_: Int) async throws {
        try await meet(Self.before, of: 220)
        #expect([await ask("/plain"), await ask("/plain", .shared)] == ["real", "real"])
        try await meet(Self.after, of: 220)
      }
    }

    @Suite(.enabled(if: origin != nil)) struct LaunchedUntraced {
      private static let (before, after) = (Synchronized(0), Synchronized(0))

      @Test(.fixtures(allowsMisses: true), arguments: [true, false]) func swallowsTheError(asks: Bool) async throws {
        try FixtureService.current.stub("*", .text("stub"))
        try await meet(Self.before, of: 2)
        URLSession.shared.dataTask(with: address("/never-sent")).cancel()
        if asks { _ = try await askFromQueue("/queue") }
        try await meet(Self.after, of: 2)
      }
    }

    @Suite(.enabled(if: origin != nil), .serialized) struct LaunchedInTurn {
      private static let late = LateRequest()

      @Test(.fixtures) func theOnlyOpenTestGetsWhatCannotBeTraced() async throws {
        try FixtureService.current.stub("*", .text("stub"))
        #expect(
          try await [askFromQueue("/queue"), Task.detached { await ask("/detached") }.value] == ["stub", "stub"])
        Self.late.start()
      }

      @Test func whatBelongsToNoTestFails() async throws {
        #expect(await Self.late.send().contains("outlived its test"))
        #expect(try await askFromQueue("/stray").contains("outside any test's fixtures"))
        #expect(await ask("/plain") == "real")
      }

      @Test(.fixtures(allSessions: false)) func aTestCanOptOut() async throws {
        try FixtureService.current.stub("*", .text("stub"))
        #expect([await ask("/opted-out"), await ask("/shared", .shared)] == ["real", "stub"])
      }

      @Test(.fixtures) func aSessionKeepsCookiesAsItIsConfiguredTo() async throws {
        let fixtures = try FixtureService.current
        fixtures.stub("*", .status(200))
        fixtures.stub("/in", .status(200, headers: ["Set-Cookie": "id=1"]))
        let (first, second) = (URLSession(configuration: .ephemeral), URLSession(configuration: .ephemeral))
        let refusing = URLSessionConfiguration.default
        refusing.httpShouldSetCookies = false
        for (path, session) in [
          ("/in", first), ("/me", first), ("/me", second), ("/me", .shared), ("/in", .shared),
          ("/me", URLSession(configuration: .default)), ("/me", URLSession(configuration: refusing)),
        ] { _ = await ask(path, session) }
        let sent = fixtures.journal.map { $0.request.value(forHTTPHeaderField: "Cookie") }
        #expect(sent == [nil, "id=1", nil, nil, nil, "id=1", nil])
        #expect(first.configuration.httpCookieStorage?.cookies?.count == 1)
        #expect(HTTPCookieStorage.shared.cookies?.isEmpty != false)
      }

      @Test(.fixtures) func aRequestCountsAsLoadingFromItsResume() async throws {
        let fixtures = try FixtureService.current
        _ = fixtures.hold()
        let task = URLSession(configuration: .default).dataTask(with: address("/held"))
        task.resume()
        #expect(!fixtures.isIdle)
        task.cancel()
        try await fixtures.idle()
      }
    }
  #endif
#endif
