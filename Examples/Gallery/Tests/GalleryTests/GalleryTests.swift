import Foundation
import GalleryKit
import LocalResourcesServer
import LocalResourcesTesting
import Testing

@Suite(.fixtures) struct GalleryTests {
  let fixtures: FixtureService
  let store: Store

  init() throws {
    fixtures = try FixtureService.current
    store = Store(dependencies: Dependencies(session: fixtures.session()))
  }

  @Test func loading() async throws {
    let gate = fixtures.hold("GET /feed")
    store.dispatch(LoadNextPage())
    try await gate.waitForRequests()
    try await expectScreen("loading")
    gate.open()
    try await expectScreenOnceIdle("loaded")
  }

  @Test func halfStreamed() async throws {
    fixtures.stub("POST /describe", .events(["Three", "photos", "of", "the", "sky."]))
    let gate = fixtures.hold("POST /describe", afterEvents: 2)
    store.dispatch(Describe())
    try await gate.waitForRequests()
    try await expectScreenOnceIdle("half-described")
    gate.open()
    try await expectScreenOnceIdle("described")
  }

  @Test func loaded() async throws {
    try await store.dispatch(LoadNextPage()).value
    try await expectScreenOnceIdle("loaded")
    fixtures.expect("*.png", count: 3)
  }

  @Test func secondPage() async throws {
    for _ in 1...3 { try await store.dispatch(LoadNextPage()).value }
    try await expectScreenOnceIdle("page-2")
    fixtures.expect("GET /feed", count: 2)
    fixtures.expect(inOrder: ["/feed", "/feed?page=2", "waves.jpg"])
  }

  @Test(.fixtures(scenario: "flaky")) func serverErrorThenRetry() async throws {
    try await store.dispatch(LoadNextPage()).value
    try await expectScreenOnceIdle("server-error")
    try await store.dispatch(LoadNextPage()).value
    try await expectScreenOnceIdle("retried")
  }

  @Test func offline() async throws {
    try await store.dispatch(LoadNextPage()).value
    fixtures.goOffline()
    try await store.dispatch(LoadNextPage()).value
    try await expectScreenOnceIdle("offline")
  }

  static let newYear = FixtureOptions(now: Date(timeIntervalSince1970: 1_893_456_000))

  @Test(.fixtures(options: newYear)) func aPhoto() async throws {
    try await store.dispatch(OpenPhoto(id: 42)).value
    try await expectScreen("photo")
  }

  @Test(.fixtures(scenario: "liked", options: newYear)) func aPhotoThatIsLiked() async throws {
    try await store.dispatch(OpenPhoto(id: 7)).value
    try await expectScreen("photo-liked")
  }

  @Test func aStoreWithASessionOfItsOwn() async throws {
    let store = Store(dependencies: Dependencies(session: URLSession(configuration: .default)))
    store.dispatch(LoadNextPage())
    try await fixtures.idle(after: "GET /feed", "*.png", quiet: .milliseconds(200))
    #expect(try await GalleryViewModel(state: store.state).text == snapshot("loaded"))
  }

  @Test(.fixtures(scenario: "flaky")) func theAppAsAProcess() async throws {
    let server = try FixtureServer(fixtures)
    let app = try LaunchedApp(environment: server.environment)
    defer { server.stop() }
    let gate = fixtures.hold("GET /feed")
    app.tap()
    try await gate.waitForRequests()
    #expect(try await app.shows(snapshot("loading")))
    gate.open()
    #expect(try await app.shows(snapshot("server-error")))
    app.tap()
    #expect(try await app.shows(snapshot("retried")))
    fixtures.expect("GET /feed", count: 2)
  }

  private func snapshot(_ name: String) throws -> String {
    try String(
      contentsOf: URL(fileURLWithPath: #filePath).deletingLastPathComponent().appendingPathComponent(
        "Snapshots/\(name).txt"), encoding: .utf8)
  }

  private func expectScreenOnceIdle(_ name: String, at location: SourceLocation = #_sourceLocation) async throws {
    try await fixtures.idle(quiet: .milliseconds(200))
    try await expectScreen(name, at: location)
  }

  /// Set UPDATE_SNAPSHOTS=1 to accept what is drawn now.
  private func expectScreen(_ name: String, at location: SourceLocation = #_sourceLocation) async throws {
    let file = URL(fileURLWithPath: #filePath).deletingLastPathComponent().appendingPathComponent(
      "Snapshots/\(name).txt")
    let screen = GalleryViewModel(state: await store.state).text
    if ProcessInfo.processInfo.environment["UPDATE_SNAPSHOTS"] != nil {
      try screen.write(to: file, atomically: true, encoding: .utf8)
    }
    let snapshot = try String(contentsOf: file, encoding: .utf8)
    #expect(screen == snapshot, sourceLocation: location)
  }
}
