import Foundation

/// Which request bodies a file answers.
package enum BodySelector: Hashable, Sendable {
  case any
  case empty
  case digest(String)
}

/// The last component of a fixture's path, taken apart. docs/folder-format.md has the grammar.
package struct FixtureName: Hashable, Sendable {
  /// The URL's last segment, in canonical text but for its wildcards.
  package var text: String
  /// Nil for a plain name.
  package var method: String?
  package var query: [QueryItem] = []
  package var body: BodySelector = .any
  /// A hint for people, in front of the body's digest.
  var label: String?
  /// Which of the key's variants it belongs to, from 1.
  package var variant: Int = 1
  /// The place in a sequence, from 1.
  package var position: Int = 1
  /// In lower case, without the dot.
  package var ext: String?

  package static let variantLimit: Int = 1000
  package static let headersSuffix: String = ".headers"
  package static let requestSuffix: String = ".request"
  static let methods: Set<String> = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
  private static let conversationExtension: String = "ws"
  private static let otherMethod: String = "METHOD="

  package static func isSideFile(_ name: String) -> Bool {
    let start = name.utf8.count - headersSuffix.utf8.count
    guard start > 0 else { return false }
    return name.withCString { strcasecmp($0 + start, headersSuffix) == 0 || strcasecmp($0 + start, requestSuffix) == 0 }
  }

  /// Every name means something: one with no method in it is plain.
  package init(reading name: String) {
    let (stem, suffix) = NameText.splitExtension(name)
    let pieces = !stem.holds("~") ? [] : stem.pieces(separatedBy: "~")
    guard pieces.count > 1,
      let marker = pieces.indices.dropFirst().first(where: { Self.method(marked: pieces[$0]) != nil })
    else {
      text = Wildcard.canonical(name)
      ext = (text == name ? suffix : NameText.splitExtension(text).ext)?.lowercased()
      return
    }
    text = Wildcard.canonical(pieces[..<marker].joined(separator: "~"))
    method = Self.method(marked: pieces[marker])
    ext = suffix?.lowercased()
    if method == "GET" && ext == Self.conversationExtension { method = HTTPRequest.socketMethod }
    var rest = pieces[(marker + 1)...]
    if let number = rest.last?.wholeNumber, number >= 1 {
      position = number
      rest.removeLast()
    }
    if let last = rest.last, last.hasPrefix("@v"), let number = String(last.dropFirst(2)).wholeNumber,
      (1...Self.variantLimit).contains(number)
    {
      variant = number
      rest.removeLast()
    }
    if let last = rest.last, readBody(last) { rest.removeLast() }
    query = QueryItem.sorted(rest.filter { !$0.isEmpty }.map { QueryItem($0, isName: true) })
  }

  /// The name that the writer gives to a reply for `key`.
  package init(key: RequestKey, variant: Int = 1, position: Int = 1, contentType: String?) {
    text = key.url.leaf
    query = key.url.query
    body = key.body.selector
    self.variant = variant
    self.position = position
    let isSoleReply = query.isEmpty && body == .any && variant == 1 && position == 1
    let isPlain = key.method == "GET" && isSoleReply && key.url.fileExtension != nil && !Self.isSideFile(text)
    method = isPlain ? nil : key.method
    ext = isPlain ? key.url.fileExtension : MediaType.fileExtension(for: contentType)
    label = key.body.label
    if isConversation { ext = Self.conversationExtension }
  }

  package var isConversation: Bool { method == HTTPRequest.socketMethod }

  func spelled(escaping: NameText.Escaping = .none) -> String {
    var pieces = [NameText.spelled(text, escaping: escaping)]
    guard let method = isConversation ? "GET" : method else { return pieces[0] }
    let isCommon = Self.methods.contains(method)
    pieces.append(
      isCommon ? method : Self.otherMethod + NameText.spelled(NameText.canonical(method), escaping: escaping))
    pieces += query.map { Self.spelled($0, escaping: escaping) }
    switch body {
    case .any: break
    case .empty: pieces.append("@empty")
    case .digest(let digest): pieces.append("@" + (label.map { $0 + "-" } ?? "") + digest)
    }
    if variant > 1 { pieces.append("@v\(variant)") }
    if position > 1 { pieces.append(String(position)) }
    return pieces.joined(separator: "~") + "." + (ext ?? "bin")
  }

  private static func spelled(_ item: QueryItem, escaping: NameText.Escaping) -> String {
    let name = NameText.spelled(item.name, escaping: escaping).replacingAll("=", with: "%3D")
    if let value = item.value { return name + "=" + NameText.spelled(value, escaping: escaping) }
    let isMistakable = name.utf8.first == .atSign || name.utf8.allSatisfy(\.isDigit)
    return isMistakable ? NameText.escapingFirstByte(name) : name
  }

  private static func method(marked piece: String) -> String? {
    if methods.contains(piece) { return piece }
    guard piece.hasPrefix(otherMethod), piece != otherMethod else { return nil }
    return NameText.decoded(String(piece.dropFirst(otherMethod.count)))
  }

  private mutating func readBody(_ piece: String) -> Bool {
    guard piece.hasPrefix("@"), !piece.contains("=") else { return false }
    if piece == "@empty" {
      body = .empty
      return true
    }
    let parts = String(piece.dropFirst()).pieces(separatedBy: "-")
    guard let digest = parts.last, Digest.isDigest(digest) else { return false }
    body = .digest(digest.lowercased())
    label = parts.count > 1 ? parts.dropLast().joined(separator: "-") : nil
    return true
  }
}

