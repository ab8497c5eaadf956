import Foundation

/// The files that answer a key: one, or a sequence in order.
package struct Match: Sendable {
  /// How the request fits, and its key as the files know it. A class keeps every match cheap to copy.
  package final class Described: Sendable {
    package let fit: Fit
    package let key: RequestKey

    init(fit: Fit, key: RequestKey) { (self.fit, self.key) = (fit, key) }
  }

  package let tier: FixtureTier
  package let root: FixtureRoot
  package var files: [FixtureFile]
  /// Whether they refuse one credential of several, which a later choice may depend on.
  package var refusesCredential: Bool = false
  /// Whether they were found for the host's alias.
  package var isAliased: Bool = false
  /// Set if a `.request` file has found them.
  package var described: Described?

  package var isWildcard: Bool {
    tier == .path && Wildcard.occurs(in: files[0].path) && Wildcard.occurs(in: root.relativePath(of: files[0].path))
  }

  /// Whether `{secret}` has matched what may be no secret at all.
  var isForSecret: Bool { tier == .path && files[0].path.holds(Wildcard.secret) }

  package func narrowed(to variant: Variant) -> Match {
    var match = self
    (match.files, match.refusesCredential) = (variant.files, variant.refusesCredential)
    return match
  }
}

/// Resolves keys to files, tier by tier.
package final class FixtureStore: Sendable {
  /// The listing of each root, as ``consistently(repairs:withTops:)`` vouches for it.
  package struct Tops: Sendable {
    /// Less the roots that do not exist.
    let listings: [(root: FixtureRoot, top: Listing)]

    init(of roots: [FixtureRoot]) throws {
      listings = try roots.compactMap { root in try ListingCache.shared.listing(at: root.path).map { (root, $0) } }
    }
  }

  package let roots: [FixtureRoot]
  /// Searched first, through all the tiers.
  package let scenarioRoots: [FixtureRoot]
  /// One test's own recordings, which are searched next.
  package let testRoots: [FixtureRoot]
  package let rules: KeyRules
  private let quiet: Synchronized<Quiet?> = .init(nil)
  private let created: UInt64 = DispatchTime.now().uptimeNanoseconds

  /// Reads each root's `fixtures.config.json`, and adds `rules` to them.
  /// - Parameter test: Gives the name of the test's own folder. It is not asked if recordings are shared.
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
      try (scenarioRoots + roots).reduce(rules) {
        $0.adding(try ConfigurationFile.rules(in: $1.path))
      })
    try self.rules.aliases.refuseLoops()
    let folder = self.rules.sharesRecordings ? nil : try test()
    testRoots = folder.map { name in roots.filter { !$0.isTopLevelOnly }.map { $0.test(name) } } ?? []
  }

  /// In the order in which they are searched.
  package var layers: [[FixtureRoot]] { [scenarioRoots, testRoots, roots] }
  package var allRoots: [FixtureRoot] { layers.flatMap { $0 } }

  /// What would answer now, for a caller that only asks.
  package func resolve(_ key: RequestKey) throws -> Match? {
    try resolve(key, tops: Tops(of: roots), identities: Identities())
  }

  package func resolve(_ key: RequestKey, tops: Tops, identities: Identities) throws -> Match? {
    func choice(in layer: [FixtureRoot]) throws -> Match? {
      layer.isEmpty ? nil : try choose(from: files(for: key, in: layer), for: key, identities: identities)
    }
    if let match = try choice(in: scenarioRoots) ?? choice(in: testRoots) { return match }
    let all = try files(for: key, in: roots, tops: tops, isRecording: false)
    return try choose(from: all, for: key, identities: identities)
  }

  /// The files of all the key's variants, in one layer of roots.
  /// - Parameter isRecording: Leaves out near matches, which would hide a request that should be saved.
  package func files(for key: RequestKey, in layer: [FixtureRoot], isRecording: Bool = false) throws -> Match? {
    try files(for: key, in: layer, tops: Tops(of: layer), isRecording: isRecording)
  }

  /// Narrows the files of all the key's variants to those of the one that answers.
  package func choose(from all: Match?, for key: RequestKey, identities: Identities) throws -> Match? {
    guard let all, all.files.count > 1 || all.files[0].sidePath != nil else { return all }
    let variants = try Variant.all(in: all.files, for: key)
    var key = all.described?.key ?? (all.isAliased ? key.aliased ?? key : key)
    if all.isForSecret { key.noteSecrets(matchedBy: all.files[0].name, inFolder: all.files[0].path.parentPath) }
    let isOwn = !testRoots.isEmpty && testRoots.contains(all.root)
    let chosen = VariantChooser.choose(among: variants, for: key, rules: rules, identities: identities, isOwn: isOwn)
    return chosen.map(all.narrowed)
  }

  /// Whether any root has a host folder that could answer for `origin`.
  package func hasFolder(for origin: Origin) -> Bool {
    if let alias = rules.aliases.target(of: origin), hasFolder(for: alias) { return true }
    return allRoots.contains { root in
      !root.isTopLevelOnly && (try? ListingCache.shared.listing(at: root.path)?.hasFolder(for: origin)) == true
    }
  }

  /// Whether a request that no file answers must stay away from the real server: a write whose method and path have a
  /// file for another query, body or condition was meant for that file.
  package func holdsBack(_ key: RequestKey) throws -> Bool {
    guard !["GET", "HEAD", "OPTIONS"].contains(key.method) else { return false }
    return try Tops(of: allRoots).listings.contains { root, top in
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
    let searched = scenarioRoots + roots
    guard !FixturePath.isControlFile(path.lastComponent), !FixtureName.isSideFile(path.lastComponent) else {
      throw FixtureError(Wording.printable("\(path) describes other files, and is no fixture. Name a reply's body."))
    }
    guard FixturePath.staysInside(path),
      let root = searched.first(where: { FileStamp(path: $0.path + "/" + path) != nil })
    else {
      let folders = searched.map(\.path).joined(separator: ", ")
      throw FixtureError(Wording.printable("There is no fixture at \(path). Give a path inside one of: \(folders)"))
    }
    return Match(tier: .stub, root: root, files: [FixtureFile(at: root.path + "/" + path)])
  }

  private func files(
    for key: RequestKey, in roots: [FixtureRoot], tops: Tops, isRecording: Bool, mayBeLoose: Bool = true
  ) throws -> Match? {
    var lookups: [HostLookup] = []
    var hosts: [HostLookup] = []
    for (root, top) in tops.listings {
      let lookup = HostLookup(root: root, top: top, rules: rules)
      lookups.append(lookup)
      guard !root.isTopLevelOnly, try lookup.hasHost(of: key) else { continue }
      let exact = try lookup.exact(key).map { Match(tier: .url, root: root, files: $0) }
      if let exact, try lookup.isCertain(exact.files, for: key) { return exact }
      if let described = try lookup.described(key) { return described }
      if let exact, try lookup.answerByName(exact.files, key) { return exact }
      hosts.append(lookup)
    }
    if !hosts.isEmpty, let near = try nearFiles(for: key, in: hosts, isRecording: isRecording) { return near }
    // Page 3 is a miss where pages 1 and 2 are known, whatever loose file bears the same name.
    let mayBeLoose = try mayBeLoose && !rules.isExact && !hosts.contains { try $0.knowsPath(of: key) }
    if let aliased = key.aliased {
      var match = try files(for: aliased, in: roots, tops: tops, isRecording: isRecording, mayBeLoose: mayBeLoose)
      match?.isAliased = true
      return match
    }
    guard mayBeLoose, let wanted = LooseLookup(key, rules: rules) else { return nil }
    // A bare stem is a guess, which must not keep a real reply from being recorded. A scenario's is meant.
    let triesStems = !isRecording || wanted.hasExtension || roots == scenarioRoots
    return try loose(wanted, in: lookups, triesStems: triesStems)
  }

  private func nearFiles(for key: RequestKey, in hosts: [HostLookup], isRecording: Bool) throws -> Match? {
    func first(_ tier: FixtureTier, _ find: (HostLookup) throws -> [FixtureFile]?) throws -> Match? {
      for host in hosts {
        guard let files = try find(host), try host.answerByName(files, key) else { continue }
        return Match(tier: tier, root: host.root, files: files)
      }
      return nil
    }
    if !isRecording {
      if let match = try first(.url, { try $0.byMeaning(key) }) { return match }
      if !rules.isExact, let match = try first(.path, { try $0.byPath(key) }) { return match }
    }
    for host in hosts {
      guard let match = try host.describedElsewhere(key) else { continue }
      // While recording, another spelling of a request gets its own file.
      if try !isRecording || !host.answerByName(match.files, key) { return match }
    }
    let match = try first(.path) { try $0.byWildcard(key) }
    return isRecording && match?.isForSecret == true ? nil : match
  }

  private func loose(
    _ wanted: LooseLookup, in lookups: [HostLookup], triesStems: Bool, checkedAfter moment: UInt64? = nil
  ) throws -> Match? {
    var indexes: [LooseIndex] = []
    for lookup in lookups {
      let index = try LooseIndex.of(lookup.root, top: lookup.top, checkedAfter: moment ?? created)
      if let files = try wanted.byName(in: index) { return Match(tier: .name, root: lookup.root, files: files) }
      indexes.append(index)
    }
    for index in indexes where triesStems {
      if let files = try wanted.byStem(in: index) { return Match(tier: .stem, root: index.root, files: files) }
    }
    let mayBeStale = moment == nil && !indexes.allSatisfy(\.isCheckedAlways)
    return mayBeStale ? try loose(wanted, in: lookups, triesStems: triesStems, checkedAfter: .max) : nil
  }
}

