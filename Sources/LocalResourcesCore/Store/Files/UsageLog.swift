import Foundation

/// The file named by `FIXTURES_USAGE`, to which every process of a test run adds the fixtures that it has used.
package struct UsageLog: Sendable {
  package static let variable: String = "FIXTURES_USAGE"
  private static let sizeLimit: Int = 1 << 30

  private let path: String

  package init(path: String) { self.path = path }

  /// - Parameter file: Relative to its root, because tests often read a bundled copy of the folder.
  package func add(_ file: String) throws {
    let line = Wording.printable(file) + "\n"
    let descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0o666)
    defer { if descriptor >= 0 { close(descriptor) } }
    guard descriptor >= 0, write(descriptor, line, line.utf8.count) == line.utf8.count else {
      throw FixtureError(cannot: "add to \(Self.variable),", path)
    }
  }

  /// The fixtures of `root` that the log does not name.
  package func unused(in root: FixtureRoot) throws -> [FixtureEntry] {
    guard let text = try TextFile.read(path, limit: Self.sizeLimit) else {
      throw FixtureError(
        "There is no \(Wording.printable(path)). Run the tests with \(Self.variable) set to that path first.")
    }
    let used = Set(TextFile.lines(of: text))
    return try root.entries().filter { !used.contains(Wording.printable($0.relativePath)) }
  }
}
