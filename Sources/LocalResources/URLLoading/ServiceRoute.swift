import Foundation

/// The service that a request goes to, and what is known of the session that it comes from.
struct ServiceRoute: Sendable {
  let service: PipelineClient
  var isolation: Isolation = .none
  /// Whether it is for every session, and not only the shared one.
  var catchesAll: Bool = false
  /// Whether the scope that the request was started in has ended.
  var isLate: Bool = false
  /// For Apple's platforms, where a protocol cannot ask its session for it.
  var configuration: URLSessionConfiguration?
  #if canImport(FoundationNetworking)
    var internals: Internals = .shared
  #endif

  init(_ service: PipelineClient, isolation: Isolation = .none, catchesAll: Bool = false) {
    self.service = service
    self.catchesAll = catchesAll || AllSessions.isOnEverywhere
    self.isolation = isolation
  }
}

/// The service behind `registerClass`, made on first use.
enum DefaultService {
  static let isRegistered: Synchronized<Bool> = .init(false)
  private static let state: Synchronized<PipelineClient?> = .init(nil)

  static func route() throws -> ServiceRoute {
    try state.withLock { state in
      let service: PipelineClient = try state ?? make()
      state = service
      return ServiceRoute(service)
    }
  }

  private static func make() throws -> PipelineClient {
    let options = FixtureOptions()
    let mode: FixtureMode = try FixtureMode.online.overridden(by: options)
    let roots: [FixtureRoot] = try RootDiscovery.defaultRoots(
      environment: options.environment, isRecording: mode.isRecording)
    let pipeline = try Pipeline(roots: roots, mode: mode, options: options)
    pipeline.journal.shutDown()
    return PipelineClient(pipeline)
  }
}
