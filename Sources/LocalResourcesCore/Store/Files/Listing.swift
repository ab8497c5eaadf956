import Foundation

/// The names in one folder at one moment, less hidden files and side files. A name is parsed only when it is asked for.
final class Listing: Sendable {
  private struct Names: Equatable {
    var folders: [String] = []
    /// By ``lead(of:)``.
    var files: [String: [String]] = [:]
    /// The `.headers` files, by their name without that suffix, which may be in any case.
    var sideFiles: [String: String] = [:]
    /// The same for `.request` files.
    var requestFiles: [String: String] = [:]

    mutating func add(file name: String) {
      guard FixtureName.isSideFile(name) else {
        return files[Listing.lead(of: Wildcard.canonical(name.cut(at: "~").head)), default: []].append(name)
      }
      let fixture = String(decoding: name.utf8.dropLast(FixtureName.headersSuffix.count), as: UTF8.self)
      let isHeaders = name.lowercased().hasSuffix(FixtureName.headersSuffix)
      if isHeaders { sideFiles[fixture] = name } else { requestFiles[fixture] = name }
    }
  }

  private struct Memo {
    var leaves: [String: LeafFiles] = [:]
    var folders: [String: [String]]?
    var hosts: [Origin: [String]]?
    var files: [FixtureFile]?
    /// Every name in lower case.
    var folded: Set<String>?
  }

  let path: String
  let hasLongFolder: Bool
  /// The segments, with wildcards in them, that its folders and its files stand for.
  let wildFolders: WildcardSet
  let wildLeaves: WildcardSet
  private let hasSchemeFolders: Bool
  private let names: Names
  private let memo: Synchronized<Memo> = .init(Memo())

  var folders: [String] { names.folders }
  var fileNames: [String] { names.files.values.flatMap { $0 } }

  /// Not by `FileManager`, which would take a `stat` for each name to tell the folders.
  convenience init(path: String) throws {
    guard let stream = opendir(path) else { throw FixtureError(cannot: "list", path) }
    defer { closedir(stream) }
    var names = Names()
    var wildNames: [String] = []
    let nameOffset = MemoryLayout<dirent>.offset(of: \.d_name) ?? 0
    while let entry = readdir(stream) {
      let name = String(cString: (UnsafeRawPointer(entry) + nameOffset).assumingMemoryBound(to: CChar.self))
      guard name.utf8.first != .dot else { continue }
      if entry.pointee.d_type != UInt8(DT_REG), FileStamp(path: path + "/" + name)?.isFolder == true {
        names.folders.append(name)
      } else {
        names.add(file: name)
        if Wildcard.occurs(in: name) && !FixtureName.isSideFile(name) { wildNames.append(name) }
      }
    }
    names.folders.sort()
    self.init(path: path, names: names, wildLeaves: WildcardSet(wildNames.map { FixtureName(reading: $0).text }))
  }

  /// The listing once the writer has added files, without reading the folder again. Nil if one has a new wildcard.
  convenience init?(_ old: Listing, adding added: [String]) {
    let texts = added.filter { !FixtureName.isSideFile($0) }.map { FixtureName(reading: $0).text }
    guard !texts.contains(where: { Wildcard.occurs(in: $0) && old.leafFiles(of: $0) == nil }) else { return nil }
    var names = old.names
    for name in added { names.add(file: name) }
    self.init(path: old.path, names: names, wildLeaves: old.wildLeaves)
    let known = old.memo.current
    // Files that were read before any side file came know of none.
    var leaves = old.names.sideFiles.isEmpty == names.sideFiles.isEmpty ? known.leaves : [:]
    for file in added.filter({ !FixtureName.isSideFile($0) }).map(file(named:)) {
      leaves[file.name.text] = leaves[file.name.text].map { LeafFiles([file], beside: $0) }
    }
    memo.withLock { $0 = Memo(leaves: leaves, folded: known.folded?.union(added.map { $0.lowercased() })) }
  }

