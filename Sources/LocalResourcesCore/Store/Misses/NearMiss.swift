import Foundation

/// A fixture that almost answers a request.
package struct NearMiss: Sendable {
  /// Relative to its root.
  package let file: String
  package let difference: String

  private static let limit: Int = 3

  /// Looks only along the URL's own path and in its neighbours, never through the whole tree.
  static func find(for key: RequestKey, in store: FixtureStore) -> [NearMiss] {
    let found = store.allRoots.flatMap { root -> [NearMiss] in
      guard let top = try? ListingCache.shared.listing(at: root.path) else { return [] }
      let search = NearMissSearch(key: key.aliased ?? key, root: root, top: top, rules: store.rules)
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
  let key: RequestKey
  let root: FixtureRoot
  let top: Listing
  let rules: KeyRules

  func run(limit: Int) throws -> [NearMiss] {
    guard !root.isTopLevelOnly else { return try loose(limit: limit) }
    let samePath = try leafFiles(of: key.url, note: nil, limit: limit)
    guard samePath.isEmpty else { return samePath }
    let misnamed = try Misnaming.nearMisses(for: key, in: root, top: top)
    guard misnamed.isEmpty else { return misnamed }
    let wild = try WildcardAdvice.nearMiss(for: key, in: root, top: top).map { [$0] } ?? []
    let near = try otherPaths(limit: limit).filter { $0.file != wild.first?.file }
    return try otherOrigins() + wild + near + loose(limit: limit)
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
      let all = (note.map { [$0] } ?? []) + Difference.phrases(from: file, to: key, among: files, rules: rules)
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
      return try leafFiles(of: url, note: "it is for \(origin), not \(key.url.origin)", limit: 1)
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

/// How a fixture's method, query and body differ from a request's.
private enum Difference {
  private static let excerptLength: Int = 60
  private static let pagingWords: [String] = ["page", "offset", "cursor", "after", "before", "skip", "start"]

  static func distance(from file: FixtureFile, to key: RequestKey) -> Int {
    let stored = file.name.query
    let asked = key.url.query
    let shared = stored.count { asked.contains($0) }
    let sameNames = stored.count { item in asked.contains { $0.name == item.name } }
    // Another value counts 2, a missing parameter 3 and another body 1.
    let query = 3 * (stored.count + asked.count) - 4 * sameNames - 2 * shared
    let body = key.body.isAnswered(by: file.name.body) ? 0 : 1
    return (file.method == key.method ? 0 : 1000) + query + body
  }

  static func phrases(from file: FixtureFile, to key: RequestKey, among neighbours: [FixtureFile], rules: KeyRules)
    -> [String]
  {
    var phrases: [String] = []
    let method = file.method
    if method != key.method { phrases.append("it answers \(method), not \(key.method)") }
    let stored = rules.significant(inName: file.name.query).map { item in
      key.url.query.first { Wildcard.matches([item], [$0]) } ?? item
    }
    let isBareAsset = stored.isEmpty && MediaType.kind(ofExtension: file.name.ext) != .data
    if isBareAsset,
      let objection = QuerySelection.objection(to: key.url.query, by: file, siblings: neighbours.flatMap(\.name.query))
    {
      return phrases + [objection]
    }
    phrases += query(stored: stored, asked: key.url.query, among: phrases.isEmpty ? neighbours : nil)
    if !key.body.isAnswered(by: file.name.body) { phrases.append(body(of: file, key: key)) }
    return phrases.isEmpty ? conditions(of: file, key: key, rules: rules).map { [$0] } ?? [] : phrases
  }

  /// Why a file for this very key does not answer.
  private static func conditions(of file: FixtureFile, key: RequestKey, rules: KeyRules) -> String? {
    guard let variant = try? Variant.all(in: [file], for: key).first else { return nil }
    var key = key
    key.noteSecrets(matchedBy: file.name, inFolder: file.path.parentPath)
    if let objection = variant.objection(to: RequestTraits(key, rules: rules)) { return objection }
    guard let conditions = variant.conditions, conditions.hasCredential != nil else { return nil }
    guard variant.status != 401 else { return "it is a 401 for a request without this one's credential" }
    let names: [String] = conditions.marks.filter { !$0.value.isEmpty }.keys.sorted()
    guard !names.isEmpty else { return nil }
    return "it was recorded for another value of \(names.joined(separator: ", ")), and values get different replies; "
      + "send one that was recorded, or if it is no secret, list it under \"keep\" and record again"
  }

  /// - Parameter neighbours: The files for the same path. Nil where no advice is wanted.
  private static func query(stored: [QueryItem], asked: [QueryItem], among neighbours: [FixtureFile]?) -> [String] {
    let left = Dictionary(grouping: stored, by: \.name)
    let right = Dictionary(grouping: asked, by: \.name)
    let names: [String] = Array(Set(left.keys).union(right.keys).filter { left[$0] != right[$0] }.sorted().prefix(5))
    guard !names.isEmpty else { return [] }
    let phrases = names.map { name in
      switch (left[name].map(QueryItem.text(of:)), right[name].map(QueryItem.text(of:))) {
      case (let has?, let wanted?): "it has \(has), not \(wanted)"
      case (let has?, nil): "it has \(has), and the request does not"
      case (nil, let wanted): "it lacks \(wanted ?? name)"
      }
    }
    guard let neighbours, mayBeIgnored(names, among: neighbours) else { return phrases }
    let list = names.map { JSONScanner.quoted(NameText.decoded($0)) }.joined(separator: ", ")
    return phrases + ["if that does not matter, put \"ignoreQuery\": [\(list)] in \(FixturePath.configuration)"]
  }

  /// Not if they choose a page, or tell two files apart: one reply would then answer for all.
  private static func mayBeIgnored(_ names: [String], among files: [FixtureFile]) -> Bool {
    guard !names.contains(where: { name in pagingWords.contains { name.lowercased().contains($0) } }) else {
      return false
    }
    let queries = Set(files.lazy.map(\.name.query))
    return queries.count <= 1000 && Set(queries.map { $0.filter { !names.contains($0.name) } }).count == queries.count
  }

  private static func body(of file: FixtureFile, key: RequestKey) -> String {
    guard file.name.body != .empty else { return "it is for a request with no body and no matched header" }
    let hint = "\"ignoreBodyFields\" leaves a field out"
    guard let request = try? TextFile.read(file.path + FixtureName.requestSuffix, limit: 1 << 20),
      let stored = request.cut(at: "\n").tail.map({ Array($0.utf8) })
    else { return "it is for another body; \(hint)" }
    let asked: [UInt8] = Array(key.body.summary.utf8)
    let start = max(0, zip(stored, asked).prefix { $0 == $1 }.count - excerptLength / 2)
    let excerpt: ([UInt8]) -> String = { bytes in
      let text = String(decoding: bytes.dropFirst(start).prefix(excerptLength), as: UTF8.self).trimmed
      return text.isEmpty ? "nothing" : text.replacingAll("\n", with: " ")
    }
    return "its request has \(excerpt(stored)) where this one has \(excerpt(asked)); \(hint)"
  }
}
