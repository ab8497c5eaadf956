import Foundation
import LocalResourcesServer
import TestSupport
import XCTest

@testable import LocalResources

/// XCTest runs these one at a time. Beside other tests they would catch those tests' requests.
final class EverySessionTests: XCTestCase {
  private static func ask(_ address: String, with configuration: URLSessionConfiguration = .default) async -> String {
    let session = URLSession(configuration: configuration)
    defer { session.finishTasksAndInvalidate() }
    do { return try await session.data(from: url(address)).0.text } catch { return URLError(wrapping: error).message }
  }

  private func origin() throws -> ScriptedServer {
    try ScriptedServer { _, connection in connection.reply(200, ["Cache-Control: no-store"], text: "real") }
  }

  private func service(saying text: String) throws -> FixtureService {
    let fixtures = try FixtureService(
      folders: [], mode: .offline, options: FixtureOptions(rules: MatchingRules(passthrough: ["localhost"])))
    fixtures.stub("*", .text(text))
    return fixtures
  }

  private func runTheTable() async throws {
    let site = try await Site.shared.value
    for way in Way.all {
      let configuration = URLSessionConfiguration.ephemeral
      configuration.urlCache = nil
      let seen = await way.run(site, configuration)
      XCTAssertEqual(seen, way.expected, way.testDescription)
    }
  }

  /// Runs one of these tests in a process of its own.
  private func launch(_ test: String, environment: [String: String]) async throws -> Subprocess.Output {
    #if os(Linux)
      let end = try await Subprocess(
        [CommandLine.arguments[0], "LocalResourcesTests.EverySessionTests/" + test],
        environment: environment.merging(["IS_LAUNCHED": "1"]) { $1 }
      ).wait()
      XCTAssertTrue(end.status == 0 && end.out.contains("\(test)' passed"), end.out + end.err)
      return end
    #else
      throw XCTSkip("Only on Linux is the test bundle a program.")
    #endif
  }

  private var isLaunched: Bool { ProcessInfo.processInfo.environment["IS_LAUNCHED"] != nil }

  func testTheTableHoldsForASessionThatNothingWasAttachedTo() async throws {
    let fixtures = try FixtureService(folders: [], options: FixtureOptions(ignoresModeVariable: true))
    let registration = fixtures.install(allSessions: true)
    defer { registration.remove() }
    try await runTheTable()
    XCTAssertGreaterThanOrEqual(fixtures.journal.count, Way.all.count / 2)
  }

  func testTheTableHoldsFromASecondProcess() async throws {
    if isLaunched {
      XCTAssertNotNil(try FixtureService.connectToTest())
      return try await runTheTable()
    }
    XCTAssertNil(try FixtureService.connectToTest())
    let fixtures = try FixtureService(folders: [], options: FixtureOptions(ignoresModeVariable: true))
    let server = try FixtureServer(fixtures)
    defer { server.stop() }
    _ = try await launch("testTheTableHoldsFromASecondProcess", environment: server.environment)
    XCTAssertGreaterThanOrEqual(fixtures.journal.count, Way.all.count / 2)
  }

  func testAPreviewAnswersEverySession() async throws {
    guard isLaunched else {
      let files = try Scratch(["scenarios/liked/a.txt": "liked"])
      _ = try await launch("testAPreviewAnswersEverySession", environment: ["FIXTURES_PATH": files.path])
      return withExtendedLifetime(files) {}
    }
    let real = try origin()
    FixtureService.preview(scenario: "liked")
    let (text, picture) = (await Self.ask(real.origin + "/a.txt"), await Self.ask(real.origin + "/a.jpg"))
    XCTAssertEqual(text, "liked")
    XCTAssertTrue(picture.contains("PNG"))
  }

  func testManyTestsWithTheirOwnSessionsSeeOnlyTheirOwnReplies() async throws {
    let real = try origin()
    let services = try (0..<200).map { try service(saying: "\($0)") }
    try await withThrowingTaskGroup(of: Void.self) { group in
      for (number, fixtures) in services.enumerated() {
        group.addTask {
          let seen = try await fixtures.use(exclusive: !Platform.showsCallersTask, allSessions: true) {
            [await Self.ask(real.origin), await Self.ask(real.origin, with: .ephemeral)]
          }
          XCTAssertEqual(seen, ["\(number)", "\(number)"])
        }
      }
      try await group.waitForAll()
    }
    XCTAssertEqual(real.requests.current.count, 0)
  }

