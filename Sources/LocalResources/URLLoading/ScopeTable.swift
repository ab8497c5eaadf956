/// A stretch of a task's life in which one service answers `URLSession.shared`.
final class Scope: Sendable {
  /// The public face of the service, for the test that asks for it.
  let owner: any AnyObject & Sendable
  let isExclusive: Bool
  let catchesAll: Bool
  let parent: Scope?
  let hasEnded: Synchronized<Bool> = .init(false)
  private let service: PipelineClient

  init(_ service: PipelineClient, owner: any AnyObject & Sendable, isExclusive: Bool, catchesAll: Bool, parent: Scope?)
  {
    self.catchesAll = catchesAll
    self.service = service
    self.owner = owner
    self.isExclusive = isExclusive
    self.parent = parent
  }

  var route: ServiceRoute {
    var route = ServiceRoute(
      service, isolation: isExclusive ? .credentials : .credentialsAndCookies, catchesAll: catchesAll)
    route.isLate = hasEnded.current
    return route
  }

  func isWithin(_ other: Scope) -> Bool { self === other || parent?.isWithin(other) == true }
}

/// The scopes that are open, and those that wait for their turn.
struct ScopeTable {
  private var open: [Scope] = []
  private var waiting: [(scope: Scope, turn: Promise<Void>)] = []

  /// The scopes that a request from no known task could belong to.
  var candidates: [Scope] {
    let exclusive: Scope? = open.last(where: \.isExclusive)
    let active: [Scope] = open.filter { scope in exclusive.map(scope.isWithin) ?? true }
    return active.filter { scope in !active.contains { $0.parent === scope } }
  }

  /// Returns the turns that have come.
  mutating func add(_ scope: Scope, turn: Promise<Void>) -> [Promise<Void>] {
    waiting.append((scope, turn))
    return admit()
  }

  /// Returns the turns that have come.
  mutating func remove(_ scope: Scope) -> [Promise<Void>] {
    open.removeAll { $0 === scope }
    waiting.removeAll { $0.scope === scope }
    return admit()
  }

  /// Outermost scopes open in order of arrival, so that an exclusive one is not overtaken for ever. A nested one may
  /// overtake, since its parent is open and must be able to finish.
  private mutating func admit() -> [Promise<Void>] {
    var admitted: [Promise<Void>] = []
    var index = 0
    while index < waiting.count {
      let scope: Scope = waiting[index].scope
      let isNested: Bool = scope.parent != nil && open.contains(where: scope.isWithin)
      // A nested scope that waits for other tests must not hold up what those tests need in order to end.
      let isNext: Bool = scope.isExclusive ? index == 0 : waiting[..<index].allSatisfy { $0.scope.parent != nil }
      guard isNested || isNext, open.allSatisfy({ mayOpen(scope, beside: $0, isNested: isNested) }) else {
        index += 1
        continue
      }
      open.append(scope)
      admitted.append(waiting.remove(at: index).turn)
    }
    return admitted
  }

  private func mayOpen(_ scope: Scope, beside other: Scope, isNested: Bool) -> Bool {
    if scope.isWithin(other) { return true }
    guard !other.isExclusive else { return false }
    guard scope.isExclusive else { return true }
    // Two tests that each wait for an exclusive scope of their own would otherwise wait for each other.
    return isNested && waiting.contains { $0.scope.isWithin(other) }
  }
}
