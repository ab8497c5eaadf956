import Foundation

/// The names in one folder at one moment, less hidden files and side files.
///
/// Reading a folder must cost little more than the system calls, in unoptimised builds too. So ordinary names are kept
/// as one block of bytes for libc to search, and are only parsed when asked for.
final class Listing: Sendable {
  private struct Memo {
    var leaves: [String: LeafFiles] = [:]
    var searches: Int = 0
    var index: [String: [String]]?
    var folders: [String: [String]]?
    var hosts: [Origin: [String]]?
    var files: [FixtureFile]?
    /// Every name in lower case, laid out like `ordinary`.
    var folded: Data?
    var foldedSearches: Int = 0
    var foldedIndex: Set<String>?
  }

  /// After this many searches an index pays for itself.
  private static let searchLimit: Int = 32

  let path: String
  let folders: [String]
  let hasLongFolder: Bool
  /// The segments, with wildcards in them, that its folders and its files stand for.
  let wildFolders: WildcardSet
  let wildLeaves: WildcardSet
  private let hasSchemeFolders: Bool
  /// Names that are canonical up to their first `~`. A slash stands before and after each, and a NUL at the end.
  private let ordinary: Data
  /// The other names, by ``lead(of:)``.
  private let unusual: [String: [String]]
  private let hasSideFiles: Bool
  /// Side files whose suffix is not in lower case, by the name of their body.
  private let miscasedSideFiles: [String: String]
  /// The qualified names that have a side file named without their extension.
  private let shortSideFiles: Set<String>
  private let memo: Synchronized<Memo> = .init(Memo())

  init(path: String) throws {
    guard let stream = opendir(path) else { throw FixtureError(cannot: "list", path) }
    defer { closedir(stream) }
    var block = NameBlock()
    var folders: [String] = []
    var unusual: [String: [String]] = [:]
    var miscased: [String: String] = [:]
    var hasSideFiles = false
    var shortSideFiles: Set<String> = []
    let nameOffset: Int = MemoryLayout<dirent>.offset(of: \.d_name) ?? 0
    let typeOffset: Int = MemoryLayout<dirent>.offset(of: \.d_type) ?? 0
    let regular = CChar(DT_REG)
    let folder = CChar(DT_DIR)
    let strings: [UnsafeMutablePointer<CChar>?] = [
      NameText.unescaped, FixtureName.headersSuffix, FixtureName.requestSuffix,
    ]
    .map { (text: String) in strdup(text) }
    defer { for string in strings { free(string) } }
    guard let safe = strings[0], let headers = strings[1], let request = strings[2] else {
      throw FixtureError(cannot: "list", path, code: ENOMEM)
    }
    while let entry = readdir(stream) {
      let raw: UnsafeMutablePointer<CChar> = UnsafeMutableRawPointer(entry).assumingMemoryBound(to: CChar.self)
      let name: UnsafeMutablePointer<CChar> = raw + nameOffset
      if name.pointee == .dot { continue }
      let type: CChar = raw[typeOffset]
      if type != regular && (type == folder || FileStamp(path: path + "/" + String(cString: name))?.isFolder == true) {
        folders.append(String(cString: name))
        continue
      }
      let length: Int = strlen(name)
      if length > 8 && name[length &- 8] == .dot {
        let suffix: UnsafeMutablePointer<CChar> = name + (length &- 8)
        if strcasecmp(suffix, request) == 0 { continue }
        if strcasecmp(suffix, headers) == 0 {
          hasSideFiles = true
          // `q~GET.headers` may stand for `q~GET.json.headers`.
          if let tilde = strrchr(name, .tilde), strchr(tilde, .dot) == suffix {
            shortSideFiles.insert(String(bytes: name, count: length - 8))
          }
          if strcmp(suffix, headers) != 0 { miscased[String(bytes: name, count: length - 8)] = String(cString: name) }
          continue
        }
      }
      let stop: CChar = name[Int(truncatingIfNeeded: strspn(name, safe))]
      if stop == 0 || stop == .tilde {
        block.append(name, count: length)
      } else {
        unusual[Self.lead(of: Wildcard.canonical(String(cString: name))), default: []].append(String(cString: name))
      }
    }
    self.path = path
    self.folders = folders.sorted()
    self.hasLongFolder = folders.contains(FixturePath.long)
    self.hasSchemeFolders = folders.contains(where: FixturePath.schemeFolders.contains)
    self.ordinary = block.finish()
    self.unusual = unusual
    self.hasSideFiles = hasSideFiles
    self.miscasedSideFiles = miscased
    self.shortSideFiles = shortSideFiles
    wildFolders = WildcardSet(folders.filter(Wildcard.occurs).map(FixturePath.segment(ofFolder:)))
    let wildNames: [String] = unusual.filter { Wildcard.occurs(in: $0.key) }.flatMap(\.value)
    wildLeaves = WildcardSet(wildNames.map { FixtureName(reading: $0).text })
  }