  private init(path: String, names: Names, wildLeaves: WildcardSet) {
    self.path = path
    self.names = names
    self.wildLeaves = wildLeaves
    wildFolders = WildcardSet(names.folders.filter(Wildcard.occurs).map(FixturePath.segment(ofFolder:)))
    hasLongFolder = names.folders.contains(FixturePath.long)
    hasSchemeFolders = names.folders.contains(where: FixturePath.schemeFolders.contains)
  }

  /// Whether a file or a folder has this name, in any case.
  func hasName(folded name: String) -> Bool {
    memo.withLock { memo in
      if memo.folded == nil { memo.folded = Set((fileNames + folders).map { $0.lowercased() }) }
      return memo.folded?.contains(name) == true
    }
  }

  func hasSameNames(as other: Listing) -> Bool { names == other.names }

  var files: [FixtureFile] {
    memo.withLock { memo in
      if memo.files == nil { memo.files = fileNames.map(file(named:)) }
      return memo.files ?? []
    }
  }

  /// - Parameter text: A last path segment, in canonical text.
  func leafFiles(of text: String) -> LeafFiles? {
    memo.withLock { memo in
      if let known = memo.leaves[text] { return known }
      guard let candidates = names.files[Self.lead(of: text)] else { return nil }
      let files = candidates.map(file(named:)).filter { $0.name.text == text }
      let leaf = files.isEmpty ? nil : LeafFiles(files)
      memo.leaves[text] = leaf
      return leaf
    }
  }

  /// The folders that stand for a path segment. There can be several, since a name has more than one spelling.
  func folderPaths(for segment: String) -> [String] {
    memo.withLock { memo in
      if let known = memo.folders { return known[segment] ?? [] }
      memo.folders = Dictionary(grouping: folders, by: FixturePath.segment(ofFolder:)).mapValues {
        $0.map { path + "/" + $0 }
      }
      return memo.folders?[segment] ?? []
    }
  }

  /// For a root: the path of each host folder. Tempura's are two deep, and can change without this listing.
  func hostPaths(cache: ListingCache) throws -> [Origin: [String]] {
    var hosts = memo.withLock { memo in
      if let known = memo.hosts { return known }
      var hosts: [Origin: [String]] = [:]
      for name in folders {
        if let origin = Origin(folderName: name) { hosts[origin, default: []].append(path + "/" + name) }
      }
      memo.hosts = hosts
      return hosts
    }
    guard hasSchemeFolders else { return hosts }
    for scheme in FixturePath.schemeFolders {
      for name in try cache.listing(at: path + "/" + scheme)?.folders ?? [] {
        guard let origin = Origin(isSecure: scheme == "https:", authority: name) else { continue }
        hosts[origin, default: []].append(path + "/" + scheme + "/" + name)
      }
    }
    return hosts
  }

  private func file(named name: String) -> FixtureFile {
    // In a test's own folder, the test's list may hold all the lines.
    let sidePath =
      names.sideFiles.isEmpty && FixturePath.testFolder(of: path + "/") == nil ? nil : path + "/" + sideName(of: name)
    return FixtureFile(
      path: path + "/" + name, name: FixtureName(reading: name), sidePath: sidePath,
      requestPath: names.requestFiles.isEmpty ? nil : names.requestFiles[name].map { path + "/" + $0 })
  }

  /// `q~GET.headers` may stand for `q~GET.json.headers`.
  private func sideName(of name: String) -> String {
    if let own = names.sideFiles[name] { return own }
    let stem = NameText.splitExtension(name).stem
    let isQualified = stem.holds("~") && stem.pieces(separatedBy: "~").last?.holds(".") == false
    return (isQualified ? names.sideFiles[stem] : nil) ?? name + FixtureName.headersSuffix
  }

  /// Canonical text up to its first tilde: what a name shares with the segment it stands for, plain or qualified.
  private static func lead(of text: String) -> String {
    text.holds("%7E") ? text.components(separatedBy: "%7E")[0] : text
  }
}
