import Foundation

/// The name and stem tiers: loose files, matched by the last component of the URL.
final class LooseLookup {
  private let key: RequestKey
  private let rules: KeyRules
  private let folders: [String]
  private let name: String
  private let stem: String
  private let ext: String?

  /// Nil for a URL with no path. As in `lastPathComponent`, a trailing slash does not count.
  init?(_ key: RequestKey, rules: KeyRules) {
    var folders: [String] = key.url.folders
    guard let name = key.url.leaf.isEmpty ? folders.popLast() : key.url.leaf, !name.isEmpty else { return nil }
    let (stem, ext): (String, String?) = NameText.splitExtension(name)
    self.key = key
    self.rules = rules
    self.folders = folders
    self.name = name
    self.stem = stem
    self.ext = ext?.lowercased()
  }

  func byName(in index: LooseIndex) throws -> [FixtureFile]? {
    try best(of: index.entries(withStem: stem) { NameText.canonical($0.file.name.text) == name })
  }

  func byStem(in index: LooseIndex) throws -> [FixtureFile]? {
    guard let ext else { return try best(of: index.entries(withStem: stem)) }
    // The stem of `jquery.min.js` has an extension of its own, so a file of that name is indexed one step further up.
    let bare: [LooseIndex.Entry] = index.entries(withStem: NameText.splitExtension(stem).stem) { entry in
      entry.file.name.text == stem
        && (MediaType.type(forExtension: entry.file.name.ext) == nil || Self.isSameKind(entry.file.name.ext, ext))
    }
    return try best(of: bare) ?? best(of: index.entries(withStem: stem) { Self.isSameKind($0.file.name.ext, ext) })
  }

  private static func isSameKind(_ left: String?, _ right: String) -> Bool {
    let kind: MediaType.Kind = MediaType.kind(ofExtension: right)
    guard kind == .data else { return MediaType.kind(ofExtension: left) == kind }
    return left == right || MediaType.type(forExtension: right).map { $0 == MediaType.type(forExtension: left) } == true
  }

  private func best(of all: [LooseIndex.Entry]) throws -> [FixtureFile]? {
    guard all.count > 0 else { return nil }
    let entries: [LooseIndex.Entry] =
      key.patchPaths.count == 0 ? all : all.filter { !key.patchPaths.contains($0.file.path) }
    if entries.count == 1 && entries[0].file.name.method == nil { return [entries[0].file] }
    let ranked: [(entry: LooseIndex.Entry, rank: [Int])] = entries.compactMap { entry in rank(entry).map { (entry, $0) }
    }
    guard let top = ranked.map(\.rank).max(by: { $0.lexicographicallyPrecedes($1) }) else { return nil }
    let winners: [LooseIndex.Entry] = ranked.filter { $0.rank == top }.map(\.entry)
    var files: [FixtureFile] = winners.map(\.file)
    guard winners.allSatisfy({ $0.segments == winners[0].segments }) else {
      throw FixtureError(ambiguous: files, for: key)
    }
    if files.allSatisfy({ $0.name.position > 1 }) {
      // A plain file is the first reply of a sequence that goes on in qualified ones.
      files += entries.filter { $0.segments == winners[0].segments && $0.file.name.method == nil }.map(\.file)
    }
    return files
  }

  /// Higher is better. Nil if the file is for another method, query or body.
  private func rank(_ entry: LooseIndex.Entry) -> [Int]? {
    let name: FixtureName = entry.file.name
    let isOwnMethod: Bool = name.method == key.method
    guard name.method == nil || isOwnMethod || (key.method == "HEAD" && name.method == "GET"),
      name.query.isEmpty || [key.url.query, key.format1URL?.query].contains(rules.significant(inName: name.query))
        || rules.significant(name.query).map(\.meaning) == key.url.query.map(\.meaning) && key.format1URL == nil,
      name.body == .any || key.body.isAnswered(by: name.body)
    else { return nil }
    let shared: Int = zip(entry.segments.reversed(), folders.reversed()).prefix { $0 == $1 }.count
    return [
      isOwnMethod ? 2 : name.method == nil ? 0 : 1, name.query.isEmpty ? 0 : 1, name.body == .any ? 0 : 1, shared,
      -entry.segments.count,
    ]
  }
}
