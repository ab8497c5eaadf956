import Foundation

/// A fixture that almost answers a request.
package struct NearMiss: Sendable {
  /// Relative to its root.
  package let file: String
  package let difference: String

  private static let limit: Int = 3

  /// Looks only along the URL's own path and in its neighbours, never through the whole tree.
  static func find(for key: RequestKey, in store: FixtureStore) -> [NearMiss] {
    let found: [NearMiss] = store.allRoots.flatMap { root -> [NearMiss] in
      guard let top = try? ListingCache.shared.listing(at: root.path) else { return [] }
      let search = NearMissSearch(key: key.aliased ?? key, root: root, top: top, rules: store.rules)
      return (try? search.run(limit: limit)) ?? []
    }
    return Array((inRenamedTest(for: key, in: store) + found).prefix(limit))
  }

  /// A test that has no folder may have had another name when it was recorded.
  private static func inRenamedTest(for key: RequestKey, in store: FixtureStore) -> [NearMiss] {
    guard let own = store.testRoots.first?.path.lastComponent,
      !store.testRoots.contains(where: \.exists)
    else {
      return []
    }
    return store.roots.compactMap { root in
      let ranked: [(gap: Int, name: String)] = root.folders(in: FixturePath.tests).map {
        (NearMissSearch.gap($0, own), $0)
      }
      for (_, name) in ranked.sorted(by: <).prefix(500) {
        guard let file = try? store.files(for: key, in: [root.test(name)])?.files.first else { continue }
        let advice = "it is another test's; if that is this test's old name, rename its folder \(own)"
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
    let samePath: [NearMiss] = try leafFiles(of: key.url, note: nil, limit: limit)
    guard samePath.isEmpty else { return samePath }
    let misnamed: [NearMiss] = try Misnaming.nearMisses(for: key, in: root, top: top)
    guard misnamed.isEmpty else { return misnamed }
    let wild: [NearMiss] = try WildcardAdvice.nearMiss(for: key, in: root, top: top).map { [$0] } ?? []
    let near: [NearMiss] = try otherPaths(limit: limit).filter { $0.file != wild.first?.file }
    return try otherOrigins() + wild + near + loose(limit: limit)
  }

  private func leafFiles(of url: NormalizedURL, note: String?, limit: Int) throws -> [NearMiss] {
    let lookup = HostLookup(root: root, top: top, rules: rules)
    let files: [FixtureFile] = try lookup.leafFiles(of: url).flatMap(\.files)
    return describe(try files.isEmpty ? lookup.wildFiles(of: url) ?? [] : files, note: note, limit: limit)
  }

  private func describe(_ files: [FixtureFile], note: String?, limit: Int) -> [NearMiss] {
    var best: [(file: FixtureFile, distance: Int)] = []
    for file in files where file.name.position == 1 {
      let distance: Int = Difference.distance(from: file, to: key)
      let place: Int = best.firstIndex { (distance, file.path) < ($0.distance, $0.file.path) } ?? best.count
      if place < limit { best = Array((best[..<place] + [(file, distance)] + best[place...]).prefix(limit)) }
    }
    return best.map { file, _ in
      let all: [String] =
        (note.map { [$0] } ?? []) + Difference.phrases(from: file, to: key, among: files, rules: rules)
      let difference: String = all.isEmpty ? "only the url tier is on" : all.joined(separator: "; ")
      return NearMiss(file: root.relativePath(of: file.path), difference: difference)
    }
  }

  private func otherOrigins() throws -> [NearMiss] {
    let origins: [Origin] = try top.hostPaths(cache: .shared).keys.filter { $0 != key.url.origin }
    let ranked: [Origin] = origins.map { (Self.gap($0.host, key.url.origin.host), $0.description, $0) }
      .sorted { ($0.0, $0.1) < ($1.0, $1.1) }.prefix(20).map(\.2)
    return try ranked.flatMap { origin in
      var url: NormalizedURL = key.url
      url.origin = origin
      return try leafFiles(of: url, note: "it is for \(origin), not \(key.url.origin)", limit: 1)
    }
  }

  /// Paths that differ by a trailing slash, or by a little in one segment.
  private func otherPaths(limit: Int) throws -> [NearMiss] {
    let own: NormalizedURL = key.url
    var paths: [[String]] = [own.leaf.isEmpty ? own.folders : own.folders + [own.leaf, ""]]
    for depth in (max(0, own.folders.count - 16)...own.folders.count).reversed() {
      let listings: [Listing] = try ListingCache.shared.listings(
        in: top, origin: own.origin, folders: Array(own.folders[..<depth]))
      let isLeaf: Bool = depth == own.folders.count
      let names: [String] = listings.flatMap { isLeaf ? $0.leaves : $0.folders.map(FixturePath.segment(ofFolder:)) }
      paths += Self.similar(to: isLeaf ? own.leaf : own.folders[depth], among: names, limit: limit).map { name in
        var path: [String] = own.folders + [own.leaf]
        path[depth] = name
        return path
      }
    }
    return try paths.flatMap { path -> [NearMiss] in
      guard let leaf = path.last else { return [] }
      let url = NormalizedURL(origin: own.origin, folders: path.dropLast(), leaf: leaf, query: own.query)
      let how: String = url.path.equalsIgnoringCase(own.path) ? " (case matters)" : ""
      return try leafFiles(of: url, note: "its path is \(url.path), not \(own.path)\(how)", limit: 1)
    }
  }

  private func loose(limit: Int) throws -> [NearMiss] {
    guard let wanted = LooseLookup(key, rules: rules) else { return [] }
    let index: LooseIndex = try LooseIndex.of(root, top: top, checkedAfter: 0)
    let siblings: [QueryItem] = wanted.siblings(in: index)
    let stems: [String] = [wanted.stem] + Self.similar(to: wanted.stem, among: index.stems, limit: limit)
    return stems.flatMap { stem -> [NearMiss] in
      let refused: [NearMiss] = (stem == wanted.stem ? index.entries(withStem: stem) : []).compactMap { entry in
        wanted.objection(to: entry, siblings: siblings).map {
          NearMiss(file: root.relativePath(of: entry.file.path), difference: $0)
        }
      }
      let files: [FixtureFile] = index.entries(withStem: stem) {
        refused.isEmpty || wanted.objection(to: $0, siblings: siblings) == nil
      }.map(\.file)
      let name: String? = files.first?.name.text
      let note: String? = name.flatMap {
        $0 == key.url.leaf ? nil : "it is a loose file for \($0), not \(key.url.leaf)"
      }
      return describe(files.filter { $0.name.text == name }, note: note, limit: 1)
        + refused.sorted { $0.file < $1.file }
    }
  }

  private static func similar(to wanted: String, among names: some Sequence<String>, limit: Int) -> [String] {
    var best: [(gap: Int, name: String)] = []
    let allowed: Int = min(5, max(2, wanted.utf8.count / 3))
    for name in names {
      let gap: Int = gap(name, wanted)
      guard gap <= allowed, name != wanted, best.count < limit || (gap, name) < best[limit - 1],
        !best.contains(where: { $0.name == name })
      else { continue }
      best = Array((best + [(gap, name)]).sorted { $0 < $1 }.prefix(limit))
    }
    return best.map(\.name)
  }

  /// How much is left once a shared start and end are taken off. Unlike an edit distance, it takes one pass.
  static func gap(_ left: String, _ right: String) -> Int {
    left.withCString { first in
      right.withCString { second in
        var start = 0
        var leftEnd: Int = strlen(first)
        var rightEnd: Int = strlen(second)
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

extension Listing {
  fileprivate var leaves: [String] { files.map(\.name.text) }
}