/// Where in a folder things go.
package enum FixturePath {
  package static let defaultRoot: String = "Fixtures"
  package static let list: String = "fixtures.txt"
  package static let lock: String = "fixtures.lock"
  package static let configuration: String = "fixtures.config.json"
  static let recordingList: String = "fixtures.recording"
  package static let scenarios: String = "scenarios"
  package static let tests: String = "~tests"
  static let long: String = "~long"
  static let stagingPrefix: String = ".fixtures-staging-"
  /// Where Tempura keeps its hosts.
  static let schemeFolders: [String] = ["https:", "http:"]
  /// In bytes. It leaves 100 of the 260 that Windows allows for the path of the checkout.
  static let lengthLimit: Int = 160

  private static let testNameLimit: Int = 72

  package static func isControlFile(_ name: String) -> Bool {
    [list, lock, configuration, recordingList].contains(where: name.equalsIgnoringCase)
  }

  /// The test's own folder that a path is in, if it is in one.
  static func testFolder(of path: String) -> String? {
    guard path.holds("/" + tests + "/") else { return nil }
    let parts = path.pieces(separatedBy: "/")
    return parts.dropLast().lastIndex(of: tests).map { parts[...($0 + 1)].joined(separator: "/") }
  }

  /// Whether `path` is relative and cannot climb out of the folder that it is joined to.
  package static func staysInside(_ path: String) -> Bool {
    !path.utf8.contains(0) && path.pieces(separatedBy: "/").allSatisfy { !$0.isEmpty && $0 != "." && $0 != ".." }
  }

  /// The dot of an extension is escaped, so that the folder `three.js` can stand beside the file.
  static func folderName(for segment: String, escaping: NameText.Escaping = .none) -> String {
    guard !segment.isEmpty else { return "%" }
    let (stem, ext) = NameText.splitExtension(NameText.spelled(segment, escaping: escaping))
    return ext.map { stem + "%2E" + $0 } ?? stem
  }

  static func segment(ofFolder name: String) -> String { name == "%" ? "" : Wildcard.canonical(name) }

  /// The folder in `~tests` for a test. A name that is long, or has more than plain characters, ends in its digest.
  package static func folderName(forTest name: String) -> String {
    let words: [Substring] = name.split { !$0.isASCII || !($0.isLetter || $0.isNumber || $0 == "_" || $0 == ".") }
    let plain = NameText.spelled(String(words.joined(separator: "-").prefix(testNameLimit)))
    return plain == name ? name : plain + "-" + Digest.of(name).suffix(8)
  }

  /// The path for `name` in an empty folder, where nothing can clash with it.
  package static func preferred(for url: NormalizedURL, name: FixtureName) -> String {
    let folders = [url.origin.folderName] + url.folders.map { folderName(for: $0) }
    let path = (folders + [name.spelled()]).joined(separator: "/")
    return path.utf8.count <= lengthLimit(for: path) ? path : longPath(for: url, name: name)
  }

  /// A digest cannot stand for a wildcard, so such a path may be as long as a file's name can.
  static func lengthLimit(for path: String) -> Int { Wildcard.occurs(in: path) ? 240 : lengthLimit }

  static func longPath(for url: NormalizedURL, name: FixtureName) -> String {
    var short = name
    short.text = Digest.of(url.description)
    short.method = name.method ?? "GET"
    short.query = []
    let path = long + "/" + short.spelled(escaping: .capitals)
    let inHost = url.origin.folderName + "/" + path
    return inHost.utf8.count <= lengthLimit ? inHost : path
  }
}
