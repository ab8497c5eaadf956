import Foundation

/// A fixture that almost answers a request.
package struct NearMiss: Sendable {
  /// Relative to its root.
  package let file: String
  package let difference: String

  private static let limit: Int = 3

  /// Looks only along the URL's own path and in its neighbours, never through the whole tree.
  static func find(for key: RequestKey, in store: FixtureStore, ledger: SecretLedger) -> [NearMiss] {
    let found = store.allRoots.flatMap { root -> [NearMiss] in
      guard let top = try? ListingCache.shared.listing(at: root.path) else { return [] }
      let search = NearMissSearch(ledger: ledger, key: key.aliased ?? key, root: root, top: top, rules: store.rules)
      return (try? search.run(limit: limit)) ?? []
    }
    return Array((inRenamedTest(for: key, in: store) + found).prefix(limit))
  }

  /// A test that has no folder may have had another name when it was recorded.
  private static func inRenamedTest(for key: RequestKey, in store: FixtureStore) -> [NearMiss] {
    guard let own = store.testRoots.first?.path.lastComponent, !store.testRoots.contains(where: \.exists) else {
      return []
    }
    return store.roots.compactMap { root in
      let ranked: [(gap: Int, name: String)] = root.folders(in: FixturePath.tests).map {
        (NearMissSearch.gap($0, own), $0)
      }
      for (_, name) in ranked.sorted(by: <).prefix(500) {
        guard let file = try? store.files(for: key, in: [root.test(name)])?.files.first else { continue }
        let advice =
          "it is another test's, and is lent only if it came before any write and all tests agree on it; if that is "
          + "this test's old name, rename its folder \(own)"
        return NearMiss(file: root.relativePath(of: file.path), difference: advice)
      }
      return nil
    }
  }
}

private struct NearMissSearch {
  /// How many `.request` files are read for one message.
  private static let comparedLimit: Int = 100

  let ledger: SecretLedger
  let key: RequestKey
  let root: FixtureRoot
  let top: Listing
  let rules: KeyRules

  func run(limit: Int) throws -> [NearMiss] {
    guard !root.isTopLevelOnly else { return try loose(limit: limit) }
    let samePath = try described(limit: limit) ?? leafFiles(of: key.url, note: nil, limit: limit)
    guard samePath.isEmpty else { return samePath }
    let misnamed = try Misnaming.nearMisses(for: key, in: root, top: top)
    guard misnamed.isEmpty else { return misnamed }
    let wild = try WildcardAdvice.nearMiss(for: key, in: root, top: top).map { [$0] } ?? []
    let near = try otherPaths(limit: limit).filter { $0.file != wild.first?.file }
    return try otherOrigins() + wild + near + loose(limit: limit)
  }

  /// Nil unless the nearest files for the method and path have `.request` files that the request differs from.
  private func described(limit: Int) throws -> [NearMiss]? {
    let lookup = HostLookup(root: root, top: top, rules: rules)
    let isCandidate: (FixtureFile) -> Bool = { $0.hasRequestFile && $0.method == key.method }
    let files =
      try lookup.leafFiles(of: key.url).flatMap(\.files) + (lookup.wildFiles(of: key.url, where: isCandidate) ?? [])
      + lookup.longListings(of: key.url).flatMap(\.files)
    guard files.contains(where: isCandidate), let sent = key.sent, let request = BlankedRequest(key, ledger: ledger)
    else { return nil }
    let nearest = files.filter(isCandidate).map { (Difference.distance(from: $0, to: key), $0) }
      .sorted { ($0.0, $0.1.path) < ($1.0, $1.1.path) }.prefix(Self.comparedLimit).map(\.1)
    let ranked = try nearest.compactMap { file -> (file: FixtureFile, differences: FieldDifferences)? in
      guard let description = try file.description(rules: rules), description.url.folders.count == key.url.folders.count
      else { return nil }
      return (file, FieldDifferences(from: description, to: request, of: sent))
    }
    .sorted { $0.differences.phrases.count < $1.differences.phrases.count }
    let fitting = ranked.prefix { $0.differences.phrases.isEmpty }
    guard !ranked.isEmpty else { return nil }
    return (fitting.isEmpty ? ranked[...] : fitting).prefix(limit).map { file, differences in
      let words =
        fitting.isEmpty
        ? differences.explanation(editing: "its \(FixtureName.requestSuffix) file").joined(separator: "; ")
        : Difference.conditions(
          of: file, key: (try? lookup.described(key) ?? lookup.describedElsewhere(key))?.described?.key, rules: rules)
          ?? "the request fits it and another file equally well; make their \(FixtureName.requestSuffix) files differ, or remove one"
      return NearMiss(file: root.relativePath(of: file.path), difference: words)
    }
  }

  private func leafFiles(of url: NormalizedURL, note: String?, limit: Int) throws -> [NearMiss] {
    let lookup = HostLookup(root: root, top: top, rules: rules)
    let files = try lookup.leafFiles(of: url).flatMap(\.files)
    return describe(try files.isEmpty ? lookup.wildFiles(of: url) ?? [] : files, note: note, limit: limit)
  }

