import Foundation

/// Which fixtures have answered a service's requests.
final class Usage: Sendable {
  private let used: Synchronized<Set<String>> = .init([])
  private let log: UsageLog?

  init(environment: Environment) { log = environment[UsageLog.variable].map(UsageLog.init) }

  var paths: Set<String> { used.current }

  func note(_ path: String, in root: FixtureRoot, of store: FixtureStore) throws {
    guard used.withLock({ $0.insert(path).inserted }), let log else { return }
    let base: FixtureRoot = store.roots.contains(root) ? root : FixtureRoot(path: root.path + "/../..")
    try log.add(base.relativePath(of: path))
  }
}
