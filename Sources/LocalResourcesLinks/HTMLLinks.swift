import LocalResourcesCore

/// The attributes that hold URLs, and the style sheets, modules and import maps written in a page.
struct HTMLLinks {
  private typealias Attribute = (name: String, value: Range<Int>)

  private static let assetRelations: Set<String> = [
    "stylesheet", "icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon", "manifest", "preload",
    "modulepreload",
  ]
  /// Elements whose contents are not markup, with what ends each.
  private static let rawElements: [String: StaticString] = [
    "script": "</script", "style": "</style", "textarea": "</textarea", "title": "</title",
  ]

  private var cursor: ByteCursor
  private var found: FoundLinks = .init()

  static func find(in bytes: [UInt8]) -> FoundLinks {
    var page = HTMLLinks(cursor: ByteCursor(bytes))
    while !page.cursor.isAtEnd {
      page.cursor.skip { $0 != .lessThan }
      page.cursor.advance()
      if page.cursor.isAt("!--") {
        page.cursor.skip(to: "-->")
      } else if page.cursor.current.isLetter {
        page.readElement()
      }
    }
    return page.found
  }

  private mutating func readElement() {
    let name = cursor.skip { !$0.isSpace && $0 != .slash && $0 != .greaterThan }
    let tag = cursor.text(name).lowercased()
    var attributes: [Attribute] = []
    while let attribute = readAttribute() { attributes.append(attribute) }
    let relations = word("rel", among: attributes)
    let isNeeded = relations.split(whereSeparator: \.isWhitespace).contains {
      Self.assetRelations.contains(String($0))
    }
    for (name, range) in attributes {
      switch (tag, name) {
      case (_, "src"), ("video", "poster"), ("object", "data"), ("body", "background"): add(range, as: .asset)
      case ("image", "href"), ("image", "xlink:href"), ("use", "href"), ("use", "xlink:href"): add(range, as: .asset)
      case ("link", "href"): add(range, as: isNeeded ? .asset : .reference)
      case ("link", "integrity"), ("script", "integrity"): add(range, as: .digest)
      case ("base", "href"): add(range, as: .base)
      case (_, "href"), ("form", "action"): add(range, as: .reference)
      case (_, "srcset"), ("link", "imagesrcset"): add(in: range, Self.candidates(in:))
      case (_, "style"): add(in: range) { CSSLinks.find(in: $0, within: 0..<$0.count) }
      case (_, "data-src"), (_, "data-lazy-src"), ("video", "data-poster"), ("img", "data-original"):
        add(in: cursor.trimming(range)) { [Self.link($0, as: .asset).asNewerKind] }
      case (_, "data-srcset"), (_, "data-lazy-srcset"): add(in: range) { Self.candidates(in: $0).map(\.asNewerKind) }
      default: break
      }
    }
    guard let closing = Self.rawElements[tag] else { return }
    let closesItself = cursor.bytes[cursor.index - 1] == .slash
    let contents = closesItself && tag == "title" ? 0..<0 : cursor.skip(to: closing)
    if closesItself && contents.count > 1 { found.note(gap: "it has a <\(tag)/>, which in HTML does not end there") }
    if tag == "style" { found.links += CSSLinks.find(in: cursor.bytes, within: contents) }
    if tag == "script" { readScript(in: contents.dropFirst(), type: word("type", among: attributes)) }
  }

  private func word(_ name: String, among attributes: [Attribute]) -> String {
    attributes.first { $0.name == name }.map { cursor.text($0.value).lowercased() } ?? ""
  }

  private mutating func readScript(in range: Range<Int>, type: String) {
    if type == "importmap" {
      guard let links = JSONLinks.find(inImportMap: Array(cursor.bytes[range])) else {
        return found.note(gap: "its import map is not valid JSON")
      }
      found.links += links.map { $0.moved(by: range.lowerBound) }
    } else if ["", "module", "text/javascript"].contains(type) {
      let script = ScriptLinks.find(in: cursor.bytes, within: range)
      found.links += script.links
      for gap in script.gaps { found.note(gap: gap) }
    }
  }

