import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// `fixtures.lock`. Each line stands alone and their order does not matter, so git can merge two locks by union.
struct Lockfile: Sendable, Equatable {
  static let largestSize: Int = 1 << 50
  private static let heading: String = "# Written by fixture-fetch. Each line: URL, file, SHA-256, size.\n"

  /// Nil for a folder that has no lock. Whatever is written has the current one.
  var format: Int?
  /// By URL: its body, then its side files.
  var files: [String: [LockfileEntry]] = [:]
  var omissions: [String: Omission] = [:]
  /// By URL. They follow the size on the body's line.
  var notes: [String: LockNotes] = [:]
  /// URLs that are locked in two ways, with the two lines. `files` then holds both.
  private(set) var conflicts: [String: [Int]] = [:]

  /// The URLs that the configuration has made of several.
  private var merged: Set<String> = []

  /// Empty if the folder has none.
  init(in root: FixtureRoot, rules: KeyRules) throws {
    try self.init(LockfileText(in: root.path), rules: rules)
  }

  init(_ text: LockfileText, rules: KeyRules) throws {
    let name = text.name
    var spellings: [String: String] = [:]
    var owners: [String: (url: String, line: Int)] = [:]
    try text.forEachLine { line, words in
      let first = words[0]
      let place: () -> String = { "\(Wording.printable(name)), line \(line)" }
      if first.equalsIgnoringCase("format"), words.count == 2, let stated = words[1].wholeNumber, stated >= 1 {
        guard stated <= Formats.current else {
          throw FixtureError(
            "\(place()): the lock has format \(stated), and this version reads format \(Formats.current). Update fixture-fetch."
          )
        }
        format = max(format ?? stated, stated)
      } else if ["<<<<<<<", "=======", ">>>>>>>"].contains(first) {
        throw FixtureError(
          "\(place()): a merge left its markers here. Delete the marker lines, keep both sides, and run "
            + "`fixture-fetch verify`. `\(FixturePath.lock) merge=union` in .gitattributes prevents this.")
      } else if words.count == 3, words[1] == "-", let omission = Omission(word: words[2]) {
        omissions[Self.current(first, rules: rules)] = omission
      } else if let file = Self.file(from: words), words.count == 4 || LockNotes(words: words[4...]) != nil {
        let url = Self.current(first, rules: rules)
        if words.count > 4 { notes[url] = LockNotes(words: (notes[url]?.words ?? []) + words[4...]) }
        if rules.ignoresSomeParameters || url != first, spellings.updateValue(first, forKey: url) ?? first != first {
          merged.insert(url)
        }
        add(file, for: url, line: line, owners: &owners)
      } else {
        throw FixtureError(
          "\(place()): this is not `URL FILE sha256:HASH SIZE` with a file inside the folder. Restore the lock from git, "
            + "or delete the line and run `fixture-fetch sync`.")
      }
    }
    guard format != nil || files.isEmpty else {
      throw FixtureError(
        "\(Wording.printable(name)) has no line `format \(Formats.current)`. Restore the lock from git.")
    }
    omissions = omissions.filter { files[$0.key] == nil }
  }

  var text: String {
    var lines = omissions.map { "\($0.key) - \($0.value.word)\n" }
    for (url, group) in files {
      let more = notes[url]?.words.map { " " + $0 }.joined() ?? ""
      lines += group.map {
        "\(url) \(LockfileText.word(for: $0.path)) sha256:\($0.hash) \($0.size)\($0.isSideFile ? "" : more)\n"
      }
    }
    return Self.heading + "format \(Formats.current)\n" + lines.sorted { strcmp($0, $1) < 0 }.joined()
  }

