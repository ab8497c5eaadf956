import Foundation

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
