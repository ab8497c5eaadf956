import Foundation

/// A name that is nearly right, and so answers nothing that its author meant it to.
package enum Misnaming {
  /// What a file in a host's folder was probably meant to be called. Nil if the name is fine as it is.
  package static func mended(_ name: String) -> String? {
    let parsed = FixtureName(reading: name)
    let (stem, ext): (String, String?) = NameText.splitExtension(name)
    if let wildcard = wildcard(for: name) { return wildcard }
    guard parsed.method == nil, name.holds("~") else { return nil }
    // An editor has added an extension of its own.
    if FixtureName(reading: stem).method != nil && NameText.splitExtension(stem).ext != nil { return stem }
    var pieces: [String] = stem.pieces(separatedBy: "~")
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
    var level: [Listing] = try ListingCache.shared.hostListings(in: top, origin: key.url.origin)
    for segment in key.url.folders {
      let misnamed: [String] = level.flatMap { parent in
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
    var name: FixtureName = file.name
    name.text = key.url.leaf
    name.method = key.method
    name.query = key.url.query
    return name.spelled()
  }
}
