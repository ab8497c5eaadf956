#if canImport(XCTest)
  import Foundation
  import XCTest

  extension XCTestCase {
    /// Makes a service that answers `URLSession.shared` until this test ends. Call it in a test or in `setUp`.
    ///
    /// A miss fails the test at this line, even if the code under test swallows the error.
    /// - Parameters:
    ///   - scenario: A folder in `scenarios/` to search first.
    ///   - folder: By default `FIXTURES_PATH`, else the nearest `Fixtures` above the test's file, else the bundled ones.
    ///   - mode: `FIXTURES_MODE` wins over it.
    ///   - options: The service's other settings.
    ///   - allowsMisses: For a test that is about a miss.
    ///   - allSessions: Whether to answer every `URLSession` in the process, and not only the shared one.
    ///   - file: Where a failure is shown.
    ///   - line: Where a failure is shown.
    @discardableResult
    public func useFixtures(
      scenario: String? = nil, folder: URL? = nil, mode: FixtureMode = .offline,
      options: FixtureOptions = FixtureOptions(),
      allowsMisses: Bool = false, allSessions: Bool = false, file: StaticString = #filePath, line: UInt = #line
    ) throws -> FixtureService {
      var options: FixtureOptions = options
      options.scenario = scenario ?? options.scenario
      options.testName = { [name] in TestName.of(xcTest: name) }
      let service: FixtureService = try .forTest(folder: folder, mode: mode, options: options, sourceFile: "\(file)")
      // XCTest runs one test at a time in a process, so there is no other test to tell this one from.
      let registration: Registration = try service.installForOneTest(allSessions: allSessions)
      addTeardownBlock {
        registration.remove()
        for failure in service.failures(allowingMisses: allowsMisses) { XCTFail(failure, file: file, line: line) }
      }
      return service
    }
  }
#endif
