import Foundation

/// Which fixtures have answered. With `FIXTURES_USAGE` set, every process of a test run adds to that one file.
package final class Usage: Sendable {
  package static let variable: String = "FIXTURES_USAGE"
  private static let sizeLimit: Int = 1 << 30

  private let used: Synchronized<Set<String>> = Synchronized([])
  private let logPath: String?

  init(environment: Environment) { logPath = environment[Self.variable] }

  var paths: Set<String> { used.current }

  func note(_ path: String, in root: FixtureRoot, of store: FixtureStore) throws {
    guard used.withLock({ $0.insert(path).inserted }), let logPath else { return }
    // A relative path, because tests often read a bundled copy of the folder.
    let base: FixtureRoot = store.scenarioRoots.contains(root) ? FixtureRoot(path: root.path + "/../..") : root
    let line: String = Wording.printable(base.relativePath(of: path)) + "\n"
    let descriptor: Int32 = open(logPath, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0o666)
    defer { if descriptor >= 0 { close(descriptor) } }
    guard descriptor >= 0, write(descriptor, line, line.utf8.count) == line.utf8.count else {
      throw FixtureError(cannot: "add to \(Self.variable),", logPath)
    }
  }

  /// The fixtures of `root` that the log at `path` does not name.
  package static func unused(in root: FixtureRoot, logPath path: String) throws -> [FixtureEntry] {
    guard let text = try TextFile.read(path, limit: sizeLimit) else {
      throw FixtureError(
        "There is no \(Wording.printable(path)). Run the tests with \(variable) set to that path first.")
    }
    let used: Set<String> = Set(TextFile.lines(of: text))
    return try root.entries().filter { !used.contains(Wording.printable($0.relativePath)) }
  }
}
