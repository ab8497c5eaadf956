import Foundation

/// The files that answer a key: one, or a sequence in order.
package struct Match: Sendable {
  package let tier: FixtureTier
  package let root: FixtureRoot
  package let files: [FixtureFile]
}

/// Resolves keys to files, tier by tier. It has no side effects.
package final class FixtureStore: Sendable {
  /// The listing of each root, as ``consistently(repairs:withTops:)`` vouches for it.
  package struct Tops: Sendable {
    let listings: [Listing?]
  }

  package let roots: [FixtureRoot]
  /// Searched first, through all the tiers.
  package let scenarioRoots: [FixtureRoot]
  package let rules: KeyRules
  let quiet: Synchronized<Quiet?> = .init(nil)
  private let created: UInt64 = DispatchTime.now().uptimeNanoseconds

  /// Reads each root's `fixtures.config.json`, and adds `rules` to them.
  package init(roots: [FixtureRoot], scenario: String? = nil, rules: MatchingRules = MatchingRules()) throws {
    if let scenario, scenario.contains("/") || !FixturePath.staysInside(scenario) {
      throw FixtureError(
        "'\(Wording.printable(scenario))' is not a scenario. Give the name of one folder in scenarios/.")
    }
    self.roots = roots
    scenarioRoots = scenario.map { name in roots.filter { !$0.isTopLevelOnly }.map { $0.scenario(name) } } ?? []
    self.rules = KeyRules(
      try (scenarioRoots + roots).reduce(rules) { $0.adding(try ConfigurationFile.rules(in: $1.path)) })
  }

  package func resolve(_ key: RequestKey) throws -> Match? {
    try resolve(key, tops: Tops(listings: listings(of: roots)))
  }

  /// - Parameters:
  ///   - usesPathTier: Off while recording, where a near match would hide a request that should be saved.
  ///   - onlyScenario: On while a scenario is being recorded.
  package func resolve(_ key: RequestKey, tops: Tops, usesPathTier: Bool = true, onlyScenario: Bool = false) throws
    -> Match?
  {
    if scenarioRoots.count > 0,
      let match = try resolve(key, in: scenarioRoots, tops: listings(of: scenarioRoots), usesPathTier: usesPathTier)
    {
      return match
    }
    return onlyScenario ? nil : try resolve(key, in: roots, tops: tops.listings, usesPathTier: usesPathTier)
  }

  func listings(of roots: [FixtureRoot]) throws -> [Listing?] {
    try roots.map { try ListingCache.shared.listing(at: $0.path) }
  }

  /// Whether any root has a host folder that could answer for `origin`.
  package func hasFolder(for origin: Origin) -> Bool {
    (scenarioRoots + roots).contains { root in
      guard !root.isTopLevelOnly, let hosts = try? ListingCache.shared.listing(at: root.path)?.hostPaths(cache: .shared)
      else {
        return false
      }
      return hosts[origin] != nil || origin.upgraded.map { hosts[$0] != nil } == true
    }
  }

  /// The names of the scenarios in all the roots.
  package var scenarioNames: [String] {
    roots.filter { !$0.isTopLevelOnly }.flatMap {
      (try? ListingCache.shared.listing(at: $0.path + "/" + FixturePath.scenarios)?.folders) ?? []
    }
  }

  /// The first root's file at a relative path.
  package func file(at path: String) throws -> (FixtureFile, FixtureRoot) {
    let searched: [FixtureRoot] = scenarioRoots + roots
    guard FixturePath.staysInside(path),
      let root = searched.first(where: { FileStamp(path: $0.path + "/" + path) != nil })
    else {
      let folders: String = searched.map(\.path).joined(separator: ", ")
      throw FixtureError(Wording.printable("A stub names the file \(path). Give a path inside one of: \(folders)"))
    }
    let full: String = root.path + "/" + path
    let name = FixtureName(reading: (path as NSString).lastPathComponent)
    return (FixtureFile(path: full, name: name, sidePath: full + FixtureName.headersSuffix), root)
  }

  // Indexed loops, because an iterator costs as much as a system call in unoptimised builds.
  private func resolve(_ key: RequestKey, in roots: [FixtureRoot], tops: [Listing?], usesPathTier: Bool) throws
    -> Match?
  {
    var lookups: [HostLookup] = []
    var index = 0
    while index < roots.count {
      let root: FixtureRoot = roots[index]
      let top: Listing? = tops[index]
      index &+= 1
      guard let top else { continue }
      let lookup = HostLookup(root: root, top: top, rules: rules)
      if !root.isTopLevelOnly, let files = try lookup.exact(key) { return Match(tier: .url, root: root, files: files) }
      lookups.append(lookup)
    }
    guard !rules.isExact else { return nil }
    var isKnown = false
    index = 0
    while index < lookups.count {
      let lookup: HostLookup = lookups[index]
      index &+= 1
      guard !lookup.root.isTopLevelOnly else { continue }
      if usesPathTier, let files = try lookup.byPath(key) { return Match(tier: .path, root: lookup.root, files: files) }
      if try lookup.knowsPath(of: key) { isKnown = true }
    }
    // Page 3 is a miss where pages 1 and 2 are known, whatever loose file bears the same name.
    guard !isKnown, let wanted = LooseLookup(key, rules: rules) else { return nil }
    return try loose(wanted, in: lookups)
  }

  private func loose(_ wanted: LooseLookup, in lookups: [HostLookup], checkedAfter moment: UInt64? = nil) throws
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
    while position < indexes.count {
      if let files = try wanted.byStem(in: indexes[position]) {
        return Match(tier: .stem, root: lookups[position].root, files: files)
      }
      position &+= 1
    }
    return mayBeStale && moment == nil ? try loose(wanted, in: lookups, checkedAfter: .max) : nil
  }
}

extension [FixtureFile] {
  /// The files in the order of their positions. Two at one position are an error, never a guess.
  func asSequence(for key: RequestKey) throws -> [FixtureFile] {
    guard count > 1 else { return self }
    let ordered: [FixtureFile] = sorted { ($0.name.position, $0.path) < ($1.name.position, $1.path) }
    guard let twin = zip(ordered, ordered.dropFirst()).first(where: { $0.name.position == $1.name.position })?.0 else {
      return ordered
    }
    throw FixtureError(ambiguous: ordered.filter { $0.name.position == twin.name.position }, for: key)
  }

  /// Those for this very body if there are any, else those for any body.
  func answering(_ body: BodyIdentity) -> [FixtureFile] {
    guard contains(where: { $0.name.body != .any }) else { return self }
    let best: BodySelector = body.ownSelectors.first { selector in contains { $0.name.body == selector } } ?? .any
    return filter { $0.name.body == best }
  }
}

extension FixtureError {
  init(ambiguous files: [FixtureFile], for key: RequestKey) {
    let names: String = files.map { "\n  " + Wording.printable($0.path) }.sorted().prefix(10).joined()
    self.init("\(files.count) files answer \(key) equally well. Remove or rename all but one:\(names)")
  }
}