  func testWhatIsCaughtAndWhatIsLeftAlone() async throws {
    let (real, fixtures, other) = (try origin(), try service(saying: "caught"), try service(saying: "other"))
    let (early, attached, server) = (URLSession(configuration: .default), other.session(), try FixtureServer(other))
    let unpinned = real.origin.replacingOccurrences(of: "127.0.0.1", with: "localhost")
    let through = try FixtureService(
      folders: [], mode: .offline, options: FixtureOptions(rules: MatchingRules(passthrough: ["127.0.0.1"])))
    var seen = [try await fixtures.use { await Self.ask(real.origin) }]
    seen += try await fixtures.use(allSessions: true) {
      [
        await Self.ask(real.origin), try await early.data(from: url(real.origin)).0.text,
        try await attached.data(from: url(real.origin)).0.text,
        await Self.ask(server.url.absoluteString + "/a.txt"), await Self.ask(unpinned),
        try await through.data(from: url(real.origin)).0.text,
      ]
    }
    seen.append(await Self.ask(real.origin))
    XCTAssertEqual(seen, ["real", "caught", "caught", "other", "other", "real", "real", "real"])
  }

  func testAPlainScopeInsideOpensNoWayOut() async throws {
    let (real, outer, inner) = (try origin(), try service(saying: "outer"), try service(saying: "inner"))
    var seen = [try await outer.use(allSessions: true) { try await inner.use { await Self.ask(real.origin) } }]
    let registration = outer.install(allSessions: true)
    defer { registration.remove() }
    seen.append(try await inner.use { await Self.ask(real.origin) })
    XCTAssertEqual(seen, ["inner", "inner"])
  }

  func testOfflineARequestOfNoTestFailsAndSoDoesALateOne() async throws {
    guard isLaunched else {
      let end = try await launch(
        "testOfflineARequestOfNoTestFailsAndSoDoesALateOne", environment: ["FIXTURES_MODE": "offline"])
      return XCTAssertTrue(end.err.contains("/late comes from a task that has outlived its test"), end.err)
    }
    let (real, go) = (try origin(), Promise<Void>())
    let beforeAnyService = await Self.ask(real.origin)
    let (first, second) = (try service(saying: "first"), try service(saying: "second"))
    let late = try await first.use {
      Task {
        try await go.value()
        return await Self.ask(real.origin + "/late")
      }
    }
    for stray in [beforeAnyService, await Self.ask(real.origin)] {
      XCTAssertTrue(stray.contains("outside any test's fixtures"), stray)
    }
    let seen = try await second.use {
      go.fulfil(())
      return [try await late.value, await Self.ask(real.origin)]
    }
    XCTAssertTrue(seen[0].contains("outlived its test"), seen[0])
    XCTAssertEqual(seen[1], "second")
    XCTAssertEqual([first.journal.count, second.journal.count, real.requests.current.count], [0, 1, 0])
  }

  func testTheVariableGivesEverySessionToRegisterClass() async throws {
    guard isLaunched else {
      let files = try Scratch(["a.txt": "file"])
      let variables = ["FIXTURES_ALL_SESSIONS": "1", "FIXTURES_PATH": files.path]
      _ = try await launch("testTheVariableGivesEverySessionToRegisterClass", environment: variables)
      return withExtendedLifetime(files) {}
    }
    let real = try origin()
    var seen = [await Self.ask(real.origin + "/a.txt")]
    URLProtocol.registerClass(LocalFileURLProtocol.self)
    seen.append(await Self.ask(real.origin + "/a.txt"))
    XCTAssertEqual(seen, ["real", "file"])
  }

  #if os(Linux)
    func testAHookThatCannotBeSetIsAnErrorThatNamesTheWayRound() {
      XCTAssertFalse(NativeHTTP.yield(to: LocalFileURLProtocol.self, className: "Renamed"))
      XCTAssertTrue("\(AllSessions.failure(because: "Renamed"))".contains("allSessions: false"))
    }
  #endif
}
