import Foundation

/// XML with its attributes sorted, one spelling for each character, and no comments or space between its tags.
struct CanonicalXML {
  private static let depthLimit: Int = 512
  private static let space: String = " \t\r\n"

  private let source: ScannedText
  private let rules: KeyRules
  private var index: Int = 0
  private var result: String = ""
  private var characters: String = ""
  private var open: [String] = []
  /// How deep the outermost ignored element is.
  private var ignoredFrom: Int = .max

  /// Nil unless `body` is XML in UTF-8 whose tags all close.
  static func text(of body: Data, rules: KeyRules) -> Data? {
    let start = body.prefix(64).dropFirst(body.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0)
    guard start.first(where: { !$0.isSpace }) == .lessThan, !body.contains(0),
      String(data: body, encoding: .utf8) != nil
    else { return nil }
    var xml = CanonicalXML(source: body.withUnsafeBytes(ScannedText.init), rules: rules)
    xml.index = xml.source.index(ofAny: "<", from: 0)
    while xml.index < xml.source.count { guard xml.step() else { return nil } }
    return xml.open.isEmpty && !xml.result.isEmpty && xml.characters.trimmed.isEmpty ? Data(xml.result.utf8) : nil
  }

  private init(source: ScannedText, rules: KeyRules) {
    self.source = source
    self.rules = rules
  }

  private mutating func step() -> Bool {
    guard source.bytes[index] == .lessThan else {
      characters += Self.unescaped(take(until: "<"))
      return true
    }
    for (opening, closing) in [("<![CDATA[", "]]>"), ("<!--", "-->"), ("<?", "?>"), ("<!", ">")]
    where source.has(opening, at: index) {
      guard let end = source.index(of: closing, from: index + opening.utf8.count) else { return false }
      if closing == "]]>" { characters += source.string(index + opening.utf8.count..<end) }
      index = end + closing.utf8.count
      return true
    }
    if !characters.trimmed.isEmpty { write(Self.escaped(characters)) }
    characters = ""
    index += 1
    guard source.bytes[index] == .slash else { return openElement() }
    index += 1
    guard take(until: ">").trimmed == open.last, index < source.count else { return false }
    index += 1
    closeElement()
    return true
  }

  private mutating func openElement() -> Bool {
    let name = take(until: Self.space + "/>")
    guard !name.isEmpty, open.count < Self.depthLimit else { return false }
    open.append(name)
    if isIgnored([]) { ignoredFrom = min(ignoredFrom, open.count) }
    var attributes: [String] = []
    while true {
      index = source.index(after: Self.space, from: index)
      if source.bytes[index] == .greaterThan || source.has("/>", at: index) { break }
      let key = take(until: Self.space + "=>")
      index = source.index(after: Self.space + "=", from: index)
      let quote = source.bytes[index]
      guard quote == .quote || quote == .apostrophe else { return false }
      index += 1
      let value = take(until: quote == .quote ? "\"" : "'")
      guard index < source.count else { return false }
      index += 1
      if !isIgnored([key]) { attributes.append(" \(key)=\"\(Self.escaped(Self.unescaped(value)))\"") }
    }
    write("<" + name + attributes.sorted().joined() + ">")
    let isEmpty = source.bytes[index] == .slash
    index += isEmpty ? 2 : 1
    if isEmpty { closeElement() }
    return true
  }

  private mutating func closeElement() {
    write("</\(open[open.count - 1])>")
    if ignoredFrom == open.count { ignoredFrom = .max }
    open.removeLast()
  }

  /// A name counts with its prefix or without, and a path has no prefixes.
  private func isIgnored(_ attribute: [String]) -> Bool {
    guard rules.ignoresSomeFields, let name = attribute.first ?? open.last else { return false }
    let local: (String) -> String = { $0.cut(at: ":").tail ?? $0 }
    return [name, local(name)].contains {
      rules.ignoresField($0, path: (open + attribute).map(local).joined(separator: "."))
    }
  }

  private mutating func write(_ text: String) { if open.count < ignoredFrom { result += text } }

  private mutating func take(until stops: String) -> String {
    let start = index
    index = source.index(ofAny: stops, from: index)
    return source.string(start..<index)
  }

  private static func unescaped(_ text: String) -> String {
    guard text.holds("&") else { return text }
    let named = ["amp": "&", "lt": "<", "gt": ">", "quot": "\"", "apos": "'"]
    let pieces = text.pieces(separatedBy: "&")
    return pieces.dropFirst().reduce(into: pieces[0]) { result, piece in
      let (name, rest) = piece.cut(at: ";")
      let number =
        name.hasPrefix("#x")
        ? UInt32(name.dropFirst(2), radix: 16) : name.hasPrefix("#") ? UInt32(name.dropFirst()) : nil
      let character = named[name] ?? number.flatMap(Unicode.Scalar.init).map(String.init)
      if let character, let rest { result += character + rest } else { result += "&" + piece }
    }
  }

  private static func escaped(_ text: String) -> String {
    guard strpbrk(text, "&<\"") != nil else { return text }
    return [("&", "&amp;"), ("<", "&lt;"), ("\"", "&quot;")].reduce(text) {
      $0.replacingAll($1.0, with: $1.1)
    }
  }
}