  /// - Parameter isResolved: Says which URLs the caller is about to fetch again.
  func refuseConflicts(in root: FixtureRoot, except isResolved: (String) -> Bool = { _ in false }) throws {
    guard let (url, lines) = conflicts.filter({ !isResolved($0.key) }).min(by: { $0.key < $1.key }) else { return }
    guard !merged.contains(url) else {
      throw FixtureError(
        "\(Wording.printable(root.path))/\(FixturePath.lock), lines \(lines[0]) and \(lines[1]): \"ignoreQuery\" or \"redact\" in "
          + "\(FixturePath.configuration) makes these two URLs one, \(Wording.printable(url)). Take the name out of that list, or delete a line."
      )
    }
    throw FixtureError(
      "\(Wording.printable(root.path))/\(FixturePath.lock), lines \(lines[0]) and \(lines[1]): conflicting entries for "
        + "\(Wording.printable(url)), as after a merge. Delete the wrong line, or lock what the server has now with "
        + "`\(root.command("update", url))`.")
  }

  /// The URL that each file is locked for, by the file's path.
  var urlsByPath: [String: String] {
    Dictionary(files.flatMap { url, files in files.map { ($0.path, url) } }) { _, last in last }
  }

  /// Whether the line's reply was fetched with other headers than it has now.
  func hasOtherHeaders(than line: ListedURL) -> Bool {
    let id = line.address.id
    return Formats.notesHeaders(inLockOf: format) && files[id] != nil && notes[id]?.headerMark != line.headerMark
  }

  /// Of each conflict, keeps the side that is on disk. Throws if the command does not resolve them all.
  mutating func settleConflicts(in root: FixtureRoot, of isResolved: (String) -> Bool) throws {
    try refuseConflicts(in: root, except: isResolved)
    for url in conflicts.keys {
      let present = files[url]?.filter { (try? $0.state(in: root)) == .intact } ?? []
      if !present.isEmpty { files[url] = present }
    }
    conflicts = [:]
  }

  private mutating func add(
    _ file: LockfileEntry, for url: String, line: Int, owners: inout [String: (url: String, line: Int)]
  ) {
    let group = files[url] ?? []
    guard !group.contains(file) else { return }
    let rival = file.isSideFile ? nil : group.first { !$0.isSideFile }
    if let earlier = owners[file.path] ?? rival.flatMap({ owners[$0.path] }) { conflicts[url] = [earlier.line, line] }
    owners[file.path] = (url, line)
    files[url] = group.isEmpty ? [file] : (group + [file]).sorted { $0.path < $1.path }
  }

  /// The configuration may have come to ignore a parameter since the line was written.
  private static func current(_ id: String, rules: KeyRules) -> String {
    guard id.holds("?"),
      let parsed = URL(link: id.replacingAll(Wildcard.secret, with: Secrets.placeholder)),
      let key = try? RequestKey(url: parsed, rules: rules)
    else { return id }
    return (key.lockedURL(rules: rules) ?? key.url).description + (id.cut(at: "#").tail.map { "#" + $0 } ?? "")
  }

  private static func file(from words: [String]) -> LockfileEntry? {
    guard words.count >= 4, words[0].hasPrefix("http"), let size = words[3].wholeNumber, size <= largestSize else {
      return nil
    }
    let (kind, digits) = words[2].lowercased().cut(at: ":")
    guard kind == "sha256", let hash = digits, hash.utf8.count == 64, hash.consists(of: "0123456789abcdef") else {
      return nil
    }
    let path = LockfileText.path(from: words[1])
    // A hidden name covers `.` and `..`, and keeps a lock from naming anything in `.git`.
    let framed = "/" + path + "/"
    let staysInside = !framed.holds("/.") && !framed.holds("//")
    guard staysInside, !FixturePath.isControlFile(path) else { return nil }
    return LockfileEntry(path: path, hash: hash, size: size)
  }

}

extension FixtureRoot {
  /// The folder's rules, under which a URL in an older lock keeps the key that it had.
  func rulesForLock() throws -> KeyRules {
    let urls: Synchronized<Set<String>?> = .init(nil)
    return KeyRules(try FixtureStore(roots: [self]).rules.given) { url in
      urls.withLock { urls in
        if urls == nil { urls = (try? LockfileText(in: path).urls) ?? [] }
        return urls?.contains(url) == true
      }
    }
  }
}
