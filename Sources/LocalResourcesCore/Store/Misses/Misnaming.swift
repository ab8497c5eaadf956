import Foundation

/// A name that is nearly right, and so answers nothing that its author meant it to.
package enum Misnaming {
  /// What a file in a host's folder was probably meant to be called. Nil if the name is fine as it is.
  package static func mended(_ name: String) -> String? {
    let parsed = FixtureName(reading: name)
    let (stem, ext) = NameText.splitExtension(name)
    if let wildcard = wildcard(for: name) { return wildcard }
    guard parsed.method == nil, name.holds("~") else { return nil }
    // An editor has added an extension of its own.
    if FixtureName(reading: stem).method != nil && NameText.splitExtension(stem).ext != nil { return stem }
    var pieces = stem.pieces(separatedBy: "~")
    guard
      let method = pieces.indices.dropFirst().first(where: { FixtureName.methods.contains(pieces[$0].uppercased()) })
    else { return nil }
    pieces[method] = pieces[method].uppercased()
    return pieces.joined(separator: "~") + (ext.map { "." + $0 } ?? "")
  }

  /// `{id}` for the `:id` of other routers.
  package static func wildcard(for name: String) -> String? {
    guard name.utf8.first == .colon else { return nil }
    let word: Substring = name.dropFirst().prefix { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "_") }
    return word.isEmpty ? nil : "{\(word)}" + name.dropFirst(word.count + 1)
  }

  /// The files along a URL's path that would answer it under another name.
  static func nearMisses(for key: RequestKey, in root: FixtureRoot, top: Listing) throws -> [NearMiss] {
    var level = try ListingCache.shared.hostListings(in: top, origin: key.url.origin)
    for segment in key.url.folders {
      let misnamed = level.flatMap { parent in
        parent.folders.filter { wildcard(for: $0) != nil }.map { parent.path + "/" + $0 }
      }
      level = try level.flatMap { $0.folderPaths(for: segment) }.compactMap(ListingCache.shared.listing(at:))
      if level.isEmpty, let path = misnamed.first, let name = wildcard(for: path.lastComponent) {
        return [
          NearMiss(file: root.relativePath(of: path), difference: "a wildcard is written in braces; rename it \(name)")
        ]
      }
    }
    return (level + [top]).flatMap { listing in
      listing.files.compactMap { file -> NearMiss? in
        guard file.name.text.hasPrefix(key.url.leaf) || file.name.text.hasPrefix("%3A"),
          let name = mended(file.path.lastComponent)
            ?? (listing === top ? nil : qualified(file, for: key)),
          Wildcard.matches(FixtureName(reading: name).text, key.url.leaf)
        else { return nil }
        return NearMiss(
          file: root.relativePath(of: file.path), difference: "its name is not read as meant; rename it \(name)")
      }
    }
  }

  /// `q.json` answers `/q.json`, and not `/q`.
  private static func qualified(_ file: FixtureFile, for key: RequestKey) -> String? {
    guard file.name.method == nil, file.name.ext != nil, NameText.splitExtension(file.name.text).stem == key.url.leaf
    else { return nil }
    var name = file.name
    name.text = key.url.leaf
    name.method = key.method
    name.query = key.url.query
    return name.spelled()
  }
}

/// Suggests a wildcard where a file's path differs from a request's only by numbers or UUIDs.
enum WildcardAdvice {
  /// How many neighbours are followed at each level.
  private static let breadth: Int = 8

  static func nearMiss(for key: RequestKey, in root: FixtureRoot, top: Listing) throws -> NearMiss? {
    let segments = key.url.folders + [key.url.leaf]
    let shapes = segments.map(shape)
    guard shapes.contains(where: { $0 != nil }) else { return nil }
    func names(at depth: Int, among all: @autoclosure () -> [String]) -> [String] {
      guard let wanted = shapes[depth] else { return [segments[depth]] }
      return [segments[depth]] + all().lazy.filter { $0 != segments[depth] && shape(of: $0) == wanted }.prefix(breadth)
    }
    var level: [(listing: Listing, path: [String])] = try ListingCache.shared
      .hostListings(in: top, origin: key.url.origin).map { ($0, []) }
    for depth in key.url.folders.indices {
      level = try level.prefix(breadth).flatMap { parent, path in
        try names(at: depth, among: parent.folders.map(FixturePath.segment(ofFolder:))).flatMap { name in
          try ListingCache.shared.listings(at: parent.folderPaths(for: name)).map { ($0, path + [name]) }
        }
      }
    }
    for (listing, path) in level {
      for leaf in names(at: path.count, among: listing.files.map(\.name.text)) where path + [leaf] != segments {
        let files = listing.leafFiles(of: leaf)?.files ?? []
        guard let file = files.first(where: { $0.method == key.method && $0.name.query == key.url.query }) else {
          continue
        }
        var count = 0
        let pattern: [String] = segments.indices.map { depth in
          guard (path + [leaf])[depth] != segments[depth], let shape = shapes[depth] else { return segments[depth] }
          count += 1
          return count == 1 ? shape : shape.replacingAll("{id}", with: "{id\(count)}")
        }
        return NearMiss(
          file: root.relativePath(of: file.path), difference: advice(renaming: file, to: pattern, key: key))
      }
    }
    return nil
  }

  private static func advice(renaming file: FixtureFile, to pattern: [String], key: RequestKey) -> String {
    var url = key.url
    var name = file.name
    url.folders = pattern.dropLast()
    url.leaf = pattern[pattern.count - 1]
    name.text = url.leaf
    return "its path differs only by a number or UUID; to answer them all, rename it "
      + "\(FixturePath.preferred(for: url, name: name)), or put \"wildcards\": [\(JSONScanner.quoted(url.path))] in "
      + "\(FixturePath.configuration) and record again"
  }

  /// The segment with `{id}` for a UUID or a number that ends its stem. Nil if it has none, as `v2` has not.
  private static func shape(of segment: String) -> String? {
    let stem: [UInt8] = Array(NameText.splitExtension(segment).stem.utf8)
    let isUUID = stem.count >= 36 && UUID(uuidString: String(decoding: stem.suffix(36), as: UTF8.self)) != nil
    let start = isUUID ? stem.count - 36 : stem.lastIndex { !$0.isDigit }.map { $0 + 1 } ?? 0
    guard start < stem.count, start == 0 || !stem[start - 1].isLetter else { return nil }
    return "\(segment.prefix(start)){id}\(segment.dropFirst(stem.count))"
  }
}
