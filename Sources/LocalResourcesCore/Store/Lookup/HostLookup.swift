import Foundation

/// The url and path tiers, for one request: files in the host folders of one root. Only the folders on the URL's path
/// are read, and each of them once. Most paths have one folder and one file, and take the short ways here.
final class HostLookup {
  /// What the folders hold for one path, whatever its query.
  private final class Place {
    let url: NormalizedURL
    let hosts: [Listing]
    let leaves: [LeafFiles]
    /// The folders, in the host's or the root, that have a `~long` in them.
    let longParents: [Listing]

    init(_ url: NormalizedURL, below top: Listing) throws {
      self.url = url
      hosts = try ListingCache.shared.hostListings(in: top, origin: url.origin)
      let listings = hosts.count == 0 ? [] : try ListingCache.shared.listings(below: hosts, folders: url.folders)
      if listings.count == 1, let only = listings[0].leafFiles(of: url.leaf) {
        leaves = [only]
      } else {
        leaves = listings.count < 2 ? [] : listings.compactMap { $0.leafFiles(of: url.leaf) }
      }
      let mayHaveLong = top.hasLongFolder || hosts.count > 1 || (hosts.count == 1 && hosts[0].hasLongFolder)
      longParents = mayHaveLong ? (hosts + [top]).filter(\.hasLongFolder) : []
    }
  }

  let root: FixtureRoot
  let top: Listing
  let rules: KeyRules
  private var latest: Place?

  init(root: FixtureRoot, top: Listing, rules: KeyRules) {
    self.root = root
    self.top = top
    self.rules = rules
  }

  /// The name that keeps most of the request wins, and a file for this body comes before one for any.
  func exact(_ key: RequestKey) throws -> [FixtureFile]? {
    let own = try files(at: key.url, answering: key)
    if key.formerURLs.isEmpty && key.fullURL == nil { return own }
    var found = [try key.fullURL.flatMap { try files(at: $0, answering: key) }, own]
    for url in key.formerURLs {
      guard let former = try files(at: url, answering: key) else { continue }
      if url.query.count >= key.url.query.count {
        found.insert(former, at: 1)
      } else if try former.allSatisfy({ try $0.sideFile().conditions == nil }) {
        // A later recording under that name is of a request that never had the parameter.
        found.append(former)
      }
    }
    let all = found.compactMap { $0 }
    return all.first { $0[0].name.body != .any } ?? all.first
  }

  /// Whether anything but a loose file could answer.
  func hasHost(of key: RequestKey) throws -> Bool {
    if try top.hasLongFolder || place(of: key.url).hosts.count > 0 { return true }
    return try !key.url.origin.isSecure && top.hasFolder(for: key.url.origin)
  }

  /// The files for a query that is spelled otherwise, but means the same.
  func byMeaning(_ key: RequestKey) throws -> [FixtureFile]? {
    guard !key.hasPlainQuery, key.url.query.contains(where: { strpbrk($0.value ?? "", "%+") != nil }) else {
      return nil
    }
    let plus = key.url.query.map {
      QueryItem(name: $0.name, value: $0.value?.replacingAll("%20", with: "+"))
    }
    // A `~long` name cannot be read back, so the usual spellings are tried.
    let stored = try leafFiles(of: key.url).compactMap { $0.query(meaning: key.url.query) }
    for query in stored + [key.url.query.map(\.meaning), plus] where query != key.url.query {
      if let found = try files(at: key.url.with(query: query), answering: key) { return found }
    }
    return nil
  }

  func byWildcard(_ key: RequestKey) throws -> [FixtureFile]? { try run(WildcardLookup(answering: key, rules: rules)) }

  /// Those of the most literal path with wildcards that has any, whatever their query and body.
  func wildFiles(of url: NormalizedURL, where isWanted: @escaping (FixtureFile) -> Bool = { _ in true }) throws
    -> [FixtureFile]?
  {
    try run(
      WildcardLookup(url: url) { leaves, isLiteral in
        let files = isLiteral ? [] : leaves.flatMap(\.files).filter(isWanted)
        return files.isEmpty ? nil : files
      })
  }

  func run(_ lookup: WildcardLookup) throws -> [FixtureFile]? {
    if let found = try lookup.files(in: place(of: lookup.url).hosts) { return found }
    guard !rules.isExact, let secure = lookup.url.origin.upgraded else { return nil }
    return try lookup.files(in: ListingCache.shared.hostListings(in: top, origin: secure))
  }

  func byPath(_ key: RequestKey) throws -> [FixtureFile]? {
    if let found = try asset(at: key.url, for: key) { return found }
    for url in key.url.otherSpellings {
      if let found = try files(at: url, answering: key) ?? asset(at: url, for: key) { return found }
    }
    return nil
  }

  /// Whether a file answers this method and path under some query or body.
  func knowsPath(of key: RequestKey) throws -> Bool {
    let known = try ([key.url] + key.url.otherSpellings).flatMap(leafFiles(of:))
    let isForMethod: (FixtureFile) -> Bool = {
      ($0.method == key.method || (key.method == "HEAD" && $0.method == "GET")) && !key.patchPaths.contains($0.path)
    }
    return try known.contains { $0.files.contains(where: isForMethod) }
      || files(for: key.url, body: key.body).contains(where: isForMethod)
      || wildFiles(of: key.url, where: isForMethod) != nil
  }

  /// The files for a path, whatever their method, query and body.
  func leafFiles(of url: NormalizedURL) throws -> [LeafFiles] { try place(of: url).leaves }

