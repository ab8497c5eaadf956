import Foundation

/// Chooses paths for one transaction, so that no two names in a folder differ only in case.
package struct PathChooser {
  /// A folder as it is on disk, plus the names chosen so far.
  private final class Folder {
    let listing: Listing?
    var foldedNames: Set<String> = []
    var newFolders: [String: String] = [:]

    init(_ listing: Listing?) { self.listing = listing }
  }

  private let root: FixtureRoot
  private let rules: KeyRules
  /// By path from the root, with a trailing slash.
  private var folders: [String: Folder] = [:]

  package init(root: FixtureRoot, rules: KeyRules) {
    self.root = root
    self.rules = rules
  }

  package mutating func files(for key: RequestKey, in area: Transaction.Area) throws -> [FixtureFile] {
    guard let top = try folder(at: area.prefix).listing else { return [] }
    let candidates: [FixtureFile] =
      if area == .flat {
        top.leafFiles(of: key.url.leaf)?.files(with: key.url.query, body: key.body, rules: rules) ?? []
      } else {
        try HostLookup(root: root, top: top, rules: rules).files(for: key.url, body: key.body)
      }
    return candidates.filter { file in
      file.method == key.method && file.name.body == key.body.selector
        && !(area == .flat && file.name.method == nil && FixturePath.isControlFile(file.name.text))
    }
    .sorted { $0.name.position < $1.name.position }
  }

  /// A file that the key has already keeps its spelling.
  mutating func path(for name: FixtureName, key: RequestKey, in area: Transaction.Area) throws -> String {
    if let same = try files(for: key, in: area).first(where: {
      $0.name.variant == name.variant && $0.name.position == name.position && $0.name.ext == name.ext
    }) {
      return root.relativePath(of: same.path)
    }
    guard area != .flat else { return try flatPath(for: name, key: key) }
    let base: String = area.prefix
    var long: String { base + FixturePath.longPath(for: key.url, name: name) }
    guard !FixturePath.preferred(for: key.url, name: name).holds(FixturePath.long + "/") else { return long }
    let top: Listing? = try folder(at: base).listing
    let host: String? = try top?.hostPaths(cache: .shared)[key.url.origin]?.map(\.lastComponent)
      .first { Origin(folderName: $0) == key.url.origin && top?.folders.contains($0) == true }
    var path: String = base + (host ?? key.url.origin.folderName) + "/"
    for segment in key.url.folders { path += try folderName(for: segment, in: path) + "/" }
    path += try reserve(in: path) { name.spelled(escaping: $0) }
    return path.utf8.count - base.utf8.count <= FixturePath.lengthLimit(for: path) ? path : long
  }

  private mutating func flatPath(for name: FixtureName, key: RequestKey) throws -> String {
    var name: FixtureName = name
    if FixturePath.isControlFile(name.text) { name.method = key.method }
    guard !name.text.isEmpty, name.spelled().utf8.count <= FixturePath.lengthLimit else {
      throw FixtureError("\(key.url) has no last component that could name a loose file. Store it in its host folder.")
    }
    return try reserve(in: "") { name.spelled(escaping: $0) }
  }

  private mutating func folderName(for segment: String, in path: String) throws -> String {
    let parent: Folder = try folder(at: path)
    let stored: [String] = parent.listing?.folderPaths(for: segment).map(\.lastComponent) ?? []
    if let known = parent.newFolders[segment] ?? stored.first(where: { $0 != FixturePath.long }) { return known }
    let name: String = try reserve(in: path) { FixturePath.folderName(for: segment, escaping: $0) }
    parent.newFolders[segment] = name
    return name
  }

  /// The least escaped spelling that clashes with nothing.
  private mutating func reserve(in path: String, spelling: (NameText.Escaping) -> String) throws -> String {
    let parent: Folder = try folder(at: path)
    for escaping in NameText.Escaping.allCases {
      let name: String = spelling(escaping)
      let folded: String = name.lowercased()
      if parent.listing?.hasName(folded: folded) != true && parent.foldedNames.insert(folded).inserted { return name }
    }
    throw FixtureError(
      "\(Wording.printable(root.path + "/" + path + spelling(.none))) is in the way of a new fixture. Rename it.")
  }

  private mutating func folder(at path: String) throws -> Folder {
    if let known = folders[path] { return known }
    let folder = Folder(try ListingCache.shared.listing(at: String((root.path + "/" + path).dropLast())))
    folders[path] = folder
    return folder
  }

}
