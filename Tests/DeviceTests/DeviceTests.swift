import Foundation
import LocalResourcesServer
import LocalResourcesTesting
import XCTest

/// What an app's tests do first. They start no process, so `.ci/simulator` runs them on iOS too.
final class DeviceTests: XCTestCase {
  private let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)

  override func setUpWithError() throws {
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    try Data("file".utf8).write(to: folder.appendingPathComponent("feed.txt"))
  }

  override func tearDownWithError() throws { try FileManager.default.removeItem(at: folder) }

  private func text(at address: URL?, in session: URLSession) async throws -> String {
    String(decoding: try await session.data(from: XCTUnwrap(address)).0, as: UTF8.self)
  }

  func testEverySessionIsAnsweredThroughARedirect() async throws {
    let fixtures = try useFixtures(folder: folder)
    fixtures.stub("/old", .status(302, headers: ["Location": "/feed"]))
    for session in [.shared, URLSession(configuration: .default), fixtures.session()] {
      let body = try await text(at: URL(string: "http://127.0.0.1:9/old"), in: session)
      XCTAssertEqual(body, "file")
    }
  }

  func testAReplyIsRecordedFromAServerAndReplayed() async throws {
    let origin = try FixtureService(folders: [], mode: .offline)
    origin.stub("/live.json", .json(["count": 1]))
    let server = try FixtureServer(origin)
    let address = server.url.appendingPathComponent("live.json")
    for mode in [FixtureMode.record, .offline] {
      let fixtures = try FixtureService(folder: folder, mode: mode, options: FixtureOptions(ignoresModeVariable: true))
      let body = try await text(at: address, in: fixtures.session())
      XCTAssertEqual(body, #"{"count":1}"#)
      server.stop()
    }
  }
}
