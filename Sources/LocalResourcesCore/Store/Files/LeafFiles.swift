import Foundation

/// The files of one folder that stand for the same last path segment.
final class LeafFiles: Sendable {
  let files: [FixtureFile]
  /// Those with a wildcard in their query: by where those stand, then by the query without their values.
  private let byWildQuery: [[Bool]: [[QueryItem]: [FixtureFile]]]
  /// Nil for the usual case of one file with no query.
  private let byQuery: [[QueryItem]: [FixtureFile]]?
  /// For the queries with many bodies, as a GraphQL endpoint has.
  private let byBody: [[QueryItem]: [BodySelector: [FixtureFile]]]?
  /// One item for each name in any of the queries.
  let parameters: [QueryItem]
  private let byMeaning: Synchronized<[[QueryItem]: [QueryItem]]?> = .init(nil)

  init(_ files: [FixtureFile]) {
    self.files = files
    if files.count == 1 && files[0].name.query.count == 0 {
      byQuery = nil
      byBody = nil
      parameters = []
      byWildQuery = [:]
    } else {
      byQuery = Dictionary(grouping: files) { $0.name.query }
      byBody = byQuery?.filter { $0.value.count > 8 }.mapValues { Dictionary(grouping: $0) { $0.name.body } }
      parameters = Array(Dictionary(files.flatMap(\.name.query).map { ($0.name, $0) }) { first, _ in first }.values)
      let byPlaces = Dictionary(grouping: files) {
        $0.name.query.map { Wildcard.occurs(in: $0.value ?? "") }
      }
      byWildQuery = byPlaces.filter { $0.key.contains(true) }.reduce(into: [:]) { index, group in
        index[group.key] = Dictionary(grouping: group.value) { Self.blanking($0.name.query, at: group.key) }
      }
    }
  }

  /// Those that answer `query` through a wildcard in theirs.
  func files(matching query: [QueryItem]) -> [FixtureFile] {
    guard query.count > 0 else { return [] }
    return byWildQuery.flatMap { places, files in
      places.count == query.count ? files[Self.blanking(query, at: places)] ?? [] : []
    }.filter { $0.name.query != query && Wildcard.matches($0.name.query, query) }
  }

  private static func blanking(_ query: [QueryItem], at places: [Bool]) -> [QueryItem] {
    zip(query, places).map { $1 ? QueryItem(name: $0.name, value: nil) : $0 }
  }

  /// - Parameter body: Files that are for other bodies may be left out.
  func files(with query: [QueryItem], body: BodyIdentity, rules: KeyRules) -> [FixtureFile] {
    guard let byQuery else { return query.count == 0 ? files : [] }
    if let bodies = byBody?[query] { return Set(body.ownSelectors + [.any]).flatMap { bodies[$0] ?? [] } }
    if let exact = byQuery[query] { return exact }
    // A name may hold a parameter that has been listed as ignored or secret since it was written.
    guard rules.significant(inName: parameters).count < parameters.count else { return [] }
    return files.filter { rules.significant(inName: $0.name.query) == query }
  }

  /// A query that these files have, and that means what `query` does.
  func query(meaning query: [QueryItem]) -> [QueryItem]? {
    guard let byQuery else { return nil }
    return byMeaning.withLock { known in
      if known == nil {
        known = Dictionary(byQuery.keys.map { ($0.map(\.meaning), $0) }) {
          QueryItem.text(of: $0) < QueryItem.text(of: $1) ? $0 : $1
        }
      }
      return known?[query.map(\.meaning)]
    }
  }
}
