#if canImport(XCTest)
  import Foundation
  import XCTest

  extension XCTestCase {
    /// Makes a service that answers every `URLSession` until this test and its `tearDown()` end. Call it in a test or in `setUp`.
    ///
    /// A miss fails the test at this line, even if the code under test swallows the error.
    /// - Parameters:
    ///   - scenario: A folder in `scenarios/` to search first.
    ///   - folder: By default `FIXTURES_PATH`, else the nearest `Fixtures` above the test's file, else the bundled ones.
    ///   - mode: `FIXTURES_MODE` wins over it.
    ///   - options: The service's other settings.
    ///   - allowsMisses: For a test that is about a miss.
    ///   - allSessions: False answers only `URLSession.shared`.
    ///   - file: Where a failure is shown.
    ///   - line: Where a failure is shown.
    @discardableResult
    public func useFixtures(
      scenario: String? = nil, folder: URL? = nil, mode: FixtureMode = .offline,
      options: FixtureOptions = FixtureOptions(),
      allowsMisses: Bool = false, allSessions: Bool = true, file: StaticString = #filePath, line: UInt = #line
    ) throws -> FixtureService {
      var options = options
      options.scenario = scenario ?? options.scenario
      options.test = XCTestWatcher.shared.identity(of: self)
      let service = try FixtureService.forTest(folder: folder, mode: mode, options: options, sourceFile: "\(file)")
      let (scope, registration) = try service.installForOneTest(allSessions: allSessions)
      nonisolated(unsafe) let test = self
      addTeardownBlock {
        for failure in service.failures(allowingMisses: allowsMisses) { XCTFail(failure, file: file, line: line) }
        // `tearDown()` is still to come, and after it XCTest traps on a failure.
        service.observeProblems { problem in
          guard problem.failsTest(allowingMisses: allowsMisses), test.testRun?.stopDate == nil else { return }
          XCTFail(problem.message, file: file, line: line)
        }
      }
      XCTestWatcher.shared.add(scope) { passed in
        service.observeProblems(nil)
        let done = DispatchSemaphore(value: 0)
        Background.run {
          await service.awaitLastRequests()
          done.signal()
        }
        done.wait()
        registration.remove()
        try service.endTest(passed: passed && service.failures(allowingMisses: allowsMisses).isEmpty)
      }
      return service
    }
  }
#endif
