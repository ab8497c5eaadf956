import Foundation

/// The name and stem tiers: loose files, matched by the last component of the URL.
final class LooseLookup {
  private let key: RequestKey
  private let rules: KeyRules
  private let folders: [String]
  private let name: String
  let stem: String
  private let ext: String?

  /// Nil for a URL with no path. As in `lastPathComponent`, a trailing slash does not count.
  init?(_ key: RequestKey, rules: KeyRules) {
    var folders = key.url.folders
    guard let name = key.url.leaf.isEmpty ? folders.popLast() : key.url.leaf, !name.isEmpty else { return nil }
    let (stem, ext) = NameText.splitExtension(name)
    self.key = key
    self.rules = rules
    self.folders = folders
    self.name = name
    self.stem = stem
    self.ext = ext?.lowercased()
  }

  var hasExtension: Bool { ext != nil }

  func byName(in index: LooseIndex) throws -> [FixtureFile]? {
    try best(of: index.entries(withStem: stem, where: hasWholeName), in: index)
  }

  func byStem(in index: LooseIndex) throws -> [FixtureFile]? {
    guard let ext else { return try best(of: index.entries(withStem: stem), in: index) }
    // The stem of `jquery.min.js` has an extension of its own, so a file of that name is indexed one step further up.
    let bare = index.entries(withStem: NameText.splitExtension(stem).stem) { entry in
      entry.file.name.text == stem
        && (MediaType.type(forExtension: entry.file.name.ext) == nil || Self.isSameKind(entry.file.name.ext, ext))
    }
    return try best(of: bare, in: index)
      ?? best(of: index.entries(withStem: stem) { Self.isSameKind($0.file.name.ext, ext) }, in: index)
  }

  /// Whether a file is named for this method and last component, under some query or body.
  func knowsMethod(in index: LooseIndex) -> Bool {
    index.entries(withStem: stem).contains { $0.file.name.method == key.method && folderObjection(to: $0) == nil }
  }

  /// The parameters that the files of this stem are named for. They matter only to a request with a query.
  func siblings(in index: LooseIndex) -> [QueryItem] {
    key.url.query.count == 0 ? [] : index.entries(withStem: stem).flatMap(\.file.name.query)
  }

  /// Why a file that has the right stem is another resource's reply, and how to mend that. Nil if it may answer.
  func objection(to entry: LooseIndex.Entry, siblings: [QueryItem]) -> String? {
    let file = entry.file
    if file.name.method == nil && key.method != "GET" && key.method != "HEAD" {
      var qualified = file.name
      qualified.text = name
      qualified.method = key.method
      return "a plain name answers only GET and HEAD; for \(key.method), name it \(qualified.spelled())"
    }
    if let objection = folderObjection(to: entry) { return objection }
    if key.url.query.count > 0, file.name.query.count == 0,
      let objection = QuerySelection.objection(to: key.url.query, by: file, siblings: siblings)
    {
      return objection
    }
    guard let accept = key.headers["Accept"], accept != "*/*", !hasWholeName(entry),
      let reply = try? file.load(urlExtension: ext).reply
    else { return nil }
    return reply.objection(toAccept: accept).map { $0 + "; to answer all the same, move it into a host folder" }
  }

  private func hasWholeName(_ entry: LooseIndex.Entry) -> Bool { NameText.canonical(entry.file.name.text) == name }

  /// An id means something only in its place, so the folders count from the one above the first id.
  private func folderObjection(to entry: LooseIndex.Entry) -> String? {
    let isInOtherFolder = entry.segments.count > 0 && entry.segments != folders
    guard isInOtherFolder,
      let id = entry.segments.firstIndex(where: Self.isID) ?? (Self.isID(stem) ? entry.segments.count : nil)
    else { return nil }
    // An asset is found by its whole name, even if that is a number.
    let isNamedAsset = id == entry.segments.count && hasWholeName(entry) && MediaType.kind(ofExtension: ext) != .data
    if isNamedAsset { return nil }
    let needed = entry.segments[max(0, id - 1)...]
    guard folders.suffix(needed.count) != needed else { return nil }
    return "its path has a number or a UUID, so it answers only in \(needed.joined(separator: "/"))/; "
      + "to answer here, move it into a host folder"
  }

  private static func isID(_ text: String) -> Bool {
    text.wholeNumber != nil || (text.utf8.count == 36 && UUID(uuidString: text) != nil)
  }

  private static func isSameKind(_ left: String?, _ right: String) -> Bool {
    let kind = MediaType.kind(ofExtension: right)
    guard kind == .data else { return MediaType.kind(ofExtension: left) == kind }
    return left == right || MediaType.type(forExtension: right).map { $0 == MediaType.type(forExtension: left) } == true
  }

