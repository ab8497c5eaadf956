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

/// The files of one folder that stand for the same last path segment.
final class Variants: Sendable {
  let files: [FixtureFile]
  /// Nil for the usual case of one file with no query.
  private let byQuery: [[QueryItem]: [FixtureFile]]?
  /// For the queries with many bodies, as a GraphQL endpoint has.
  private let byBody: [[QueryItem]: [BodySelector: [FixtureFile]]]?
  /// One item for each name in any of the queries.
  private let parameters: [QueryItem]

  init(_ files: [FixtureFile]) {
    self.files = files
    if files.count == 1 && files[0].name.query.count == 0 {
      byQuery = nil
      byBody = nil
      parameters = []
    } else {
      byQuery = Dictionary(grouping: files) { $0.name.query }
      byBody = byQuery?.filter { $0.value.count > 8 }.mapValues { Dictionary(grouping: $0) { $0.name.body } }
      parameters = Array(Dictionary(files.flatMap(\.name.query).map { ($0.name, $0) }) { first, _ in first }.values)
    }
  }

  /// - Parameter body: Files that are for other bodies may be left out.
  func files(with query: [QueryItem], body: BodyIdentity, rules: KeyRules) -> [FixtureFile] {
    guard let byQuery else { return query.count == 0 ? files : [] }
    if let bodies = byBody?[query] { return Set(body.ownSelectors + [.any]).flatMap { bodies[$0] ?? [] } }
    if let exact = byQuery[query] { return exact }
    // A name may hold a parameter that has been listed as ignored or secret since it was written.
    guard rules.significant(parameters).count < parameters.count else { return [] }
    return files.filter { rules.significant($0.name.query) == query }
  }
}
