import LocalResourcesCore

/// `url()`, and the strings of `@import` and `image-set()`.
struct CSSLinks {
  private var cursor: ByteCursor
  private var links: [Link] = []

  static func find(in bytes: [UInt8], within range: Range<Int>) -> [Link] {
    var sheet = CSSLinks(cursor: ByteCursor(bytes, within: range))
    sheet.scan()
    return sheet.links
  }

  private mutating func scan() {
    var atRule = ""
    // How many parentheses are open, counted from that of an `image-set`.
    var setDepth = 0
    while !cursor.isAtEnd {
      let byte = cursor.current
      if byte == .slash && cursor.take("/*") {
        cursor.skip(to: "*/")
        _ = cursor.take("*/")
      } else if byte == .quote || byte == .apostrophe {
        let string = value()
        if atRule == "@import" || setDepth == 1 { add(string) }
        atRule = ""
      } else if byte == .atSign || Self.isInName(byte) {
        let start = cursor.index
        cursor.advance()
        cursor.skip(while: Self.isInName)
        guard byte == .atSign || cursor.current == .openParenthesis else { continue }
        let name = cursor.text(start..<cursor.index).lowercased()
        if byte == .atSign {
          atRule = name
        } else if name == "url" {
          cursor.advance()
          cursor.skipSpace()
          let link = value()
          cursor.skip { $0 != .closeParenthesis }
          cursor.advance()
          if atRule != "@namespace" { add(link) }
          atRule = ""
        } else if name.hasSuffix("image-set") {
          cursor.advance()
          setDepth = 1
        }
      } else {
        if setDepth > 0 { setDepth += byte == .openParenthesis ? 1 : byte == .closeParenthesis ? -1 : 0 }
        if byte == .semicolon || byte == .openBrace || byte == .closeBrace {
          atRule = ""
          setDepth = 0
        }
        if byte == .backslash { cursor.advance() }
        cursor.advance()
      }
    }
  }

  private mutating func add(_ link: Link) { if !link.text.isEmpty { links.append(link) } }

  /// A quoted string, or what stands in `url(` without quotes.
  private mutating func value() -> Link {
    let quote = cursor.current == .quote || cursor.current == .apostrophe ? cursor.current : nil
    if quote != nil { cursor.advance() }
    let start = cursor.index
    var text: [UInt8] = []
    while !cursor.isAtEnd {
      let byte = cursor.current
      let isEnd = if let quote { byte == quote || byte == .lineFeed } else { byte == .closeParenthesis || byte.isSpace }
      if isEnd { break }
      cursor.advance()
      if byte != .backslash {
        text.append(byte)
      } else if let character = cursor.takeCodePoint(radix: 16, digits: 6) {
        text += character
        if cursor.current.isSpace { cursor.advance() }
      } else if !cursor.isAtEnd {
        if cursor.current != .lineFeed { text.append(cursor.current) }
        cursor.advance()
      }
    }
    let range = start..<cursor.index
    if quote != nil { cursor.advance() }
    return Link(range: range, text: String(decoding: text, as: UTF8.self), escaping: .css, role: .asset)
  }

  private static func isInName(_ byte: UInt8) -> Bool {
    byte.isLetterOrDigit || byte == .hyphen || byte == .underscore || !byte.isASCII
  }
}
