import Foundation

/// Decides which service answers `URLSession.shared`: the task's scope, else the only open scope, else the latest
/// installed service.
package enum SharedRouting {
  package final class Scope: Sendable {
    package let service: FixtureService
    fileprivate let isExclusive: Bool
    fileprivate let parent: Scope? = SharedRouting.scope

    fileprivate var route: Route { .service(service.pipeline, cookies: isExclusive ? nil : service.cookies) }

    fileprivate init(_ service: FixtureService, isExclusive: Bool) {
      self.service = service
      self.isExclusive = isExclusive
    }
  }

  private struct State {
    var installed: [(id: UUID, pipeline: Pipeline)] = []
    var open: [Scope] = []
    var waiting: [(scope: Scope, turn: Promise<Void>)] = []

    /// Opens waiting scopes in order of arrival, so that an exclusive one is not overtaken for ever.
    mutating func admit() -> [Promise<Void>] {
      var admitted: [Promise<Void>] = []
      while let (scope, turn) = waiting.first,
        open.isEmpty || (!scope.isExclusive && !open.contains(where: \.isExclusive))
      {
        waiting.removeFirst()
        open.append(scope)
        admitted.append(turn)
      }
      return admitted
    }
  }

  @TaskLocal package static var scope: Scope?

  private static let state: Locked<State> = Locked(State())

  static func route() -> Route? {
    if let scope { return scope.route }
    return state.withLock { state in
      let innermost: [Scope] = state.open.filter { scope in !state.open.contains { $0.parent === scope } }
      guard innermost.count > 1 else {
        return innermost.first?.route ?? state.installed.last.map { .service($0.pipeline) }
      }
      let message: String = """
        \(innermost.count) fixture scopes are open, and this request to URLSession.shared was not made on the task of \
        any of them, as happens on a dispatch queue. Inject fixtures.session(), or make the scopes exclusive.
        """
      return .refused(URLError(.resourceUnavailable, message))
    }
  }

  static func install(_ pipeline: Pipeline) -> Registration {
    let id: UUID = UUID()
    state.withLock { $0.installed.append((id, pipeline)) }
    SharedSession.retain(ScopedProtocol.self)
    return Registration {
      state.withLock { $0.installed.removeAll { $0.id == id } }
      SharedSession.release(ScopedProtocol.self)
    }
  }

  static func withScope<Value>(
    _ service: FixtureService, isExclusive: Bool, isolation: isolated (any Actor)?, _ body: () async throws -> Value
  ) async throws -> Value {
    let new: Scope = Scope(service, isExclusive: isExclusive)
    let turn: Promise<Void> = Promise()
    SharedSession.retain(ScopedProtocol.self)
    defer {
      update { state in
        state.open.removeAll { $0 === new }
        state.waiting.removeAll { $0.scope === new }
      }
      SharedSession.release(ScopedProtocol.self)
    }
    // A nested scope would wait for its own parent.
    if new.parent == nil {
      update { $0.waiting.append((new, turn)) }
      do { try await turn.value() } catch { throw CancellationError() }
    } else {
      update { $0.open.append(new) }
    }
    return try await $scope.withValue(new, operation: body, isolation: isolation)
  }

  private static func update(_ change: (inout State) -> Void) {
    let admitted: [Promise<Void>] = state.withLock { state in
      change(&state)
      return state.admit()
    }
    for turn in admitted { turn.fulfil(()) }
  }
}

/// Like its superclass, but it declines a request when no service is in use.
private final class ScopedProtocol: LocalFileURLProtocol {
  override class func currentRoute() -> Route? { SharedRouting.route() }
}
