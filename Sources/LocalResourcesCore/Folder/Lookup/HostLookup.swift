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
      let listings: [Listing] =
        hosts.count == 0 ? [] : try ListingCache.shared.listings(below: hosts, folders: url.folders)
      if listings.count == 1, let only = listings[0].leafFiles(of: url.leaf) {
        leaves = [only]
      } else {
        leaves = listings.count < 2 ? [] : listings.compactMap { $0.leafFiles(of: url.leaf) }
      }
      let mayHaveLong: Bool = top.hasLongFolder || hosts.count > 1 || (hosts.count == 1 && hosts[0].hasLongFolder)
      longParents = mayHaveLong ? (hosts + [top]).filter(\.hasLongFolder) : []
    }
  }

  let root: FixtureRoot
  let top: Listing
  private let rules: KeyRules
  private var latest: Place?

  init(root: FixtureRoot, top: Listing, rules: KeyRules) {
    self.root = root
    self.top = top
    self.rules = rules
  }

  /// The name that keeps most of the request wins, and a file for this body comes before one for any.
  func exact(_ key: RequestKey) throws -> [FixtureFile]? {
    let own: [FixtureFile]? = try Self.select(from: files(for: key.url, body: key.body), for: key)
    if key.format1URL == nil && key.fullURL == nil { return own }
    var found: [[FixtureFile]?] = [
      try key.fullURL.flatMap { try Self.select(from: files(for: $0, body: key.body), for: key) }, own,
    ]
    if let url = key.format1URL, let former = try Self.select(from: files(for: url, body: key.body), for: key) {
      if url.query.count >= key.url.query.count {
        found.insert(former, at: 1)
      } else if try former.allSatisfy({ try $0.sideFile().conditions == nil }) {
        // A later recording under that name is of a request that never had the parameter.
        found.append(former)
      }
    }
    let all: [[FixtureFile]] = found.compactMap { $0 }
    return all.first { $0[0].name.body != .any } ?? all.first
  }

  /// Whether anything but a loose file could answer.
  func hasHost(of key: RequestKey) -> Bool {
    if let latest, latest.url.origin == key.url.origin, latest.hosts.count > 0 { return true }
    guard !top.hasLongFolder, let hosts = try? top.hostPaths(cache: .shared) else { return true }
    return hosts[key.url.origin] != nil || key.url.origin.upgraded.map { hosts[$0] != nil } == true
  }

  /// The files for a query that is spelled otherwise, but means the same.
  func byMeaning(_ key: RequestKey) throws -> [FixtureFile]? {
    guard !key.hasPlainQuery, key.url.query.contains(where: { strpbrk($0.value ?? "", "%+") != nil }) else {
      return nil
    }
    let plus: [QueryItem] = key.url.query.map {
      QueryItem(name: $0.name, value: $0.value?.replacingAll("%20", with: "+"))
    }
    // A `~long` name cannot be read back, so the usual spellings are tried.
    for query in try leafFiles(of: key.url).compactMap({ $0.query(meaning: key.url.query) }) + [
      key.url.query.map(\.meaning), plus,
    ]
    where query != key.url.query {
      var url: NormalizedURL = key.url
      url.query = query
      if let found = try Self.select(from: files(for: url, body: key.body), for: key) { return found }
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
        let files: [FixtureFile] = isLiteral ? [] : leaves.flatMap(\.files).filter(isWanted)
        return files.isEmpty ? nil : files
      })
  }

  private func run(_ lookup: WildcardLookup) throws -> [FixtureFile]? {
    if let found = try lookup.files(in: place(of: lookup.url).hosts) { return found }
    guard !rules.isExact, let secure = lookup.url.origin.upgraded else { return nil }
    return try lookup.files(in: ListingCache.shared.hostListings(in: top, origin: secure))
  }

  func byPath(_ key: RequestKey) throws -> [FixtureFile]? {
    if let found = try asset(at: key.url, for: key) { return found }
    guard key.url.hasOtherSpellings else { return nil }
    for url in key.url.otherSpellings {
      if let found = try Self.select(from: files(for: url, body: key.body), for: key) ?? asset(at: url, for: key) {
        return found
      }
    }
    return nil
  }

  /// Whether a file answers this method and path under some query or body.
  func knowsPath(of key: RequestKey) throws -> Bool {
    var known: [LeafFiles] = try leafFiles(of: key.url)
    if key.url.hasOtherSpellings { known += try key.url.otherSpellings.flatMap(leafFiles(of:)) }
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
    let place: Place = try place(of: url)
    let leaves: [LeafFiles] = place.leaves
    let files: [FixtureFile] =
      switch leaves.count {
      case 0: []
      case 1: leaves[0].files(with: url.query, body: body, rules: rules)
      default: leaves.flatMap { $0.files(with: url.query, body: body, rules: rules) }
      }
    guard place.longParents.count > 0 else { return files }
    return try files
      + place.longParents.flatMap { parent in
        try ListingCache.shared.listing(at: parent.path + "/" + FixturePath.long)?.leafFiles(
          of: Digest.of(url.description))?.files ?? []
      }
  }

  private func asset(at url: NormalizedURL, for key: RequestKey) throws -> [FixtureFile]? {
    guard url.query.count > 0 else { return nil }
    var bare: NormalizedURL = url
    bare.query = []
    let all: [FixtureFile] = try files(for: bare, body: key.body)
    guard all.count > 0 else { return nil }
    let leaves: [LeafFiles] = try leafFiles(of: url)
    let siblings: [QueryItem] = leaves.count == 1 ? leaves[0].parameters : leaves.flatMap(\.parameters)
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
    let files: [FixtureFile] = key.patchPaths.count == 0 ? all : all.filter { !key.patchPaths.contains($0.path) }
    if files.count == 0 { return nil }
    if files.count == 1 && files[0].method == key.method, case .any = files[0].name.body { return files }
    var chosen: [FixtureFile] = files.filter { $0.method == key.method }.answering(key.body)
    if chosen.isEmpty && key.method == "HEAD" { chosen = files.filter { $0.method == "GET" }.answering(key.body) }
    return chosen.isEmpty ? nil : chosen
  }
}

extension NormalizedURL {
  fileprivate var hasOtherSpellings: Bool { !origin.isSecure || leaf.isEmpty }

  /// The URLs that a server would answer the same way.
  fileprivate var otherSpellings: [NormalizedURL] {
    let leaves: [String] = leaf.isEmpty ? ["", "index.html"] : [leaf]
    let all: [NormalizedURL] = [origin, origin.upgraded].compactMap { $0 }.flatMap { origin in
      leaves.map { NormalizedURL(origin: origin, folders: folders, leaf: $0, query: query) }
    }
    return Array(all.dropFirst())
  }
}
