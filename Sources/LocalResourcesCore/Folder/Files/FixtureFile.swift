import Foundation

/// A fixture file on disk.
package final class FixtureFile: Sendable {
  package let path: String
  package let name: FixtureName
  /// Where its `.headers` file would be. Nil if its folder has none at all.
  package let sidePath: String?

  /// A plain file in a host folder is for GET.
  package var method: String { name.method ?? "GET" }

  init(path: String, name: FixtureName, sidePath: String?) {
    self.path = path
    self.name = name
    self.sidePath = sidePath
  }
}
