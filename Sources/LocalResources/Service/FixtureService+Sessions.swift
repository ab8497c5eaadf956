import Foundation
import LocalResourcesNetwork

extension FixtureService {
  /// A new session that this service answers, with its own cookies and no cache.
  ///
  /// Injecting it into the code under test always works, on any platform and from any thread.
  public func session(delegate: (any URLSessionDelegate)? = nil, delegateQueue: OperationQueue? = nil) -> URLSession {
    let configuration: URLSessionConfiguration = .ephemeral
    configuration.urlCache = nil
    attach(to: configuration)
    let session = URLSession(configuration: configuration, delegate: delegate, delegateQueue: delegateQueue)
    Bindings.handOver(to: session)
    return session
  }

  /// Makes this service answer the sessions that are made from `configuration` afterwards, in place of any other.
  ///
  /// This is the way into libraries that make their own session, such as Alamofire, Nuke and Kingfisher.
  public func attach(to configuration: URLSessionConfiguration) {
    Bindings.attach(client, to: configuration)
  }

  /// Makes this service answer `URLSession.shared` until the registration is removed. The latest one installed wins.
  /// - Parameter allSessions: Whether to answer every `URLSession` in the process that has no service attached.
  @discardableResult
  public func install(allSessions: Bool = false) -> Registration {
    AllSessions.enableOrComplain(if: allSessions)
    return Routing.install(Scope(client, isolation: .none, catchesAll: allSessions))
  }

  /// Makes this service answer `URLSession.shared` for the current task and its children, while `body` runs.
  ///
  /// A request from outside any scope, such as one from a dispatch queue, goes to the only open scope, and fails if
  /// there are several.
  /// - Parameters:
  ///   - exclusive: Whether to wait until no other scope is open, and keep others out. By default that is so on Apple
  ///     platforms, where a request's task cannot be seen, and with `allSessions`.
  ///   - allSessions: Whether to answer every `URLSession` in the process that has no service attached.
  ///   - isolation: The caller's actor, on which `body` runs.
  ///   - body: The code under test.
  public func use<Value>(
    exclusive: Bool? = nil, allSessions: Bool = false, isolation: isolated (any Actor)? = #isolation,
    _ body: () async throws -> Value
  ) async throws -> Value {
    try AllSessions.enable(if: allSessions)
    let takesTurns = exclusive ?? Self.takesTurns(allSessions: allSessions)
    let scope = Scope(
      client, owner: self, isolation: takesTurns ? .credentials : .credentialsAndCookies, catchesAll: allSessions,
      parent: Routing.scope)
    return try await Routing.open(scope, isolation: isolation, body)
  }

  static func takesTurns(allSessions: Bool) -> Bool {
    allSessions || AllSessions.isAskedForByVariable || !Platform.showsCallersTask
  }
}

extension FixtureService {
  /// Answers every `URLSession` in the process from the fixtures, offline, with a placeholder for each picture that
  /// has no file. It is for SwiftUI previews and demo builds, and never throws.
  ///
  /// If the folder or the scenario is not there, it says so on standard error, and every request fails with that reason.
  /// - Parameters:
  ///   - bundle: The bundle that holds `Fixtures`. By default `FIXTURES_PATH`, each resource bundle and `./Fixtures`.
  ///   - scenario: A folder in `scenarios/` to search first.
  @discardableResult
  public static func preview(bundle: Bundle? = nil, scenario: String? = nil) -> FixtureService {
    let service = forPreview(bundle: bundle, scenario: scenario, environment: .process)
    service.install(allSessions: true)
    return service
  }

  static func forPreview(bundle: Bundle?, scenario: String?, environment: Environment) -> FixtureService {
    var options = FixtureOptions(scenario: scenario)
    options.rules.usesPlaceholders = true
    options.environment = environment
    do {
      return try bundle.map { try FixtureService(bundle: $0, mode: .offline, options: options) }
        ?? FixtureService(mode: .offline, options: options)
    } catch {
      Wording.writeToStandardError("\(error)")
      let service = FixtureService(PipelineClient(Pipeline()))
      service.stub("*", StubReply(content: .invalid(FixtureError("\(error)"))))
      return service
    }
  }
}

extension FixtureService {
  /// In an app under UI test, sends the requests of every `URLSession` to the service of the test that launched it.
  ///
  /// Call it before the first session is made. Without the variables of the test's `FixtureServer.environment` it does nothing.
  /// - Returns: The app's end of the connection, or nil if no test launched the app.
  @discardableResult
  public static func connectToTest() throws -> FixtureService? {
    guard let service = try connected(by: .process) else { return nil }
    try AllSessions.enable(if: true)
    service.install(allSessions: true)
    return service
  }

  /// A service that passes every hop on.
  package static func connected(by environment: Environment, prefersCurl: Bool = true) throws -> FixtureService? {
    guard let transport = try RelayTransport(environment: environment, prefersCurl: prefersCurl) else { return nil }
    var options = FixtureOptions(ignoresModeVariable: true)
    options.transport = transport
    _ = AllSessions.exempt(transport.server.map { [$0] } ?? [])
    return try FixtureService(mode: .online, options: options) { _ in [] }
  }
}
