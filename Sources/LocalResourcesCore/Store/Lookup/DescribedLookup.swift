import Foundation

/// Finds files by their `.request` files, where their names have not decided.
extension HostLookup {
  /// Whether the files that the key names answer, whatever other `.request` files say.
  func isCertain(_ files: [FixtureFile], for key: RequestKey) throws -> Bool {
    guard key.sent != nil, try files[0].hasRequestFile || hasRequestFiles(beside: key.url) else { return true }
    guard files[0].name.body != .any else { return false }
    guard try files[0].description(rules: rules) != nil else { return true }
    // A key leaves out what may be a secret, and another file may be for this very value.
    return try key.urlSecrets.isEmpty && key.body.secrets.isEmpty && answerByName(files, key)
  }

  /// False if a `.request` file says other than the name does.
  func answerByName(_ files: [FixtureFile], _ key: RequestKey) throws -> Bool {
    try key.sent == nil
      || files.allSatisfy { try !$0.hasRequestFile || $0.description(rules: rules)?.isJustFor(key) != false }
  }

  /// Among the files for the very path.
  func described(_ key: RequestKey) throws -> Match? {
    try hasRequestFiles(beside: key.url) ? best(among: leafFiles(of: key.url), for: key) : nil
  }

  /// Among the paths with wildcards, and the long URLs.
  func describedElsewhere(_ key: RequestKey) throws -> Match? {
    guard let sent = key.sent else { return nil }
    var match: Match?
    _ = try run(
      WildcardLookup(url: key.url) { leaves, _ in
        match = try self.best(among: leaves, for: key)
        return match?.files
      })
    if let match { return match }
    let candidates = try longListings(of: key.url).flatMap { listing in
      try DescribedFiles.at(listing.path, rules: rules).candidates(for: sent, among: listing.files, in: listing)
    }
    return try self.match(among: candidates, for: key)
  }

  private func hasRequestFiles(beside url: NormalizedURL) throws -> Bool {
    let leaves = try leafFiles(of: url)
    return leaves.count == 1 ? leaves[0].hasRequestFiles : leaves.count > 1 && leaves.contains { $0.hasRequestFiles }
  }

  private func best(among leaves: [LeafFiles], for key: RequestKey) throws -> Match? {
    guard let sent = key.sent else { return nil }
    let candidates = try leaves.filter(\.hasRequestFiles).flatMap { leaf in
      let place = leaf.files[0].path.parentPath + "/" + leaf.files[0].name.text
      return try DescribedFiles.at(place, rules: rules).candidates(for: sent, among: leaf.files, in: leaf)
    }
    return try match(among: candidates, for: key)
  }

  /// A fit wins only if every other has a slot wherever it has one, and more.
  private func match(among all: [DescribedFiles.Candidate], for key: RequestKey) throws -> Match? {
    let candidates = all.filter { !key.patchPaths.contains($0.file.path) }
    guard let best = candidates.min(by: { $0.fit.places.count < $1.fit.places.count }) else { return nil }
    let name = best.file.name
    let (variants, others) = (
      candidates.filter { $0.file.isVariant(of: best.file) }, candidates.filter { !$0.file.isVariant(of: best.file) }
    )
    guard others.allSatisfy({ best.fit.places.isStrictSubset(of: $0.fit.places) }) else { return nil }
    var named = key
    named.identify(as: BodyIdentity(name.body), secrets: best.fit.secrets(of: key, rules: rules))
    (named.url.leaf, named.url.query) = (name.text, name.query)
    let leaf = try ListingCache.shared.listing(at: best.file.path.parentPath)?.leafFiles(of: name.text)
    let files = (leaf?.files(with: name.query, body: named.body, rules: rules) ?? []).filter { file in
      file.isVariant(of: best.file) && variants.contains { $0.file.name.variant == file.name.variant }
    }
    return files.isEmpty
      ? nil : Match(tier: .url, root: root, files: files, described: .init(fit: best.fit, key: named))
  }
}

extension FixtureFile {
  fileprivate func isVariant(of other: FixtureFile) -> Bool {
    (name.text, name.query, name.body, method) == (other.name.text, other.name.query, other.name.body, other.method)
      && path.parentPath == other.path.parentPath
  }
}