  /// The files for a path and query, whatever their method. Those for other bodies may be left out.
  func files(for url: NormalizedURL, body: BodyIdentity) throws -> [FixtureFile] {
    let place = try place(of: url)
    let files =
      place.leaves.count == 1
      ? place.leaves[0].files(with: url.query, body: body, rules: rules)
      : place.leaves.flatMap { $0.files(with: url.query, body: body, rules: rules) }
    guard place.longParents.count > 0 else { return files }
    let folders = try ListingCache.shared.listings(at: place.longParents.map { $0.path + "/" + FixturePath.long })
    return files + folders.flatMap { $0.leafFiles(of: Digest.of(url.description))?.files ?? [] }
  }

  /// The `~long` folders of the URL's host.
  func longListings(of url: NormalizedURL) throws -> [Listing] {
    let hosts = try place(of: url).longParents.filter { $0 !== top }
    return try ListingCache.shared.listings(at: hosts.map { $0.path + "/" + FixturePath.long })
  }

  private func files(at url: NormalizedURL, answering key: RequestKey) throws -> [FixtureFile]? {
    try Self.select(from: files(for: url, body: key.body), for: key)
  }

  private func asset(at url: NormalizedURL, for key: RequestKey) throws -> [FixtureFile]? {
    guard url.query.count > 0 else { return nil }
    let all = try files(for: url.with(query: []), body: key.body)
    guard all.count > 0 else { return nil }
    let leaves = try leafFiles(of: url)
    let siblings = leaves.count == 1 ? leaves[0].parameters : leaves.flatMap(\.parameters)
    func mayAnswer(_ file: FixtureFile) -> Bool {
      MediaType.kind(ofExtension: file.name.ext) != .data
        && QuerySelection.objection(to: url.query, by: file, siblings: siblings) == nil
    }
    return Self.select(from: all.count == 1 && mayAnswer(all[0]) ? all : all.filter(mayAnswer), for: key)
  }

  private func place(of url: NormalizedURL) throws -> Place {
    if let latest, latest.url.leaf == url.leaf, latest.url.origin == url.origin, latest.url.folders == url.folders {
      return latest
    }
    let place = try Place(url, below: top)
    latest = place
    return place
  }

  /// Those of a URL's files that are for the request's method and body.
  static func select(from all: [FixtureFile], for key: RequestKey) -> [FixtureFile]? {
    let files = key.patchPaths.count == 0 ? all : all.filter { !key.patchPaths.contains($0.path) }
    if files.count == 0 { return nil }
    if files.count == 1 && files[0].method == key.method, case .any = files[0].name.body { return files }
    var chosen = files.filter { $0.method == key.method }.answering(key.body)
    if chosen.isEmpty && key.method == "HEAD" { chosen = files.filter { $0.method == "GET" }.answering(key.body) }
    return chosen.isEmpty ? nil : chosen
  }
}

extension NormalizedURL {
  /// The URLs that a server would answer the same way.
  fileprivate var otherSpellings: [NormalizedURL] {
    guard !origin.isSecure || leaf.isEmpty else { return [] }
    let leaves = leaf.isEmpty ? ["", "index.html"] : [leaf]
    let all = [origin, origin.upgraded].compactMap { $0 }.flatMap { origin in
      leaves.map { NormalizedURL(origin: origin, folders: folders, leaf: $0, query: query) }
    }
    return Array(all.dropFirst())
  }
}

extension Listing {
  /// For a root: whether it has a host folder that could answer for `origin`.
  func hasFolder(for origin: Origin) throws -> Bool {
    let hosts = try hostPaths(cache: .shared)
    return hosts[origin] != nil || origin.upgraded.flatMap { hosts[$0] } != nil
  }
}

/// Walks the paths with wildcards that fit a URL. The one that is literal furthest from the left comes first.
struct WildcardLookup {
  /// A name in a folder that fits a segment of the URL.
  private typealias Choice = (listing: Listing, name: String)

  let url: NormalizedURL
  /// Chooses among the files of paths that are equally literal, or declines with nil.
  let select: ([LeafFiles], _ isLiteral: Bool) throws -> [FixtureFile]?

  /// - Parameter level: Folders that are equally literal, `depth` segments below the host.
  func files(in level: [Listing], depth: Int = 0, isLiteral: Bool = true) throws -> [FixtureFile]? {
    guard level.count > 0 else { return nil }
    let isLeaf = depth == url.folders.count
    let segment = isLeaf ? url.leaf : url.folders[depth]
    func follow(_ choices: [Choice], isLiteral: Bool) throws -> [FixtureFile]? {
      guard isLeaf else {
        let paths = choices.flatMap { $0.listing.folderPaths(for: $0.name) }
        return try files(in: ListingCache.shared.listings(at: paths), depth: depth + 1, isLiteral: isLiteral)
      }
      let leaves = choices.compactMap { $0.listing.leafFiles(of: $0.name) }
      return leaves.count == 0 ? nil : try select(leaves, isLiteral)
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
      let query = key.url.query
      let exact = isLiteral ? [] : leaves.flatMap { $0.files(with: query, body: key.body, rules: rules) }
      if let found = HostLookup.select(from: exact, for: key) { return found }
      let wild = leaves.flatMap { $0.files(matching: query) }
      guard wild.count > 1 else { return HostLookup.select(from: wild, for: key) }
      return Self.best(of: wild.map { ($0, $0.name.query.flatMap { Wildcard.rank(of: $0.value ?? "") }) }) {
        HostLookup.select(from: $0, for: key)
      }
    }
  }
}

extension [FixtureFile] {
  /// Those for this very body if there are any, else those for any body.
  fileprivate func answering(_ body: BodyIdentity) -> [FixtureFile] {
    guard contains(where: { $0.name.body != .any }) else { return self }
    let best = body.ownSelectors.first { selector in contains { $0.name.body == selector } } ?? .any
    return filter { $0.name.body == best }
  }
}
