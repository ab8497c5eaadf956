import Foundation

/// The url and path tiers: files in the host folders of one root. Only the folders on the URL's path are read.
struct HostLookup {
  let root: FixtureRoot
  let top: Listing
  let rules: KeyRules

  func exact(_ key: RequestKey) throws -> [FixtureFile]? { try select(from: files(for: key.url), for: key) }

  func byPath(_ key: RequestKey) throws -> [FixtureFile]? {
    for var url in spellings(of: key.url) {
      if url != key.url, let found = try select(from: files(for: url), for: key) { return found }
      guard !url.query.isEmpty else { continue }
      url.query = []
      let assets: [FixtureFile] = try files(for: url).filter { MediaType.kind(ofExtension: $0.name.ext) != .data }
      if let found = try select(from: assets, for: key) { return found }
    }
    return nil
  }

  /// Whether a file answers this method and path under some query or body.
  func knowsPath(of key: RequestKey) throws -> Bool {
    try spellings(of: key.url).contains { url in
      try variants(of: url).contains { variants in
        variants.files.contains {
          Self.method(of: $0) == key.method || (key.method == "HEAD" && Self.method(of: $0) == "GET")
        }
      }
    }
  }

  /// The files for a path, whatever their method, query and body.
  func variants(of url: NormalizedURL) throws -> [Variants] {
    try ListingCache.shared.listings(in: top, origin: url.origin, folders: url.folders).compactMap {
      $0.variants(of: url.leaf)
    }
  }

  /// The files for a path and query, whatever their method and body.
  func files(for url: NormalizedURL) throws -> [FixtureFile] {
    let variants: [Variants] = try variants(of: url)
    var files: [FixtureFile] = variants.flatMap { $0.byQuery[url.query] ?? [] }
    if files.isEmpty {
      // A name may hold a parameter that has been listed as ignored or secret since it was written.
      files = variants.filter { $0.hasQueries(changedBy: rules) }.flatMap(\.files)
        .filter { rules.significant($0.name.query) == url.query }
    }
    return try files + longFiles(for: url)
  }

  private func longFiles(for url: NormalizedURL) throws -> [FixtureFile] {
    let parents: [Listing] = try ListingCache.shared.listings(in: top, origin: url.origin, folders: []) + [top]
    return try parents.filter(\.hasLongFolder).flatMap { parent in
      try ListingCache.shared.listing(at: parent.path + "/" + FixturePath.long)?.variants(
        of: Digest.of(url.description))?.files ?? []
    }
  }

  /// The URL, and the others that a server would answer the same way.
  private func spellings(of url: NormalizedURL) -> [NormalizedURL] {
    let origins: [Origin] = [url.origin] + (url.origin.upgraded.map { [$0] } ?? [])
    let leaves: [String] = url.leaf.isEmpty ? ["", "index.html"] : [url.leaf]
    return origins.flatMap { origin in
      leaves.map { NormalizedURL(origin: origin, folders: url.folders, leaf: $0, query: url.query) }
    }
  }

  private func select(from files: [FixtureFile], for key: RequestKey) throws -> [FixtureFile]? {
    var chosen: [FixtureFile] = files.filter { Self.method(of: $0) == key.method }.answering(key.body)
    if chosen.isEmpty && key.method == "HEAD" {
      chosen = files.filter { Self.method(of: $0) == "GET" }.answering(key.body)
    }
    return chosen.isEmpty ? nil : try chosen.asSequence(for: key)
  }

  static func method(of file: FixtureFile) -> String { file.name.method ?? "GET" }
}
