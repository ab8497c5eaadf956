import Foundation

/// Decides which service answers `URLSession.shared`: the task's scope, else the only open scope, else the latest
/// installed service.
enum SharedRouting {
  @TaskLocal static var scope: Scope?

  private static let scopes: Synchronized<ScopeTable> = .init(ScopeTable())
  private static let installed: Synchronized<[(id: UUID, route: ServiceRoute)]> = .init([])

  /// Whether the service of ``route()`` is to answer every session. A plain scope does not open a way out of an
  /// installed service, or a scope around it, that catches them all.
  static var catchesAll: Bool {
    installed.withLock { $0.contains(where: \.route.catchesAll) }
      || scope?.catchesAll ?? scopes.withLock { $0.candidates.contains(where: \.catchesAll) }
  }

  static func route() throws -> ServiceRoute? {
    if let scope { return scope.route }
    let candidates: [Scope] = scopes.withLock { $0.candidates }
    guard candidates.count > 1 else { return candidates.first?.route ?? installed.withLock { $0.last?.route } }
    let message = """
      \(candidates.count) fixture scopes are open, and this request was not made on the task of \
      any of them, as happens on a dispatch queue. Inject fixtures.session(), or make the scopes exclusive.
      """
    throw URLError(.resourceUnavailable, message)
  }

  static func install(_ route: ServiceRoute) -> Registration {
    let id = UUID()
    installed.withLock { $0.append((id, route)) }
    SharedSession.retain(ScopedProtocol.self)
    return Registration {
      installed.withLock { $0.removeAll { $0.id == id } }
      SharedSession.release(ScopedProtocol.self)
    }
  }

  static func withScope<Value>(
    _ service: PipelineClient, owner: any AnyObject & Sendable, isExclusive: Bool, catchesAll: Bool,
    isolation: isolated (any Actor)?,
    _ body: () async throws -> Value
  ) async throws -> Value {
    let new = Scope(
      service, owner: owner, isExclusive: isExclusive, catchesAll: catchesAll || scope?.catchesAll == true,
      parent: scope)
    let turn = Promise<Void>()
    SharedSession.retain(ScopedProtocol.self)
    defer {
      new.hasEnded.withLock { $0 = true }
      for next in scopes.withLock({ $0.remove(new) }) { next.fulfil(()) }
      SharedSession.release(ScopedProtocol.self)
    }
    for next in scopes.withLock({ $0.add(new, turn: turn) }) { next.fulfil(()) }
    do { try await turn.value() } catch { throw CancellationError() }
    let cookies: Registration? = isExclusive ? SharedSession.preserveCookies() : nil
    defer { cookies?.remove() }
    return try await $scope.withValue(new, operation: body, isolation: isolation)
  }
}

/// Like its superclass, but it declines a request when no service is in use.
private final class ScopedProtocol: RegisteredProtocol {
  override class func currentRoute() throws -> ServiceRoute? { try SharedRouting.route() }
}
