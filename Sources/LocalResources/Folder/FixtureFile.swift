import Foundation

/// A fixture file on disk.
package final class FixtureFile: Sendable {
  package let path: String
  package let name: FixtureName
  /// Where its `.headers` file would be. Nil if its folder has none at all.
  package let sidePath: String?

  init(path: String, name: FixtureName, sidePath: String?) {
    self.path = path
    self.name = name
    self.sidePath = sidePath
  }
}

/// The files of one folder that stand for the same last path segment.
final class Variants: Sendable {
  let files: [FixtureFile]
  let byQuery: [[QueryItem]: [FixtureFile]]
  /// One item for each name in any of the queries.
  private let parameters: [QueryItem]

  init(_ files: [FixtureFile]) {
    self.files = files
    byQuery = Dictionary(grouping: files) { $0.name.query }
    parameters = Array(Dictionary(files.flatMap(\.name.query).map { ($0.name, $0) }) { first, _ in first }.values)
  }

  func hasQueries(changedBy rules: KeyRules) -> Bool { rules.significant(parameters).count < parameters.count }
}