  private func describe(_ files: [FixtureFile], note: String?, limit: Int) -> [NearMiss] {
    let ranked = files.filter { $0.name.position == 1 }.map {
      (distance: Difference.distance(from: $0, to: key), file: $0)
    }
    return ranked.sorted { ($0.distance, $0.file.path) < ($1.distance, $1.file.path) }.prefix(limit).map { _, file in
      // Where the file is for another URL, its conditions are not the cause.
      let all =
        (note.map { [$0] } ?? [])
        + Difference.phrases(from: file, to: key, among: files, rules: rules, mayBeConditions: note == nil)
      let difference = all.isEmpty ? "only the url tier is on" : all.joined(separator: "; ")
      return NearMiss(file: root.relativePath(of: file.path), difference: difference)
    }
  }

  private func otherOrigins() throws -> [NearMiss] {
    let origins: [Origin] = try top.hostPaths(cache: .shared).keys.filter { $0 != key.url.origin }
    let ranked = origins.map { (Self.gap($0.host, key.url.origin.host), $0.description, $0) }
      .sorted { ($0.0, $0.1) < ($1.0, $1.1) }.prefix(20).map(\.2)
    return try ranked.flatMap { origin in
      var url = key.url
      url.origin = origin
      let names = [key.url.origin, origin].map {
        JSONScanner.quoted($0 == origin ? $0.description : "\($0.host):\($0.port)")
      }
      let advice = "if they are one server, put \"aliases\": {\(names[0]): \(names[1])} in \(FixturePath.configuration)"
      return try leafFiles(of: url, note: "it is for \(origin), not \(key.url.origin); \(advice)", limit: 1)
    }
  }

  /// Paths that differ by a trailing slash, or by a little in one segment.
  private func otherPaths(limit: Int) throws -> [NearMiss] {
    let own = key.url
    var paths = [own.leaf.isEmpty ? own.folders : own.folders + [own.leaf, ""]]
    for depth in (max(0, own.folders.count - 16)...own.folders.count).reversed() {
      let listings = try ListingCache.shared.listings(
        in: top, origin: own.origin, folders: Array(own.folders[..<depth]))
      let isLeaf = depth == own.folders.count
      let names = listings.flatMap {
        isLeaf ? $0.files.map(\.name.text) : $0.folders.map(FixturePath.segment(ofFolder:))
      }
      paths += Self.similar(to: isLeaf ? own.leaf : own.folders[depth], among: names, limit: limit).map { name in
        var path = own.folders + [own.leaf]
        path[depth] = name
        return path
      }
    }
    return try paths.flatMap { path -> [NearMiss] in
      guard let leaf = path.last else { return [] }
      let url = NormalizedURL(origin: own.origin, folders: path.dropLast(), leaf: leaf, query: own.query)
      let how = url.path.equalsIgnoringCase(own.path) ? " (case matters)" : ""
      return try leafFiles(of: url, note: "its path is \(url.path), not \(own.path)\(how)", limit: 1)
    }
  }

  private func loose(limit: Int) throws -> [NearMiss] {
    guard let wanted = LooseLookup(key, rules: rules) else { return [] }
    let index = try LooseIndex.of(root, top: top, checkedAfter: 0)
    let siblings = wanted.siblings(in: index)
    let stems = [wanted.stem] + Self.similar(to: wanted.stem, among: index.stems, limit: limit)
    return stems.flatMap { stem -> [NearMiss] in
      let refused = (stem == wanted.stem ? index.entries(withStem: stem) : []).compactMap { entry in
        wanted.objection(to: entry, siblings: siblings).map {
          NearMiss(file: root.relativePath(of: entry.file.path), difference: $0)
        }
      }
      let files = index.entries(withStem: stem) {
        refused.isEmpty || wanted.objection(to: $0, siblings: siblings) == nil
      }.map(\.file)
      let name = files.first?.name.text
      let note = name.flatMap {
        $0 == key.url.leaf ? nil : "it is a loose file for \($0), not \(key.url.leaf)"
      }
      return describe(files.filter { $0.name.text == name }, note: note, limit: 1)
        + refused.sorted { $0.file < $1.file }
    }
  }

  private static func similar(to wanted: String, among names: some Sequence<String>, limit: Int) -> [String] {
    let allowed = min(5, max(2, wanted.utf8.count / 3))
    let near = Set(names.filter { $0 != wanted && gap($0, wanted) <= allowed })
    return near.map { (gap($0, wanted), $0) }.sorted(by: <).prefix(limit).map(\.1)
  }

  /// How much is left once a shared start and end are taken off. Unlike an edit distance, it takes one pass.
  static func gap(_ left: String, _ right: String) -> Int {
    left.withCString { first in
      right.withCString { second in
        var start = 0
        var leftEnd = strlen(first)
        var rightEnd = strlen(second)
        while start < leftEnd && start < rightEnd && first[start] | 0x20 == second[start] | 0x20 { start += 1 }
        while leftEnd > start && rightEnd > start && first[leftEnd &- 1] | 0x20 == second[rightEnd &- 1] | 0x20 {
          leftEnd -= 1
          rightEnd -= 1
        }
        return (leftEnd > rightEnd ? leftEnd : rightEnd) &- start
      }
    }
  }
}