  /// The listing once the writer has added files, without reading the folder again. Nil if a name is out of the ordinary.
  init?(_ old: Listing, adding names: [String]) {
    let bodies: [String] = names.filter { !FixtureName.isSideFile($0) }
    guard bodies.allSatisfy({ NameText.canonical($0.cut(at: "~").head) == $0.cut(at: "~").head }) else { return nil }
    func extended(_ block: Data, by names: [String]) -> Data {
      block.dropLast() + Data((names.map { $0 + "/" }.joined() + "\0").utf8)
    }
    path = old.path
    folders = old.folders
    hasLongFolder = old.hasLongFolder
    hasSchemeFolders = old.hasSchemeFolders
    wildFolders = old.wildFolders
    wildLeaves = old.wildLeaves
    ordinary = extended(old.ordinary, by: bodies)
    unusual = old.unusual
    hasSideFiles = old.hasSideFiles || names.contains { $0.hasSuffix(FixtureName.headersSuffix) }
    miscasedSideFiles = old.miscasedSideFiles
    shortSideFiles = old.shortSideFiles
    let known: Memo = old.memo.current
    memo.withLock { memo in
      memo.folders = known.folders
      memo.folded = known.folded.map { extended($0, by: bodies.map { $0.lowercased() }) }
    }
  }

  /// Whether a file or a folder has this name, in any case.
  func hasName(folded name: String) -> Bool {
    memo.withLock { memo in
      memo.foldedSearches += 1
      if memo.foldedSearches == Self.searchLimit {
        memo.foldedIndex = Set((fileNames + folders).map { $0.lowercased() })
      }
      if let index = memo.foldedIndex { return index.contains(name) }
      let block: Data =
        memo.folded ?? Data(("/" + (fileNames + folders).map { $0.lowercased() + "/" }.joined() + "\0").utf8)
      memo.folded = block
      return Self.withCString(block) { strstr($0, "/" + name + "/") != nil }
    }
  }

  func hasSameNames(as other: Listing) -> Bool {
    ordinary == other.ordinary && folders == other.folders && unusual == other.unusual
      && hasSideFiles == other.hasSideFiles && miscasedSideFiles == other.miscasedSideFiles
      && shortSideFiles == other.shortSideFiles
  }

  var fileNames: [String] {
    var names: [String] = unusual.values.flatMap { $0 }
    Self.withCString(ordinary) { start in
      var cursor: UnsafePointer<CChar> = start + 1
      while cursor.pointee != 0 {
        let length = Int(strcspn(cursor, "/"))
        names.append(String(bytes: cursor, count: length))
        cursor += length + 1
      }
    }
    return names
  }

  var files: [FixtureFile] {
    memo.withLock { memo in
      let files: [FixtureFile] = memo.files ?? fileNames.map(file(named:))
      memo.files = files
      return files
    }
  }

  /// - Parameter text: A last path segment, in canonical text.
  func leafFiles(of text: String) -> LeafFiles? {
    memo.withLock { memo in
      if let known = memo.leaves[text] { return known }
      let lead: String = Self.lead(of: text)
      memo.searches += 1
      if memo.searches == Self.searchLimit {
        memo.index = Dictionary(grouping: fileNames) { Self.lead(of: Wildcard.canonical($0.cut(at: "~").head)) }
      }
      let names: [String] =
        if let index = memo.index { index[lead] ?? [] } else { search(lead) + (unusual[lead] ?? []) }
      let files: [FixtureFile] = names.compactMap { name in
        let file: FixtureFile = file(named: name)
        return file.name.text == text ? file : nil
      }
      guard !files.isEmpty else { return nil }
      let variants = LeafFiles(files)
      memo.leaves[text] = variants
      return variants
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
    var hosts: [Origin: [String]] = memo.withLock { memo in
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
    var body: String = name
    if shortSideFiles.count > 0, case let stem = NameText.splitExtension(name).stem, shortSideFiles.contains(stem),
      FileStamp(path: path + "/" + name + FixtureName.headersSuffix) == nil
    {
      body = stem
    }
    let side: String? = hasSideFiles ? miscasedSideFiles[body] ?? body + FixtureName.headersSuffix : nil
    return FixtureFile(
      path: path + "/" + name, name: FixtureName(reading: name), sidePath: side.map { path + "/" + $0 })
  }

  /// Canonical text up to its first tilde: what a name shares with the segment it stands for, plain or qualified.
  private static func lead(of text: String) -> String {
    text.withCString { start in strstr(start, "%7E").map { String(bytes: start, count: UnsafePointer($0) - start) } }
      ?? text
  }

  private func search(_ lead: String) -> [String] {
    var names: [String] = []
    Self.withCString(ordinary) { start in
      if strstr(start, "/" + lead + "/") != nil { names.append(lead) }
      let needle: String = "/" + lead + "~"
      var cursor: UnsafePointer<CChar> = start
      while let found = strstr(cursor, needle) {
        cursor = UnsafePointer(found) + 1
        names.append(String(bytes: cursor, count: Int(strcspn(cursor, "/"))))
      }
    }
    return names
  }

  /// - Parameter block: It ends in a NUL.
  private static func withCString<Value>(_ block: Data, _ body: (UnsafePointer<CChar>) -> Value) -> Value {
    block.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      bytes.baseAddress.map { body($0.assumingMemoryBound(to: CChar.self)) } ?? "".withCString(body)
    }
  }
}