extension FixtureStore {
  /// The roots as they were at a moment when no writer was at work.
  struct Quiet: Sendable {
    let stamps: [(path: String, stamp: FileStamp?)]
    let tops: Tops
  }

  /// Runs `read` so that it sees each writer's changes wholly or not at all. It may run twice.
  /// - Parameter repairs: Whether to finish what an interrupted writer left, rather than report it.
  package func consistently<Value>(repairs: Bool = false, _ read: () throws -> Value) throws -> Value {
    try consistently(repairs: repairs, withTops: { _ in try read() })
  }

  /// A writer changes its root's own stamp before anything else, so an unchanged stamp proves that none came between,
  /// and the lock is only taken while the folder is being written to. It also vouches for the roots' listings, which
  /// `read` is given.
  package func consistently<Value>(repairs: Bool, withTops read: (Tops) throws -> Value) throws -> Value {
    if let before = quiet.current {
      do {
        let value = try read(before.tops)
        if isUnchanged(since: before) { return value }
      } catch {
        if isUnchanged(since: before) { throw error }
      }
    }
    let locks = try roots.compactMap { try FolderLock.forReading($0.path, repairs: repairs) }
    defer { for lock in locks { lock.release() } }
    let now = FileStamp.now
    let stamps = roots.map { (path: $0.path, stamp: FileStamp(path: $0.path)) }
    let tops = try Tops(of: roots)
    quiet.withLock {
      $0 = stamps.allSatisfy { $0.stamp?.isSettled(at: now) ?? true } ? Quiet(stamps: stamps, tops: tops) : nil
    }
    return try read(tops)
  }

  private func isUnchanged(since before: Quiet) -> Bool {
    before.stamps.allSatisfy { FileStamp(path: $0.path) == $0.stamp }
  }
}

/// How a request was answered. An earlier tier wins over a later one.
public enum FixtureTier: String, Sendable, CaseIterable {
  /// A stub written in code.
  case stub
  /// The file for this method, origin, path and query.
  case url
  /// The file for this path: without a query that selects nothing for an asset, under https for http, or a folder's `index.html`.
  /// A file whose name has wildcards answers in this tier too.
  case path
  /// A loose file named like the URL's last component.
  case name
  /// A loose file with the same name but another extension, or none.
  case stem
  /// The real server.
  case network
}
