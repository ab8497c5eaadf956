import Foundation

/// Suggests a wildcard where a file's path differs from a request's only by numbers or UUIDs.
enum WildcardAdvice {
  /// How many neighbours are followed at each level.
  private static let breadth: Int = 8

  static func nearMiss(for key: RequestKey, in root: FixtureRoot, top: Listing) throws -> NearMiss? {
    let segments: [String] = key.url.folders + [key.url.leaf]
    let shapes: [String?] = segments.map(shape)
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
        let files: [FixtureFile] = listing.leafFiles(of: leaf)?.files ?? []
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
    var url: NormalizedURL = key.url
    var name: FixtureName = file.name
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
    let isUUID: Bool = stem.count >= 36 && UUID(uuidString: String(decoding: stem.suffix(36), as: UTF8.self)) != nil
    let start: Int = isUUID ? stem.count - 36 : stem.lastIndex { !$0.isDigit }.map { $0 + 1 } ?? 0
    guard start < stem.count, start == 0 || !stem[start - 1].isLetter else { return nil }
    return "\(segment.prefix(start)){id}\(segment.dropFirst(stem.count))"
  }
}
