import Foundation

/// The files that answer a key: one, or a sequence in order.
package struct Match: Sendable {
  package let tier: FixtureTier
  package let root: FixtureRoot
  package let files: [FixtureFile]
  /// Whether they refuse one credential of several, which a later choice may depend on.
  package var refusesCredential: Bool = false
  /// Whether they were found for the host's alias.
  package var isAliased: Bool = false

  package var isWildcard: Bool {
    tier == .path && Wildcard.occurs(in: files[0].path) && Wildcard.occurs(in: root.relativePath(of: files[0].path))
  }

  /// Whether `{secret}` has matched what may be no secret at all.
  var isForSecret: Bool { tier == .path && files[0].path.holds(Wildcard.secret) }

  package func narrowed(to variant: Variant) -> Match {
    Match(
      tier: tier, root: root, files: variant.files, refusesCredential: variant.refusesCredential, isAliased: isAliased)
  }
}

/// Resolves keys to files, tier by tier.
package final class FixtureStore: Sendable {
  /// The listing of each root, as ``consistently(repairs:withTops:)`` vouches for it.
  package struct Tops: Sendable {
    let listings: [Listing?]
  }

  package let roots: [FixtureRoot]
  /// Searched first, through all the tiers.
  package let scenarioRoots: [FixtureRoot]
  /// One test's own recordings, which are searched next.
  package let testRoots: [FixtureRoot]
  package let rules: KeyRules
  let quiet: Synchronized<Quiet?> = .init(nil)
  private let created: UInt64 = DispatchTime.now().uptimeNanoseconds

  /// Reads each root's `fixtures.config.json`, and adds `rules` to them.
  /// - Parameter test: Gives the name of the test. It is asked only if recordings are per test.
  package init(
    roots: [FixtureRoot], scenario: String? = nil, rules: MatchingRules = MatchingRules(),
    test: () throws -> String? = { nil }
  ) throws {
    if let scenario, scenario.contains("/") || !FixturePath.staysInside(scenario) {
      throw FixtureError(
        "'\(Wording.printable(scenario))' is not a scenario. Give the name of one folder in scenarios/.")
    }
    self.roots = roots
    scenarioRoots = scenario.map { name in roots.filter { !$0.isTopLevelOnly }.map { $0.scenario(name) } } ?? []
    self.rules = KeyRules(
      try (scenarioRoots + roots).reduce(rules) { $0.adding(try ConfigurationFile.rules(in: $1.path)) })
    try self.rules.aliases.refuseLoops()
    let folder: String? = self.rules.recordsPerTest ? try test().map(FixturePath.folderName(forTest:)) : nil
    testRoots = folder.map { name in roots.filter { !$0.isTopLevelOnly }.map { $0.test(name) } } ?? []
  }

  /// In the order in which they are searched.
  package var allRoots: [FixtureRoot] { scenarioRoots + testRoots + roots }

  /// What would answer now, for a caller that only asks.
  package func resolve(_ key: RequestKey) throws -> Match? {
    try resolve(key, tops: Tops(listings: listings(of: roots)), identities: Identities())
  }

  package func resolve(_ key: RequestKey, tops: Tops, identities: Identities) throws -> Match? {
    if scenarioRoots.count > 0,
      let match = try choose(from: files(for: key, in: scenarioRoots), for: key, identities: identities)
    {
      return match
    }
    if testRoots.count > 0,
      let match = try choose(from: files(for: key, in: testRoots), for: key, identities: identities)
    {
      return match
    }
    return try choose(
      from: files(for: key, in: roots, tops: tops.listings, isRecording: false), for: key, identities: identities)
  }

  /// The files of all the key's variants, in one layer of roots.
  /// - Parameter isRecording: Leaves out near matches, which would hide a request that should be saved.
  package func files(for key: RequestKey, in layer: [FixtureRoot], isRecording: Bool = false) throws -> Match? {
    try files(for: key, in: layer, tops: listings(of: layer), isRecording: isRecording)
  }

  /// Narrows the files of all the key's variants to those of the one that answers.
  package func choose(from all: Match?, for key: RequestKey, identities: Identities) throws -> Match? {
    guard let all, all.files.count > 1 || all.files[0].sidePath != nil else { return all }
    let variants: [Variant] = try Variant.all(in: all.files, for: key)
    var key: RequestKey = all.isAliased ? key.aliased ?? key : key
    if all.isForSecret {
      key.noteSecrets(matchedBy: all.files[0].name, inFolder: all.files[0].path.parentPath)
    }
    let isOwn: Bool = testRoots.count > 0 && testRoots.contains(all.root)
    return VariantChooser.choose(among: variants, for: key, rules: rules, identities: identities, isOwn: isOwn).map(
      all.narrowed)
  }

  func listings(of roots: [FixtureRoot]) throws -> [Listing?] {
    try roots.map { try ListingCache.shared.listing(at: $0.path) }
  }

  /// Whether any root has a host folder that could answer for `origin`.
  package func hasFolder(for origin: Origin) -> Bool {
    rules.aliases.target(of: origin).map(hasFolder(for:)) == true
      || allRoots.contains { root in
        guard !root.isTopLevelOnly,
          let hosts = try? ListingCache.shared.listing(at: root.path)?.hostPaths(cache: .shared)
        else {
          return false
        }
        return hosts[origin] != nil || origin.upgraded.map { hosts[$0] != nil } == true
      }
  }

  /// Whether a request that no file answers must stay away from the real server: a write whose method and path have a
  /// file for another query, body or condition was meant for that file.
  package func holdsBack(_ key: RequestKey) throws -> Bool {
    guard !["GET", "HEAD", "OPTIONS"].contains(key.method) else { return false }
    return try allRoots.contains { root in
      guard let top = try ListingCache.shared.listing(at: root.path) else { return false }
      let lookup = HostLookup(root: root, top: top, rules: rules)
      if !root.isTopLevelOnly, try lookup.knowsPath(of: key) || key.aliased.map(lookup.knowsPath) == true {
        return true
      }
      guard !rules.isExact, let wanted = LooseLookup(key, rules: rules) else { return false }
      return wanted.knowsMethod(in: try LooseIndex.of(root, top: top, checkedAfter: created))
    }
  }

  /// The names of the scenarios in all the roots.
  package var scenarioNames: [String] { roots.flatMap { $0.folders(in: FixturePath.scenarios) } }

  /// The first root's file at a relative path.
  package func file(at path: String) throws -> Match {
    let searched: [FixtureRoot] = scenarioRoots + roots
    guard FixturePath.staysInside(path),
      let root = searched.first(where: { FileStamp(path: $0.path + "/" + path) != nil })
    else {
      let folders: String = searched.map(\.path).joined(separator: ", ")
      throw FixtureError(Wording.printable("There is no fixture at \(path). Give a path inside one of: \(folders)"))
    }
    let full: String = root.path + "/" + path
    let name = FixtureName(reading: path.lastComponent)
    let file = FixtureFile(path: full, name: name, sidePath: full + FixtureName.headersSuffix)
    return Match(tier: .stub, root: root, files: [file])
  }

  // Indexed loops, because an iterator costs as much as a system call in unoptimised builds.
  private func files(
    for key: RequestKey, in roots: [FixtureRoot], tops: [Listing?], isRecording: Bool, mayBeLoose: Bool = true
  ) throws
    -> Match?
  {
    var lookups: [HostLookup] = []
    var hosts: [HostLookup] = []
    var index = 0
    while index < roots.count {
      let root: FixtureRoot = roots[index]
      let top: Listing? = tops[index]
      index += 1
      guard let top else { continue }
      let lookup = HostLookup(root: root, top: top, rules: rules)
      if !root.isTopLevelOnly, let files = try lookup.exact(key) { return Match(tier: .url, root: root, files: files) }
      if !root.isTopLevelOnly && lookup.hasHost(of: key) { hosts.append(lookup) }
      lookups.append(lookup)
    }
    if hosts.count > 0, let near = try nearFiles(for: key, in: hosts, isRecording: isRecording) { return near }
    // Page 3 is a miss where pages 1 and 2 are known, whatever loose file bears the same name.
    let mayBeLoose: Bool =
      try mayBeLoose && !rules.isExact && (hosts.count == 0 || !hosts.contains { try $0.knowsPath(of: key) })
    if let aliased = key.aliased {
      var match: Match? = try files(
        for: aliased, in: roots, tops: tops, isRecording: isRecording, mayBeLoose: mayBeLoose)
      match?.isAliased = true
      return match
    }
    guard mayBeLoose, let wanted = LooseLookup(key, rules: rules) else { return nil }
    // A bare stem is a guess, which must not keep a real reply from being recorded. A scenario's is meant.
    let triesStems: Bool = !isRecording || wanted.hasExtension || roots == scenarioRoots
    return try loose(wanted, in: lookups, triesStems: triesStems)
  }

  private func nearFiles(for key: RequestKey, in hosts: [HostLookup], isRecording: Bool) throws -> Match? {
    func first(_ tier: FixtureTier, _ find: (HostLookup) throws -> [FixtureFile]?) throws -> Match? {
      var index = 0
      while index < hosts.count {
        if let files = try find(hosts[index]) { return Match(tier: tier, root: hosts[index].root, files: files) }
        index += 1
      }
      return nil
    }
    if !isRecording {
      if let match = try first(.url, { try $0.byMeaning(key) }) { return match }
      if !rules.isExact, let match = try first(.path, { try $0.byPath(key) }) { return match }
    }
    let match: Match? = try first(.path) { try $0.byWildcard(key) }
    return isRecording && match?.isForSecret == true ? nil : match
  }

  private func loose(
    _ wanted: LooseLookup, in lookups: [HostLookup], triesStems: Bool, checkedAfter moment: UInt64? = nil
  ) throws
    -> Match?
  {
    var indexes: [LooseIndex] = []
    var mayBeStale = false
    while indexes.count < lookups.count {
      let lookup: HostLookup = lookups[indexes.count]
      let index: LooseIndex = try LooseIndex.of(lookup.root, top: lookup.top, checkedAfter: moment ?? created)
      if let files = try wanted.byName(in: index) { return Match(tier: .name, root: lookup.root, files: files) }
      if !index.isCheckedAlways { mayBeStale = true }
      indexes.append(index)
    }
    var position = 0
    while triesStems && position < indexes.count {
      if let files = try wanted.byStem(in: indexes[position]) {
        return Match(tier: .stem, root: lookups[position].root, files: files)
      }
      position += 1
    }
    return mayBeStale && moment == nil
      ? try loose(wanted, in: lookups, triesStems: triesStems, checkedAfter: .max) : nil
  }
}

extension [FixtureFile] {
  /// Those for this very body if there are any, else those for any body.
  func answering(_ body: BodyIdentity) -> [FixtureFile] {
    guard contains(where: { $0.name.body != .any }) else { return self }
    let best: BodySelector = body.ownSelectors.first { selector in contains { $0.name.body == selector } } ?? .any
    return filter { $0.name.body == best }
  }
}
