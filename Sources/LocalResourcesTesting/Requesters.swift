#if canImport(Testing)
  import Testing
#endif

/// Tells the library which test a request comes from, where that test has no open scope.
enum Requesters {
  static func startWatching() { Routing.requester.withLock { $0 = { try current() } } }

  private static func current() throws -> Requester {
    #if canImport(XCTest)
      if let scope = XCTestWatcher.endedScope { return .endedTest(scope) }
    #endif
    #if canImport(Testing)
      guard let test = Test.current else { return .unknown }
      #if compiler(>=6.1)
        if !test.isSuite && test.traits.contains(where: { $0 is FixturesTrait }) {
          throw FixtureError(
            "A trait of \(test.name) made a request before or after its fixtures. List .fixtures before that trait.")
        }
      #endif
      return .testWithoutFixtures
    #else
      return .unknown
    #endif
  }
}

#if os(Linux)
  /// Called before the first test, which may have no fixtures, and must still obey `FIXTURES_MODE=offline`.
  @_cdecl("local_resources_tests_launched")
  package func testsLaunched() {
    #if canImport(XCTest)
      _ = XCTestWatcher.shared
    #endif
    Requesters.startWatching()
    AllSessions.enableOrComplain(if: AllSessions.isOnEverywhere)
  }
#endif
