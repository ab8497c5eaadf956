import Foundation

/// One folder that fixtures are looked up in.
package struct FixtureRoot: Sendable, Hashable {
  package let path: String
  /// For a resource bundle, whose folders belong to other things.
  package let isTopLevelOnly: Bool

  package init(path: String, isTopLevelOnly: Bool = false) {
    self.path = URL(fileURLWithPath: path, isDirectory: true).absoluteURL.standardized.path
    self.isTopLevelOnly = isTopLevelOnly
  }

  package var exists: Bool { FileStamp(path: path)?.isFolder == true }

  func scenario(_ name: String) -> FixtureRoot { FixtureRoot(path: "\(path)/\(FixturePath.scenarios)/\(name)") }

  func test(_ folder: String) -> FixtureRoot { FixtureRoot(path: "\(path)/\(FixturePath.tests)/\(folder)") }

  package func relativePath(of file: String) -> String {
    String(decoding: file.utf8.dropFirst(path.utf8.count + 1), as: UTF8.self)
  }

  /// The next build would overwrite anything recorded here.
  package var isBuildProduct: Bool {
    path.pieces(separatedBy: "/").contains { component in
      component == ".build" || component == "DerivedData" || component == "bazel-out"
        || [".xctest", ".resources", ".bundle"].contains(where: component.hasSuffix)
    } || (Bundle.main.bundlePath.hasSuffix(".app") && path.hasPrefix(Bundle.main.bundlePath))
  }
}