  private func best(of all: [LooseIndex.Entry], in index: LooseIndex) throws -> [FixtureFile]? {
    guard all.count > 0 else { return nil }
    let siblings = siblings(in: index)
    func mayAnswer(_ entry: LooseIndex.Entry) -> Bool {
      (key.patchPaths.count == 0 || !key.patchPaths.contains(entry.file.path))
        && objection(to: entry, siblings: siblings) == nil
    }
    // Most names have one file, and `filter` is slow in unoptimised builds.
    let entries = all.count > 1 ? all.filter(mayAnswer) : mayAnswer(all[0]) ? all : []
    if entries.count == 1 && entries[0].file.name.method == nil { return [entries[0].file] }
    let winners = entries.filter { fits($0.file.name) }.best(by: rank)
    guard !winners.isEmpty else { return nil }
    var files = winners.map(\.file)
    guard winners.allSatisfy({ $0.segments == winners[0].segments }) else {
      throw FixtureError(ambiguous: files, for: key)
    }
    if files.allSatisfy({ $0.name.position > 1 }) {
      // A plain file is the first reply of a sequence that goes on in qualified ones.
      files += entries.filter { $0.segments == winners[0].segments && $0.file.name.method == nil }.map(\.file)
    }
    return files
  }

  /// Whether a file is named for the request's method, query and body.
  private func fits(_ name: FixtureName) -> Bool {
    let fitsMethod = name.method == nil || name.method == key.method || (key.method == "HEAD" && name.method == "GET")
    return fitsMethod && (name.query.isEmpty || fits(name.query)) && key.body.isAnswered(by: name.body)
  }

  private func fits(_ query: [QueryItem]) -> Bool {
    if ([key.url] + key.formerURLs).map(\.query).contains(rules.significant(inName: query)) { return true }
    return key.formerURLs.isEmpty && rules.significant(query).map(\.meaning) == key.url.query.map(\.meaning)
  }

  /// Higher is better.
  private func rank(_ entry: LooseIndex.Entry) -> [Int] {
    let name = entry.file.name
    let shared = zip(entry.segments.reversed(), folders.reversed()).prefix { $0 == $1 }.count
    let method = name.method == key.method ? 2 : name.method == nil ? 0 : 1
    return [method, name.query.isEmpty ? 0 : 1, name.body == .any ? 0 : 1, shared, -entry.segments.count]
  }
}

/// The loose files of one root, by stem. It is shared by every service, and rebuilt when one of its folders changes.
final class LooseIndex: Sendable {
  struct Entry {
    let file: FixtureFile
    /// The folders above the file, in canonical text.
    let segments: [String]
  }

  private static let indexes: Synchronized<[FixtureRoot: LooseIndex]> = .init([:])
  private static let capacity: Int = 1024
  /// Up to this many folders are checked on every request. More are checked when the caller asks, or after a pause.
  private static let checkedAlways: Int = 16
  private static let pause: UInt64 = 100_000_000

  let root: FixtureRoot
  private let listings: [Listing]
  private let byStem: [String: [Entry]]
  private let checked: Synchronized<UInt64> = .init(DispatchTime.now().uptimeNanoseconds)

  /// - Parameter moment: An uptime in nanoseconds. Changes made before it are certain to be seen.
  static func of(_ root: FixtureRoot, top: Listing, checkedAfter moment: UInt64) throws -> LooseIndex {
    if let known = indexes.withLock({ $0[root] }), try known.isCurrent(top: top, checkedAfter: moment) { return known }
    let index = try LooseIndex(root, top: top)
    indexes.withLock { indexes in
      if indexes.count >= capacity { indexes.removeAll() }
      indexes[root] = index
    }
    return index
  }

  private init(_ root: FixtureRoot, top: Listing) throws {
    let folders = try FixtureTree.walk(top) {
      !root.isTopLevelOnly && FixtureTree.holdsLooseFiles(topLevelFolder: $0)
    }
    var byStem: [String: [Entry]] = [:]
    for (listing, segments) in folders {
      for file in listing.files where file.name.method != nil || !FixturePath.isControlFile(file.name.text) {
        if root.isTopLevelOnly && BundleLayout.isBuilt(file.path.lastComponent, in: root.path) { continue }
        byStem[NameText.splitExtension(NameText.canonical(file.name.text)).stem, default: []].append(
          Entry(file: file, segments: segments))
      }
    }
    self.root = root
    self.listings = folders.map(\.listing)
    self.byStem = byStem
  }

  func entries(withStem stem: String, where isWanted: (Entry) -> Bool = { _ in true }) -> [Entry] {
    guard let all = byStem[stem] else { return [] }
    // Most stems have one file, and `filter` is slow in unoptimised builds.
    return all.count > 1 ? all.filter(isWanted) : isWanted(all[0]) ? all : []
  }

  var stems: some Sequence<String> { byStem.keys }

  var isCheckedAlways: Bool { listings.count <= Self.checkedAlways }

  private func isCurrent(top: Listing, checkedAfter moment: UInt64) throws -> Bool {
    guard listings[0] === top else { return false }
    let now = isCheckedAlways ? 0 : DispatchTime.now().uptimeNanoseconds
    if !isCheckedAlways && checked.withLock({ $0 > moment && now &- $0 < Self.pause }) { return true }
    for listing in listings where listing !== top {
      guard try ListingCache.shared.listing(at: listing.path) === listing else { return false }
    }
    if !isCheckedAlways { checked.withLock { $0 = now } }
    return true
  }
}
