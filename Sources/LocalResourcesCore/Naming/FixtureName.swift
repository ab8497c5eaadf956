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
  private static let otherMethod: String = "METHOD="

  package static func isSideFile(_ name: String) -> Bool {
    let length: Int = name.utf8.count
    return length > 8
      && name.withCString {
        strcasecmp($0 + length - 8, headersSuffix) == 0 || strcasecmp($0 + length - 8, requestSuffix) == 0
      }
  }

  /// Every name means something: one with no method in it is plain.
  package init(reading name: String) {
    let (stem, suffix): (String, String?) = NameText.splitExtension(name)
    let pieces: [String] = stem.pieces(separatedBy: "~")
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
    var rest: ArraySlice<String> = pieces[(marker + 1)...]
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
    let isPlain: Bool =
      key.method == "GET" && query.isEmpty && body == .any && variant == 1 && position == 1
      && key.url.fileExtension != nil
      && !Self.isSideFile(text)
    method = isPlain ? nil : key.method
    ext = isPlain ? key.url.fileExtension : MediaType.fileExtension(for: contentType)
    label = key.body.label
  }

  func spelled(escaping: NameText.Escaping = .none) -> String {
    var pieces: [String] = [NameText.spelled(text, escaping: escaping)]
    guard let method else { return pieces[0] }
    let isCommon: Bool = Self.methods.contains(method)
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
    let name: String = NameText.spelled(item.name, escaping: escaping).replacingAll("=", with: "%3D")
    if let value = item.value { return name + "=" + NameText.spelled(value, escaping: escaping) }
    let isMistakable: Bool = name.utf8.first == .atSign || name.utf8.allSatisfy(\.isDigit)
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
    let parts: [String] = String(piece.dropFirst()).pieces(separatedBy: "-")
    guard let digest = parts.last, Digest.isDigest(digest) else { return false }
    body = .digest(digest.lowercased())
    label = parts.count > 1 ? parts.dropLast().joined(separator: "-") : nil
    return true
  }
}
