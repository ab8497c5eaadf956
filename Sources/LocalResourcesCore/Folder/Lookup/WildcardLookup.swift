import Foundation

/// Finds the files with wildcards in their paths that answer a URL. The one that is literal furthest from the left wins.
struct WildcardLookup {
  let key: RequestKey
  let url: NormalizedURL
  let rules: KeyRules

  func files(below hosts: [Listing]) throws -> [FixtureFile]? {
    var level: [(listing: Listing, rank: [Int])] = hosts.map { ($0, []) }
    for segment in url.folders where level.count > 0 {
      level = try level.flatMap { parent, rank in
        try Self.names(for: segment, among: parent.wildFolders).flatMap { name in
          try parent.folderPaths(for: name).compactMap(ListingCache.shared.listing(at:)).map {
            ($0, rank + Wildcard.rank(of: name))
          }
        }
      }
    }
    var candidates: [[Int]: [FixtureFile]] = [:]
    for (listing, rank) in level {
      for name in Self.names(for: url.leaf, among: listing.wildLeaves) {
        guard let leaf = listing.leafFiles(of: name) else { continue }
        let isLiteral: Bool = name == url.leaf && rank.allSatisfy { $0 == .max }
        let exact: [FixtureFile] = isLiteral ? [] : leaf.files(with: url.query, body: key.body, rules: rules)
        for file in exact
          + leaf.withWildQuery.filter({ $0.name.query != url.query && Wildcard.matches($0.name.query, url.query) })
        {
          let queryRank: [Int] = file.name.query.flatMap { Wildcard.rank(of: $0.value ?? "") }
          candidates[rank + Wildcard.rank(of: name) + queryRank, default: []].append(file)
        }
      }
    }
    return candidates.sorted { $1.key.lexicographicallyPrecedes($0.key) }.lazy.compactMap {
      HostLookup.select(from: $0.value, for: key)
    }.first
  }

  private static func names(for segment: String, among patterns: [String]) -> [String] {
    patterns.count == 0 ? [segment] : [segment] + patterns.filter { $0 != segment && Wildcard.matches($0, segment) }
  }
}
