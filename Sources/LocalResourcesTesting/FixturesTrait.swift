// Traits can wrap a test from Swift 6.1.
#if canImport(Testing) && compiler(>=6.1)
  import Foundation
  import Testing

  /// Gives each test a `FixtureService` of its own, which answers every `URLSession`.
  ///
  /// ```swift
  /// @Test(.fixtures) func loadsTheFeed() async throws { … }
  /// ```
  ///
  /// A miss fails the test, even if the code under test swallows the error. Where a suite and its test both have the
  /// trait, the test's wins.
  public struct FixturesTrait: TestTrait, SuiteTrait, TestScoping {
    fileprivate var folder: URL?
    fileprivate var mode: FixtureMode = .offline
    fileprivate var options: FixtureOptions = .init()
    fileprivate var exclusive: Bool?
    fileprivate var allowsMisses: Bool = false
    fileprivate var allSessions: Bool?

    /// A suite passes the trait on to each of its tests.
    public var isRecursive: Bool { true }

    /// Called by Swift Testing.
    public func provideScope(
      for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void
    ) async throws {
      guard testCase != nil, !Self.isProviding else { return try await function() }
      // A suite's traits come first, so the last is the closest to the test.
      var closest = test.traits.compactMap { $0 as? FixturesTrait }.last ?? self
      closest.options.test = TestIdentity(test, testCase)
      try await Self.$isProviding.withValue(true) {
        try await closest.run(function, at: test.sourceLocation, limit: test.timeLimit)
      }
    }

    @TaskLocal private static var isProviding: Bool = false

    func run(_ function: @Sendable () async throws -> Void, at location: SourceLocation, limit: Duration?) async throws
    {
      let service: FixtureService = try .forTest(
        folder: folder, mode: mode, options: options, sourceFile: location.sourcePath)
      Requesters.startWatching()
      let hasFailed = Synchronized(false)
      let (start, wait): (ContinuousClock.Instant, Synchronized<Duration?>) = (.now, .init(nil))
      func report() {
        let waited = wait.current ?? start.duration(to: .now)
        if Task.isCancelled, let limit, start.duration(to: .now) > limit * 0.95, waited > limit / 20 {
          Issue.record(Comment(rawValue: Self.explanation(ofWaiting: waited)), sourceLocation: location)
        }
        for failure in service.failures(allowingMisses: allowsMisses) {
          hasFailed.withLock { $0 = true }
          Issue.record(Comment(rawValue: failure), sourceLocation: location)
        }
      }
      do {
        try await service.useForOneTest(exclusive: exclusive, allSessions: allSessions) {
          wait.withLock { $0 = start.duration(to: .now) }
          if service.mode.isRecording {
            try await Self.watching(function) { hasFailed.withLock { $0 = true } }
          } else {
            try await function()
          }
          await service.awaitLastRequests()
        }
      } catch {
        report()
        do { try service.endTest(passed: false) } catch { Issue.record(error, sourceLocation: location) }
        throw error
      }
      report()
      try service.endTest(passed: !hasFailed.current && !Task.isCancelled)
    }

    private static func explanation(ofWaiting time: Duration) -> String {
      "This test waited \(time.components.seconds) s for its turn among exclusive tests, and that counts towards its time "
        + "limit. Put those tests in a suite with the trait .serialized."
    }

    /// A matcher that accepts no issue sees each one, and leaves it standing.
    private static func watching(
      _ function: @Sendable () async throws -> Void, onFailure: @escaping @Sendable () -> Void
    ) async throws {
      var thrown: (any Error)?
      await withKnownIssue(isIntermittent: true) {
        do { try await function() } catch { thrown = error }
      } matching: { issue in
        #if compiler(>=6.3)
          if issue.isFailure { onFailure() }
        #else
          onFailure()
        #endif
        return false
      }
      if let thrown { throw thrown }
    }
  }

  extension Trait where Self == FixturesTrait {
    /// Answers the test's requests from the nearest `Fixtures` folder, offline.
    public static var fixtures: FixturesTrait { FixturesTrait() }

    /// Answers the test's requests from fixtures.
    /// - Parameters:
    ///   - scenario: A folder in `scenarios/` to search first.
    ///   - folder: By default `FIXTURES_PATH`, else the nearest `Fixtures` above the test's file, else the bundled ones.
    ///   - mode: `FIXTURES_MODE` wins over it.
    ///   - options: The service's other settings.
    ///   - exclusive: Whether the test takes turns with others, for code that starts requests on a dispatch queue.
    ///   - allowsMisses: For a test that is about a miss.
    ///   - allSessions: False answers only `URLSession.shared`. True makes the test take turns, as `exclusive` does.
    public static func fixtures(
      scenario: String? = nil, folder: URL? = nil, mode: FixtureMode = .offline,
      options: FixtureOptions = FixtureOptions(),
      exclusive: Bool? = nil, allowsMisses: Bool = false, allSessions: Bool? = nil
    ) -> FixturesTrait {
      var options = options
      options.scenario = scenario ?? options.scenario
      return FixturesTrait(
        folder: folder, mode: mode, options: options, exclusive: exclusive, allowsMisses: allowsMisses,
        allSessions: allSessions)
    }
  }

  extension SourceLocation {
    fileprivate var sourcePath: String {
      #if compiler(>=6.3)
        filePath
      #else
        _filePath
      #endif
    }
  }
#endif