  /// Nil at the end of the tag.
  private mutating func readAttribute() -> Attribute? {
    cursor.skip { $0.isSpace || $0 == .slash }
    guard !cursor.isAtEnd, cursor.current != .greaterThan else { return nil }
    let start = cursor.index
    cursor.advance()
    cursor.skip { !$0.isSpace && $0 != .slash && $0 != .greaterThan && $0 != .equals }
    let name = cursor.text(start..<cursor.index).lowercased()
    cursor.skipSpace()
    guard cursor.take("=") else { return (name, 0..<0) }
    cursor.skipSpace()
    let quote = cursor.current
    guard quote == .quote || quote == .apostrophe else {
      return (name, cursor.skip { !$0.isSpace && $0 != .greaterThan })
    }
    cursor.advance()
    defer { cursor.advance() }
    return (name, cursor.skip { $0 != quote })
  }

  private mutating func add(_ range: Range<Int>, as role: Link.Role) {
    add(in: cursor.trimming(range)) { [Self.link($0, as: role)] }
  }

  private mutating func add(in range: Range<Int>, _ find: ([UInt8]) -> [Link]) {
    guard !range.isEmpty, !ByteCursor(cursor.bytes, within: range).isAt("data:") else { return }
    found.links += CharacterReferences.links(in: cursor.bytes, within: range, find)
  }

  private static func link(_ value: [UInt8], as role: Link.Role) -> Link {
    Link(range: 0..<value.count, text: String(decoding: value, as: UTF8.self), escaping: .none, role: role)
  }

  /// A `srcset`. A URL may hold commas; only one at its end, or after its descriptor, starts the next.
  private static func candidates(in value: [UInt8]) -> [Link] {
    var list = ByteCursor(value)
    var links: [Link] = []
    while true {
      list.skip { $0.isSpace || $0 == .comma }
      var range = list.skip { !$0.isSpace }
      guard !range.isEmpty else { return links }
      if value[range.upperBound - 1] != .comma { list.skip { $0 != .comma } }
      while value[range.upperBound - 1] == .comma { range = range.dropLast() }
      links.append(Link(range: range, text: list.text(range), escaping: .none, role: .asset))
    }
  }
}

/// `&amp;`, `&#38;` and their like, in HTML and XML.
enum CharacterReferences {
  private static let named: [(name: StaticString, byte: UInt8)] = [
    ("&amp;", .ampersand), ("&quot;", .quote), ("&apos;", .apostrophe), ("&lt;", .lessThan), ("&gt;", .greaterThan),
  ]

  /// Undoes the references in a range, lets `find` search the result, and maps the links' ranges back.
  static func links(in bytes: [UInt8], within range: Range<Int>, _ find: ([UInt8]) -> [Link]) -> [Link] {
    var source = ByteCursor(bytes, within: range)
    var value: [UInt8] = []
    var offsets: [Int32] = []
    while !source.isAtEnd {
      let start = source.index
      if source.current == .ampersand, let character = take(&source) {
        value += character
        offsets += repeatElement(Int32(start), count: character.count)
      } else {
        value.append(bytes[start])
        offsets.append(Int32(start))
        source.index = start + 1
      }
    }
    offsets.append(Int32(range.upperBound))
    return find(value).map { found in
      var link = found
      link.range = Int(offsets[link.range.lowerBound])..<Int(offsets[link.range.upperBound])
      link.escaping = .inMarkup(link.escaping)
      return link
    }
  }

  private static func take(_ source: inout ByteCursor) -> [UInt8]? {
    for (name, byte) in named where source.take(name) { return [byte] }
    guard source.take("&#") else { return nil }
    let radix = source.take("x") ? 16 : 10
    defer { _ = source.take(";") }
    return source.takeCodePoint(radix: radix, digits: 8)
  }
}
