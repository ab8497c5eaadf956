import Foundation

/// Where one reply goes, and what goes with it. Paths are relative to the root.
package struct Placement: Sendable {
  package let path: String
  /// The contents of `.headers` and `.request`, by path.
  package let sideFiles: [String: Data]
}

/// The changes of one commit. Nothing is touched until the commit ends, so reads see the folder as it was.
package final class Transaction {
  /// Which part of the root a key's files go to.
  package enum Area: Hashable, Sendable {
    case hosts
    case scenario(String)
    /// A folder in `~tests`.
    case test(String)
    /// Loose files at the top.
    case flat

    package var isScenario: Bool { if case .scenario = self { true } else { false } }
    package var isTest: Bool { if case .test = self { true } else { false } }

    /// What its paths start with.
    package var prefix: String {
      switch self {
      case .hosts, .flat: ""
      case .scenario(let name): "\(FixturePath.scenarios)/\(name)/"
      case .test(let name): "\(FixturePath.tests)/\(name)/"
      }
    }
  }

  let writer: FixtureWriter
  private var chooser: PathChooser
  private(set) var plan: CommitPlan = .init()
  /// The paths that this transaction changes, creates or deletes.
  package var changedPaths: some Collection<String> { plan.steps.keys }

  init(writer: FixtureWriter) {
    self.writer = writer
    chooser = PathChooser(root: writer.root, rules: writer.rules)
  }

  /// The files that hold replies for exactly this key, by position.
  package func files(for key: RequestKey, in area: Area = .hosts) throws -> [FixtureFile] {
    try chooser.files(for: key, in: area)
  }

  /// Deletes fixtures with their side files. One that is then placed again as it was stays untouched.
  package func delete(_ files: [FixtureFile]) throws {
    for file in files {
      for path in [file.path] + file.sidePaths { try delete(writer.root.relativePath(of: path)) }
    }
  }

  /// States the folder's format in its configuration. Returns what to tell the user, if that is news.
  package func markFormat() throws -> String? {
    guard plan.steps[FixturePath.configuration] == nil,
      let text = try ConfigurationFile.marked(in: writer.root.path)
    else { return nil }
    try put(Data(text.utf8), at: FixturePath.configuration)
    return
      "marked \(writer.root.path)/\(FixturePath.configuration) as format \(Formats.current), which older releases refuse."
  }

  /// Where a reply would go. The name is reserved, but nothing is stored.
  package func placement(
    of reply: StagedReply, for key: RequestKey, in area: Area = .hosts, variant: Int = 1, position: Int = 1,
    summary: (String) -> String = { $0 }
  ) throws
    -> Placement
  {
    let name = FixtureName(key: key, variant: variant, position: position, contentType: reply.headers["Content-Type"])
    let path = try chooser.path(for: name, key: key, in: area)
    var sideFiles: [String: Data] = [:]
    sideFiles[path + FixtureName.headersSuffix] = try reply.sideFile(for: key, named: name, rules: writer.rules)
    let hasDigest = (name.body != .any && name.body != .empty) || path.contains(FixturePath.long + "/")
    if position == 1,
      let text = reply.requestFile ?? (hasDigest ? key.requestFile ?? "\(key)\n" + key.body.summary : nil)
    {
      sideFiles[path + FixtureName.requestSuffix] = Data(summary(text).utf8)
    }
    return Placement(path: path, sideFiles: sideFiles)
  }

  /// A file that already holds these bytes is left untouched.
  package func put(_ file: NewFile, at path: String) throws {
    try Self.check(path)
    try file.finish()
    let isUnchanged = (try? Disk.haveSameContents(file.path, writer.root.path + "/" + path)) == true
    plan.steps[path] = isUnchanged ? nil : writer.root.relativePath(of: file.path)
  }

  package func put(_ contents: Data, at path: String) throws { try put(writer.stage(contents), at: path) }

  package func delete(_ path: String) throws {
    try Self.check(path)
    plan.steps[path] = FileStamp(path: writer.root.path + "/" + path, followingLinks: false) == nil ? nil : ""
  }

  private static func check(_ path: String) throws {
    guard FixturePath.staysInside(path) else {
      throw FixtureError("\(Wording.printable(path)) lies outside the fixture folder. Use a path inside it.")
    }
  }
}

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
    let base = area.prefix
    var long: String { base + FixturePath.longPath(for: key.url, name: name) }
    guard strstr(FixturePath.preferred(for: key.url, name: name), FixturePath.long + "/") == nil else { return long }
    let top = try folder(at: base).listing
    let host = try top?.hostPaths(cache: .shared)[key.url.origin]?.map(\.lastComponent)
      .first { Origin(folderName: $0) == key.url.origin && top?.folders.contains($0) == true }
    var path = base + (host ?? key.url.origin.folderName) + "/"
    for segment in key.url.folders { path += try folderName(for: segment, in: path) + "/" }
    path += try reserve(in: path) { name.spelled(escaping: $0) }
    return path.utf8.count - base.utf8.count <= FixturePath.lengthLimit(for: path) ? path : long
  }

  private mutating func flatPath(for name: FixtureName, key: RequestKey) throws -> String {
    var name = name
    if FixturePath.isControlFile(name.text) { name.method = key.method }
    guard !name.text.isEmpty, name.spelled().utf8.count <= FixturePath.lengthLimit else {
      throw FixtureError("\(key.url) has no last component that could name a loose file. Store it in its host folder.")
    }
    return try reserve(in: "") { name.spelled(escaping: $0) }
  }

  private mutating func folderName(for segment: String, in path: String) throws -> String {
    let parent = try folder(at: path)
    let stored = parent.listing?.folderPaths(for: segment).map(\.lastComponent) ?? []
    if let known = parent.newFolders[segment] ?? stored.first(where: { $0 != FixturePath.long }) { return known }
    let name = try reserve(in: path) { FixturePath.folderName(for: segment, escaping: $0) }
    parent.newFolders[segment] = name
    return name
  }

  /// The least escaped spelling that clashes with nothing.
  private mutating func reserve(in path: String, spelling: (NameText.Escaping) -> String) throws -> String {
    let parent = try folder(at: path)
    for escaping in NameText.Escaping.allCases {
      let name = spelling(escaping)
      let folded = name.lowercased()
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
