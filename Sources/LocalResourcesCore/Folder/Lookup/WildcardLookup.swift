import Foundation

/// Walks the paths with wildcards that fit a URL. The one that is literal furthest from the left comes first.
struct WildcardLookup {
  /// A name in a folder that fits a segment of the URL.
  private typealias Choice = (listing: Listing, name: String)

  let url: NormalizedURL
  /// Chooses among the files of paths that are equally literal, or declines with nil.
  let select: ([LeafFiles], _ isLiteral: Bool) -> [FixtureFile]?

  /// - Parameter level: Folders that are equally literal, `depth` segments below the host.
  func files(in level: [Listing], depth: Int = 0, isLiteral: Bool = true) throws -> [FixtureFile]? {
    guard level.count > 0 else { return nil }
    let isLeaf: Bool = depth == url.folders.count
    let segment: String = isLeaf ? url.leaf : url.folders[depth]
    func follow(_ choices: [Choice], isLiteral: Bool) throws -> [FixtureFile]? {
      guard isLeaf else {
        let paths: [String] = choices.flatMap { $0.listing.folderPaths(for: $0.name) }
        return try files(in: ListingCache.shared.listings(at: paths), depth: depth + 1, isLiteral: isLiteral)
      }
      let leaves: [LeafFiles] = choices.compactMap { $0.listing.leafFiles(of: $0.name) }
      return leaves.count == 0 ? nil : select(leaves, isLiteral)
    }
    // The url tier has tried the path that is literal throughout, but for wildcards in its query.
    if !(isLeaf && isLiteral && url.query.count == 0),
      let found = try follow(level.map { ($0, segment) }, isLiteral: isLiteral)
    {
      return found
    }
    let wild: [(value: Choice, rank: [Int])] = level.flatMap { listing in
      (isLeaf ? listing.wildLeaves : listing.wildFolders).matching(segment).map { ((listing, $0.pattern), $0.rank) }
    }
    return try Self.best(of: wild) { try follow($0, isLiteral: false) }
  }

  /// Tries the values from the most literal down, and those of one rank together.
  private static func best<Value>(of ranked: [(value: Value, rank: [Int])], _ find: ([Value]) throws -> [FixtureFile]?)
    rethrows -> [FixtureFile]?
  {
    guard ranked.count > 1 else { return ranked.count == 0 ? nil : try find([ranked[0].value]) }
    for (_, group) in Dictionary(grouping: ranked, by: \.rank).sorted(by: { $1.key.lexicographicallyPrecedes($0.key) })
    {
      if let found = try find(group.map(\.value)) { return found }
    }
    return nil
  }
}

extension WildcardLookup {
  /// Selects the files that answer `key`.
  init(answering key: RequestKey, rules: KeyRules) {
    self.init(url: key.url) { leaves, isLiteral in
      let query: [QueryItem] = key.url.query
      let exact: [FixtureFile] = isLiteral ? [] : leaves.flatMap { $0.files(with: query, body: key.body, rules: rules) }
      if let found = HostLookup.select(from: exact, for: key) { return found }
      let wild: [FixtureFile] = leaves.flatMap { $0.files(matching: query) }
      guard wild.count > 1 else { return HostLookup.select(from: wild, for: key) }
      return Self.best(of: wild.map { ($0, $0.name.query.flatMap { Wildcard.rank(of: $0.value ?? "") }) }) {
        HostLookup.select(from: $0, for: key)
      }
    }
  }
}
