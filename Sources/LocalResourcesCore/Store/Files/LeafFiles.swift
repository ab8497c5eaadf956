import Foundation

/// The files of one folder that stand for the same last path segment.
final class LeafFiles: Sendable {
  private struct Index {
    var byQuery: [[QueryItem]: [FixtureFile]] = [:]
    /// For the queries with many bodies, as a GraphQL endpoint has.
    var byBody: [[QueryItem]: [BodySelector: [FixtureFile]]] = [:]
    /// Those with a wildcard in their query: by where those stand, then by the query without their values.
    var byWildQuery: [[Bool]: [[QueryItem]: [FixtureFile]]] = [:]
    var parameters: [QueryItem] = []
    private var names: Set<String> = []

    mutating func add(_ file: FixtureFile) {
      let query = file.name.query
      byQuery[query, default: []].append(file)
      if byBody[query] != nil {
        byBody[query]?[file.name.body, default: []].append(file)
      } else if let same = byQuery[query], same.count > 8 {
        byBody[query] = Dictionary(grouping: same) { $0.name.body }
      }
      parameters += query.filter { names.insert($0.name).inserted }
      let places = query.map { Wildcard.occurs(in: $0.value ?? "") }
      if places.contains(true) {
        byWildQuery[places, default: [:]][blanking(query, at: places), default: []].append(file)
      }
    }
  }

  let files: [FixtureFile]
  let hasRequestFiles: Bool
  /// Nil for the usual case of one file with no query.
  private let index: Index?
  private let byMeaning: Synchronized<[[QueryItem]: [QueryItem]]?> = .init(nil)

  /// One item for each name in any of the queries.
  var parameters: [QueryItem] { index?.parameters ?? [] }

  /// - Parameter old: The files that were there before, which need not be gone through again.
  init(_ added: [FixtureFile], beside old: LeafFiles? = nil) {
    files = old.map { $0.files + added } ?? added
    hasRequestFiles = old?.hasRequestFiles == true || added.contains { $0.requestFile != nil }
    let needsIndex = files.count > 1 || files[0].name.query.count > 0
    let unindexed = old?.index == nil ? files : added
    index = needsIndex ? unindexed.reduce(into: old?.index ?? Index()) { $0.add($1) } : nil
  }

  /// Those that answer `query` through a wildcard in theirs.
  func files(matching query: [QueryItem]) -> [FixtureFile] {
    guard let index, query.count > 0 else { return [] }
    return index.byWildQuery.flatMap { places, files in
      places.count == query.count ? files[Self.blanking(query, at: places)] ?? [] : []
    }.filter { $0.name.query != query && Wildcard.matches($0.name.query, query) }
  }

  private static func blanking(_ query: [QueryItem], at places: [Bool]) -> [QueryItem] {
    zip(query, places).map { $1 ? QueryItem(name: $0.name, value: nil) : $0 }
  }

  /// - Parameter body: Files that are for other bodies may be left out.
  func files(with query: [QueryItem], body: BodyIdentity, rules: KeyRules) -> [FixtureFile] {
    guard let index else { return query.count == 0 ? files : [] }
    if let bodies = index.byBody[query] { return Set(body.ownSelectors + [.any]).flatMap { bodies[$0] ?? [] } }
    if let exact = index.byQuery[query] { return exact }
    // A name may hold a parameter that has been listed as ignored or secret since it was written.
    guard rules.significant(inName: parameters).count < parameters.count else { return [] }
    return files.filter { rules.significant(inName: $0.name.query) == query }
  }

  /// A query that these files have, and that means what `query` does.
  func query(meaning query: [QueryItem]) -> [QueryItem]? {
    guard let index else { return nil }
    return byMeaning.withLock { known in
      if known == nil {
        known = Dictionary(index.byQuery.keys.map { ($0.map(\.meaning), $0) }) {
          QueryItem.text(of: $0) < QueryItem.text(of: $1) ? $0 : $1
        }
      }
      return known?[query.map(\.meaning)]
    }
  }
}
