/// A stretch of time in which one service answers the sessions that have none attached.
package final class Scope: Sendable {
  let service: PipelineClient
  /// The public face of the service, for the test that asks for it.
  let owner: (any AnyObject & Sendable)?
  let isolation: Isolation
  /// Whether it is for every session, and not only the shared one.
  let catchesAll: Bool
  let parent: Scope?
  private let isOver: Synchronized<Bool> = .init(false)

  init(
    _ service: PipelineClient, owner: (any AnyObject & Sendable)? = nil, isolation: Isolation, catchesAll: Bool,
    parent: Scope? = nil
  ) {
    self.service = service
    self.owner = owner
    self.isolation = isolation
    self.catchesAll = catchesAll || parent?.catchesAll == true
    self.parent = parent
  }

  package var hasEnded: Bool { isOver.current }

  /// Only a scope that takes turns can use the shared cookies.
  var isExclusive: Bool { isolation == .credentials }

  var nearestOpen: Scope? { hasEnded ? parent?.nearestOpen : self }

  func end() { isOver.withLock { $0 = true } }

  func isWithin(_ other: Scope) -> Bool { self === other || parent?.isWithin(other) == true }
}

/// The scopes that are open, and those that wait for their turn.
struct ScopeTable {
  private var open: [Scope] = []
  private var waiting: [(scope: Scope, turn: Promise<Void>)] = []

  /// The scopes that a request from no known task could belong to.
  var candidates: [Scope] {
    let exclusive = open.last(where: \.isExclusive)
    let parents = Set(open.compactMap { $0.parent.map(ObjectIdentifier.init) })
    return open.filter { exclusive.map($0.isWithin) ?? true }.filter { !parents.contains(ObjectIdentifier($0)) }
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
      let scope = waiting[index].scope
      let isNested = scope.parent != nil && open.contains(where: scope.isWithin)
      // A nested scope that waits for other tests must not hold up what those tests need in order to end.
      let isNext = scope.isExclusive ? index == 0 : waiting[..<index].allSatisfy { $0.scope.parent != nil }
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
