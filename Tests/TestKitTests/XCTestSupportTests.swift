import LocalResourcesTesting
import TestSupport
import XCTest

final class FeedTests: XCTestCase {
  func testLoadsTheFeed() async throws {
    let fixtures = try useFixtures(scenario: "flaky")
    let (_, response) = try await URLSession.shared.data(from: URL(string: "https://api.example.com/feed")!)
    XCTAssertEqual((response as? HTTPURLResponse)?.statusCode, 503)
    fixtures.expect("GET /feed")
  }
}

/// XCTest runs these one at a time, so they can change what answers `URLSession.shared`.
final class SharedSessionTests: XCTestCase {
  func testInstallCanBeUndoneInAnyOrder() async throws {
    let server = try ScriptedServer { _, connection in connection.reply(200, ["Cache-Control: no-store"], text: "real")
    }
    let ask = { try await URLSession.shared.data(from: url(server.origin)).0.text }
    var seen = [try await ask()]
    let registrations = try ["first", "second", "third"].map { text in
      let fixtures = try FixtureService(folders: [], mode: .offline)
      fixtures.stub("*", .text(text))
      return fixtures.install()
    }
    for index in [1, 2, 0] {
      seen.append(try await ask())
      registrations[index].remove()
    }
    seen.append(try await ask())
    XCTAssertEqual(seen, ["real", "third", "third", "first", "real"])
  }

  func testRegisterClassWorksLateAndCanBeUndone() async throws {
    let server = try ScriptedServer { _, connection in connection.reply(200, ["Cache-Control: no-store"], text: "real")
    }
    let ask = { try await URLSession.shared.data(from: url(server.origin + "/moon.png")).0 }
    var seen = [try await ask()]
    URLProtocol.registerClass(LocalFileURLProtocol.self)
    seen.append(try await ask())
    URLProtocol.unregisterClass(LocalFileURLProtocol.self)
    seen.append(try await ask())
    XCTAssertEqual(
      seen,
      [
        Data("real".utf8), try Data(contentsOf: Project.root.appendingPathComponent("Fixtures/moon.png")),
        Data("real".utf8),
      ])
  }

  #if os(Linux)
    /// Run only by the test below, which checks how it fails.
    func testSwallowsAMiss() async throws {
      guard ProcessInfo.processInfo.environment["SWALLOW_A_MISS"] != nil else { throw XCTSkip("run by another test") }
      try useFixtures()
      _ = try? await URLSession.shared.data(from: url("https://api.example.invalid/absent"))
    }

    func testASwallowedMissFailsTheTestAtItsOwnLine() async throws {
      let name = "TestKitTests.SharedSessionTests/testSwallowsAMiss"
      let run = try await Subprocess.run([CommandLine.arguments[0], name], environment: ["SWALLOW_A_MISS": "1"])
      let line = try XCTUnwrap(
        TextFile.lines(of: String(contentsOfFile: #filePath, encoding: .utf8)).firstIndex {
          $0.trimmed == "try useFixtures()"
        })
      XCTAssertEqual(run.status, 1)
      XCTAssertTrue(run.out.contains("\(#filePath):\(line + 1): error"), run.out)
      XCTAssertTrue(run.out.contains("No fixture answers GET https://api.example.invalid/absent"), run.out)
    }
  #endif
}
