import Foundation
import LocalResourcesNetwork

/// Who has started a request that comes from no scope's task, as far as the test framework can tell.
package enum Requester {
  case unknown
  case testWithoutFixtures
  case endedTest(Scope)
}

/// Chooses the service for a request whose session has none attached: that of its task's scope, else of the only open
/// scope, else the latest that was installed, else the one behind `registerClass`.
package enum Routing {
  /// How a session has come to ask.
  enum Session {
    case listingTheProtocol, shared, other
  }

  /// The scopes that a request could belong to when it is resumed. Apple's URLSession asks its protocols only later.
  final class Stamp: Sendable {
    fileprivate let candidates: [Scope] = Routing.candidates(for: .unknown)

    func applying<Value>(_ work: () throws -> Value) rethrows -> Value {
      try Routing.$stamp.withValue(self, operation: work)
    }
  }

  @TaskLocal static var scope: Scope?
  @TaskLocal private static var stamp: Stamp?

  /// The test helpers set this. It is called on the task that resumes the request.
  package static let requester: Synchronized<@Sendable () throws -> Requester> = .init { .unknown }

  /// Once a trait has caught every session, a request of no test fails, unless these folders pass it through.
  static let foldersOfLatestTrait: Synchronized<[FixtureRoot]?> = .init(nil)

  private static let scopes: Synchronized<ScopeTable> = .init(ScopeTable())
  private static let installed: Synchronized<[Scope]> = .init([])

  /// Nil leaves the request to Foundation, and an error fails it.
  static func route(for request: URLRequest, from session: Session) throws -> ServiceRoute? {
    let requester = try scope == nil ? requester.current() : .unknown
    let candidates = stamp?.candidates ?? candidates(for: requester)
    let isStray = if case .unknown = requester { candidates.isEmpty } else { false }
    let refusesStray = AllSessions.isOffline || (isStray && foldersOfLatestTrait.current != nil)
    // A plain scope does not open a way out of an installed service that catches every session.
    let catchesAll = candidates.contains { $0.catchesAll } || installed.current.contains { $0.catchesAll }
    if catchesAll || refusesStray || AllSessions.isOnEverywhere {
      if AllSessions.isExempt(request) { return nil }
    } else if session == .other {
      return nil
    }
    if !candidates.isEmpty { return try route(for: request, among: candidates) }
    if DefaultService.answers(session) { return try DefaultService.route().unlessPassingThrough(request) }
    if refusesStray { try refuseUnlessPassingThrough(request) }
    return nil
  }

  static func install(_ scope: Scope) -> Registration {
    SharedSession.enable()
    let cookies = scope.isolation == .none ? nil : SharedSession.preserveCookies()
    installed.withLock { $0.append(scope) }
    return Registration {
      scope.end()
      installed.withLock { $0.removeAll { $0 === scope } }
      cookies?.remove()
    }
  }

  static func open<Value>(_ new: Scope, isolation: isolated (any Actor)?, _ body: () async throws -> Value)
    async throws -> Value
  {
    let turn = Promise<Void>()
    SharedSession.enable()
    defer {
      new.end()
      for next in scopes.withLock({ $0.remove(new) }) { next.fulfil(()) }
    }
    for next in scopes.withLock({ $0.add(new, turn: turn) }) { next.fulfil(()) }
    do { try await turn.value() } catch { throw CancellationError() }
    let cookies = new.isExclusive ? SharedSession.preserveCookies() : nil
    defer { cookies?.remove() }
    return try await $scope.withValue(new, operation: body, isolation: isolation)
  }

  private static func candidates(for requester: Requester) -> [Scope] {
    if let scope { return [scope.nearestOpen ?? scope] }
    switch requester {
    case .endedTest(let scope): return [scope]
    case .testWithoutFixtures: break
    case .unknown:
      let open = scopes.withLock { $0.candidates }
      if !open.isEmpty { return open }
    }
    return installed.current.suffix(1)
  }

  private static func route(for request: URLRequest, among candidates: [Scope]) throws -> ServiceRoute? {
    if candidates.allSatisfy({ $0.service.rules.passesThrough(request) }) { return nil }
    let first = candidates[0]
    guard candidates.count == 1 else {
      throw Refusal(
        request, secrets: first.service.secrets, failing: candidates.map(\.service),
        """
        cannot be traced to one of the \(candidates.count) tests that are running, because it was started on a \
        dispatch queue or in a detached task. Write .fixtures(exclusive: true) on the tests that make such \
        requests, or inject fixtures.session().
        """)
    }
    guard first.hasEnded else { return ServiceRoute(first.service, isolation: first.isolation) }
    throw Refusal(
      request, secrets: first.service.secrets,
      "comes from a task that has outlived its test. Let that test wait for the task, or for fixtures.idle().")
  }

  private static func refuseUnlessPassingThrough(_ request: URLRequest) throws {
    let folders =
      try foldersOfLatestTrait.current ?? RootDiscovery.foundRoots(environment: .process, isRecording: false)
    let rules = try FixtureStore(roots: folders).rules
    guard !rules.passesThrough(request) else { return }
    throw Refusal(
      request, secrets: rules.secrets,
      """
      was made outside any test's fixtures. Give its test the .fixtures trait or useFixtures(), or let the test that \
      started it wait for fixtures.idle(). If the server is the test's own, list its host under "passthrough" in \
      \(FixturePath.configuration).
      """)
  }
}

/// Why a request is neither answered nor sent.
struct Refusal: Error {
  let error: URLError
  /// The services whose tests are to fail, if the request is ever started.
  let services: [PipelineClient]

  init(_ error: any Error) {
    self.error = URLError(wrapping: error)
    services = []
  }

  init(_ request: URLRequest, secrets: Secrets, failing services: [PipelineClient] = [], _ reason: String) {
    let shown = Wording.printable("\(request.httpMethod ?? "GET") \(request.url.map(secrets.redact) ?? "")")
    error = URLError(.resourceUnavailable, "\(shown) \(reason)", problem: .stray)
    self.services = services
  }

  func report() {
    // Apps often swallow the error of an image that does not load.
    Wording.writeToStandardError(error.message)
    for service in services { service.pipeline.journal.noteIfProblem(error) }
  }
}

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
