import Foundation
import LocalResourcesTesting
import TestSupport
import Testing
import XCTest

/// The test helpers name each test's folder. Its file answers with that name.
private let folder: URL = {
  let scratch = FileManager.default.temporaryDirectory.appendingPathComponent(
    "per-test-\(ProcessInfo.processInfo.processIdentifier)")
  let names = [
    "PerTestXCTests.testFindsItsOwnFolder", "PerTestRecordingTests.findsItsOwnFolder",
    "PerTestRecordingTests.casesStayApart(1, a)", "PerTestRecordingTests.casesStayApart(2, b)",
  ]
  for name in names {
    let host = scratch.appendingPathComponent("~tests/\(FixturePath.folderName(forTest: name))/example.com")
    try? FileManager.default.createDirectory(at: host, withIntermediateDirectories: true)
    try? Data(name.utf8).write(to: host.appendingPathComponent("who.txt"))
  }
  atexit { try? FileManager.default.removeItem(at: folder) }
  return scratch
}()

private func who() async throws -> String {
  try await URLSession.shared.data(from: url("https://example.com/who.txt")).0.text
}

final class PerTestXCTests: XCTestCase {
  func testFindsItsOwnFolder() async throws {
    try useFixtures(folder: folder, options: FixtureOptions(ignoresModeVariable: true))
    let name = try await who()
    XCTAssertEqual(name, "PerTestXCTests.testFindsItsOwnFolder")
  }
}

#if compiler(>=6.1)
  @Suite(.fixtures(folder: folder, options: FixtureOptions(ignoresModeVariable: true))) struct PerTestRecordingTests {
    @Test func findsItsOwnFolder() async throws {
      #expect(try await who() == "PerTestRecordingTests.findsItsOwnFolder")
    }

    @Test(arguments: zip([1, 2], ["a", "b"])) func casesStayApart(number: Int, letter: String) async throws {
      #expect(try await who() == "PerTestRecordingTests.casesStayApart(\(number), \(letter))")
    }
  }
#endif
