import Foundation

/// The url and path tiers, for one request: files in the host folders of one root. Only the folders on the URL's path
/// are read, and each of them once. Most paths have one folder and one file, and take the short ways here.
final class HostLookup {
  private struct Place {
    let origin: Origin
    let folders: [String]
    let listings: [Listing]
    /// The folders, in the host's or the root, that have a `~long` in them.
    let longParents: [Listing]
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

  func exact(_ key: RequestKey) throws -> [FixtureFile]? {
    try select(from: files(for: key.url, body: key.body), for: key)
  }

  func byPath(_ key: RequestKey) throws -> [FixtureFile]? {
    if let found = try asset(at: key.url, for: key) { return found }
    guard key.url.hasOtherSpellings else { return nil }
    for url in key.url.otherSpellings {
      if let found = try select(from: files(for: url, body: key.body), for: key) ?? asset(at: url, for: key) {
        return found
      }
    }
    return nil
  }

  /// Whether a file answers this method and path under some query or body.
  func knowsPath(of key: RequestKey) throws -> Bool {
    var known: [Variants] = try variants(of: key.url)
    if key.url.hasOtherSpellings { known += try key.url.otherSpellings.flatMap(variants(of:)) }
    return known.count > 0
      && known.contains {
        $0.files.contains { $0.method == key.method || (key.method == "HEAD" && $0.method == "GET") }
      }
  }

  /// The files for a path, whatever their method, query and body.
  func variants(of url: NormalizedURL) throws -> [Variants] {
    let listings: [Listing] = try place(of: url).listings
    guard listings.count == 1 else {
      return listings.count == 0 ? [] : listings.compactMap { $0.variants(of: url.leaf) }
    }
    guard let only = listings[0].variants(of: url.leaf) else { return [] }
    return [only]
  }

  /// The files for a path and query, whatever their method. Those for other bodies may be left out.
  func files(for url: NormalizedURL, body: BodyIdentity) throws -> [FixtureFile] {
    let variants: [Variants] = try variants(of: url)
    let files: [FixtureFile] =
      switch variants.count {
      case 0: []
      case 1: variants[0].files(with: url.query, body: body, rules: rules)
      default: variants.flatMap { $0.files(with: url.query, body: body, rules: rules) }
      }
    let longParents: [Listing] = try place(of: url).longParents
    guard longParents.count > 0 else { return files }
    return try files
      + longParents.flatMap { parent in
        try ListingCache.shared.listing(at: parent.path + "/" + FixturePath.long)?.variants(
          of: Digest.of(url.description))?.files ?? []
      }
  }

  private func asset(at url: NormalizedURL, for key: RequestKey) throws -> [FixtureFile]? {
    guard url.query.count > 0 else { return nil }
    var bare: NormalizedURL = url
    bare.query = []
    return try select(
      from: files(for: bare, body: key.body).filter { MediaType.kind(ofExtension: $0.name.ext) != .data }, for: key)
  }

  private func place(of url: NormalizedURL) throws -> Place {
    if let latest, latest.origin == url.origin, latest.folders == url.folders { return latest }
    let hosts: [Listing] = try ListingCache.shared.hostListings(in: top, origin: url.origin)
    let mayHaveLong: Bool = top.hasLongFolder || hosts.count > 1 || (hosts.count == 1 && hosts[0].hasLongFolder)
    let place = Place(
      origin: url.origin, folders: url.folders,
      listings: try ListingCache.shared.listings(below: hosts, folders: url.folders),
      longParents: mayHaveLong ? (hosts + [top]).filter(\.hasLongFolder) : [])
    latest = place
    return place
  }

  private func select(from files: [FixtureFile], for key: RequestKey) throws -> [FixtureFile]? {
    if files.count == 0 { return nil }
    if files.count == 1 && files[0].method == key.method, case .any = files[0].name.body { return files }
    var chosen: [FixtureFile] = files.filter { $0.method == key.method }.answering(key.body)
    if chosen.isEmpty && key.method == "HEAD" { chosen = files.filter { $0.method == "GET" }.answering(key.body) }
    return chosen.isEmpty ? nil : try chosen.asSequence(for: key)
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
