import Foundation
import LocalResourcesCore

/// One URL to prefetch.
package struct ListEntry: Sendable, Equatable {
  /// As it was written, perhaps with variables in it.
  package var url: String
  package var options: EntryOptions
  /// From 1; 0 if it comes from no file.
  var line: Int = 0
  /// Values of variables that are known for this run only, and never written.
  var secrets: [String: String] = [:]

  package init(url: String, options: EntryOptions = EntryOptions(), line: Int = 0) {
    self.url = url
    self.options = options
    self.line = line
    if options.method == (options.body == nil ? "GET" : "POST") { self.options.method = nil }
  }

  /// The line that stands for it.
  package var text: String {
    ([url] + options.words.map(DollarQuote.word)).joined(separator: " ")
  }
}

/// `fixtures.txt`, or a file given to `add -i`: a URL on each line, then options as a shell would quote them.
package struct URLList: Sendable {
  /// In bytes.
  package static let sizeLimit: Int = 64 << 20

  package internal(set) var entries: [ListEntry] = []
  private(set) var hostLines: [HostLine] = []
  let name: String
  private var lines: [String]
  private let lineEnding: String

  /// - Parameters:
  ///   - name: What to call the text in an error.
  ///   - defaults: Options that stand before those of every line.
  package init(text: String, name: String, defaults: EntryOptions = EntryOptions()) throws {
    self.name = name
    lines = TextFile.lines(of: text)
    lineEnding = text.holds("\r\n") ? "\r\n" : "\n"
    for (index, line) in lines.enumerated() {
      do {
        guard let (url, words, _) = try Self.split(line) else { continue }
        guard url.utf8.first != .atSign else {
          let options = try Self.options(words.first?.hasPrefix("-") == true ? [] : Array(words.dropFirst()))
          let host = words.first.flatMap { $0.hasPrefix("-") ? nil : $0 } ?? ""
          hostLines.append(try HostLine(name: host, options: options, line: index + 1))
          continue
        }
        let options = words.isEmpty ? defaults : try Self.options(defaults.words + words)
        entries.append(ListEntry(url: url, options: options, line: index + 1))
      } catch let error as UsageError {
        throw FixtureError("\(Wording.printable(name)), line \(index + 1): \(error)")
      }
    }
  }

  /// Empty if the folder has none.
  init(in root: FixtureRoot) throws {
    let path = root.path + "/" + FixturePath.list
    try self.init(text: TextFile.read(path, limit: Self.sizeLimit) ?? "", name: path)
  }

  package var isEmpty: Bool { entries.isEmpty && hostLines.isEmpty }

  /// The text with some lines replaced, or deleted by nil, and others added. Comments and order are kept.
  func text(replacing changes: [Int: String?], adding added: [String]) -> String {
    let kept = lines.enumerated().compactMap { index, line in
      guard let change = changes[index + 1] else { return line }
      let comment = (try? Self.split(line))?.comment ?? ""
      return change.map { $0 + (comment.isEmpty ? "" : "  " + comment) }
    }
    return (kept + added).map { $0 + lineEnding }.joined()
  }

  private static func options(_ words: [String]) throws -> EntryOptions {
    let arguments = try Arguments(words, options: EntryOptions.table)
    guard arguments.operands.isEmpty else {
      throw UsageError(
        "a word after the URL is no option. Give one URL a line, write a space in it as %20, and start a comment with #."
      )
    }
    return try EntryOptions(arguments)
  }

  /// Nil for a line with no URL.
  private static func split(_ line: String) throws -> (url: String, words: [String], comment: String)? {
    var shell = ShellText(rest: line[...].unicodeScalars.drop(while: ShellText.isBlank), dialect: .list)
    func takeWord() throws -> String {
      let bytes = try shell.word()
      let text = String(decoding: bytes, as: UTF8.self)
      guard !bytes.contains(0), text.utf8.elementsEqual(bytes) else {
        throw UsageError("it spells bytes that are not text. Give such a body with --body-base64.")
      }
      return text
    }
    guard let first = shell.rest.first, first != "#" else { return nil }
    // Quotes may be part of a URL, so they count only around the whole of it.
    let url: String
    if first == "\"" || first == "'" {
      url = try takeWord()
    } else {
      let end = shell.rest.firstIndex(where: ShellText.isBlank) ?? shell.rest.endIndex
      url = String(Substring(shell.rest[..<end]))
      shell.rest = shell.rest[end...]
    }
    guard url.startsWithHTTPScheme || url.equalsIgnoringCase(HostLine.keyword) else {
      let hint = url == "curl" ? "`fixture-fetch add --curl` reads a curl command." : "Start a comment with #."
      throw UsageError("it does not start with an http:// or https:// URL, or with @host. " + hint)
    }
    var words: [String] = []
    while true {
      shell.rest = shell.rest.drop(while: ShellText.isBlank)
      guard let next = shell.rest.first, next != "#" else { return (url, words, String(Substring(shell.rest))) }
      words.append(try takeWord())
    }
  }
}

/// What a command changes in `fixtures.txt`.
struct ListEdits {
  /// By the lock's spelling of the request, in order. Nil takes it off the list.
  var entries: [(id: String, entry: ListEntry?)] = []
  /// They take the place of the lines that name the same hosts.
  var hostLines: [HostLine] = []

  var isEmpty: Bool { entries.isEmpty && hostLines.isEmpty }

  /// The list's new text.
  /// - Parameter known: Lines whose keys have been worked out already.
  func applied(to list: URLList, known: [ListedURL], rules: KeyRules) throws -> String {
    let byLine = Dictionary(known.map { ($0.entry.line, $0) }) { first, _ in first }
    let hosts = HostOptions(list.hostLines)
    let targets = try list.entries.map { entry in
      try byLine[entry.line].flatMap { $0.entry == entry ? $0 : nil } ?? ListedURL(entry, hosts: hosts, rules: rules)
    }
    let lines = try Dictionary(grouping: ListedURL.withVariants(targets), by: \.address.id)
    var changes: [Int: String?] = [:]
    var added: [String] = []
    func put(_ text: String?, inPlaceOf old: [Int]) {
      for (index, line) in old.enumerated() { changes.updateValue(index == 0 ? text : nil, forKey: line) }
      if old.isEmpty, let text { added.append(text) }
    }
    var seen: Set<String> = []
    for host in hostLines {
      put(
        host.text,
        inPlaceOf: seen.insert(host.name).inserted ? list.hostLines.filter { $0.name == host.name }.map(\.line) : [])
    }
    for (id, entry) in entries { put(entry?.text, inPlaceOf: (lines[id] ?? []).map(\.entry.line)) }
    return list.text(replacing: changes, adding: added)
  }
}
