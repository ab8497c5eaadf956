import Foundation
import LocalResourcesNetwork

/// The service that a request goes to.
struct ServiceRoute: Sendable {
  let service: PipelineClient
  let isolation: Isolation
  #if canImport(FoundationNetworking)
    var internals: Internals = .shared
  #endif

  init(_ service: PipelineClient, isolation: Isolation = .none) {
    self.service = service
    self.isolation = isolation
  }

  func unlessPassingThrough(_ request: URLRequest) -> ServiceRoute? {
    service.rules.passesThrough(request) ? nil : self
  }
}

/// What was decided for one request. From then on, its service counts as loading.
final class Ticket: Sendable {
  let decision: Result<(route: ServiceRoute, runner: RequestRunner), Refusal>
  var runner: RequestRunner? { try? decision.get().runner }

  /// Nil if `choose` leaves the request to Foundation.
  init?(for request: URLRequest, choose: (URLRequest) throws -> ServiceRoute?) {
    do {
      guard let url = request.url, let route = try choose(request) else { return nil }
      let runner = RequestRunner(method: request.httpMethod ?? "GET", url: url, running: route.service.running)
      decision = .success((route, runner))
    } catch {
      decision = .failure(error as? Refusal ?? Refusal(error))
    }
  }

  deinit { runner?.end() }
}

/// The service behind `registerClass`, made on first use.
enum DefaultService {
  static let isRegistered: Synchronized<Bool> = .init(false)
  private static let state: Synchronized<PipelineClient?> = .init(nil)

  static func answers(_ session: Routing.Session) -> Bool {
    switch session {
    case .listingTheProtocol: true
    case .shared: isRegistered.current
    case .other: isRegistered.current && AllSessions.isOnEverywhere
    }
  }

  static func route() throws -> ServiceRoute {
    try state.withLock { state in
      let service = try state ?? make()
      state = service
      return ServiceRoute(service)
    }
  }

  private static func make() throws -> PipelineClient {
    let options = FixtureOptions()
    let mode = try FixtureMode.online.overridden(by: options)
    let roots = try RootDiscovery.defaultRoots(environment: options.environment, isRecording: mode.isRecording)
    let pipeline = try Pipeline(roots: roots, mode: mode, options: options)
    pipeline.journal.shutDown()
    return PipelineClient(pipeline)
  }
}

extension KeyRules {
  func passesThrough(_ request: URLRequest) -> Bool {
    hasPassthrough && request.url.flatMap(Origin.init).map(isPassthrough) == true
  }
}
