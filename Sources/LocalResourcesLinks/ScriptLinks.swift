import Foundation
import LocalResourcesCore

/// What JavaScript names without being run: `import`, `export … from`, `import("…")` and `new URL("…", import.meta.url)`.
struct ScriptLinks {
  /// After these a slash starts a regular expression, and after any other word it divides.
  private static let operatorWords: Set<String> = [
    "return", "typeof", "case", "in", "of", "void", "delete", "else", "yield", "await", "throw", "do",
  ]
  /// A statement follows their parentheses, so a slash there starts a regular expression too.
  private static let conditionWords: Set<String> = ["if", "while", "for", "with"]

  private var cursor: ByteCursor
  private var found: FoundLinks = .init()
  /// For each open brace, whether it is the `${` of a template.
  private var braces: [Bool] = []
  /// For each open parenthesis, whether it holds a condition.
  private var parentheses: [Bool] = []
  /// The last token, if that was a word, and its last byte.
  private var word: String = ""
  private var previous: UInt8 = .semicolon
  /// Whether an `import` or `export` may still come to its `from`.
  private var isInDeclaration: Bool = false

  static func find(in bytes: [UInt8], within range: Range<Int>) -> FoundLinks {
    var script = ScriptLinks(cursor: ByteCursor(bytes, within: range))
    script.skipSpaceAndComments()
    while !script.cursor.isAtEnd {
      script.readToken()
      script.skipSpaceAndComments()
    }
    return script.found
  }

  /// Any other specifier is a bare name.
  static func isURL(_ specifier: String) -> Bool {
    ["/", "./", "../", "http://", "https://"].contains(where: specifier.hasPrefix)
  }

  private mutating func readToken() {
    let byte = cursor.current
    guard !Self.isInWord(byte) else { return readWord() }
    // What the token amounts to for a slash that follows it.
    var last = byte
    if byte == .quote || byte == .apostrophe {
      // Any other string in a declaration is a name, as in `import {"a-b" as c}`.
      if let link = string(), isInDeclaration, word == "import" || word == "from" {
        add(module: link)
        isInDeclaration = false
      }
    } else {
      cursor.advance()
      if byte == .backtick || (byte == .closeBrace && braces.popLast() == true) {
        let depth = braces.count
        skipTemplateText()
        last = braces.count > depth ? .openBrace : .backtick
      } else if byte == .openBrace {
        braces.append(false)
      } else if byte == .openParenthesis {
        parentheses.append(Self.conditionWords.contains(word))
      } else if byte == UInt8(ascii: ")") {
        if parentheses.popLast() == true { last = .semicolon }
      } else if (byte == .plus || byte == .hyphen) && cursor.current == byte {
        cursor.advance()
        if !startsPattern { last = .closeBracket }
      } else if byte == .slash && startsPattern {
        skipPattern()
        last = .quote
      }
      if isInDeclaration { isInDeclaration = "{},*".utf8.contains(byte) }
    }
    word = ""
    previous = last
  }

  private mutating func readWord() {
    let range = cursor.skip(while: Self.isInWord)
    let follows = word
    word = previous == .dot || range.count > 6 ? "name" : cursor.text(range)
    if word == "await" && follows == "for" { word = follows }
    previous = cursor.bytes[range.upperBound - 1]
    if word == "import" || word == "export" { isInDeclaration = true }
    guard word == "import" || (word == "URL" && follows == "new"), take("(") else { return }
    let isImport = word == "import"
    word = ""
    previous = .openParenthesis
    parentheses.append(false)
    isInDeclaration = false
    let link = string()
    if link != nil { previous = .quote }
    if isImport {
      skipSpaceAndComments()
      guard let link, cursor.isAt(")") || cursor.isAt(",") else {
        return found.note(gap: "it works out an import when it runs")
      }
      add(module: link)
    } else if let link, take(","), take("import.meta.url"), !link.text.isEmpty {
      var asset = link
      if link.text.hasSuffix("/") || link.text.hasSuffix(".") { asset.role = .pattern }
      found.links.append(asset)
    }
  }

  private mutating func add(module link: Link) {
    guard !Self.isURL(link.text) else { return found.links.append(link) }
    guard !link.text.contains(":") else { return }
    found.note(gap: "it imports a module by a bare name, which is fetched only if the page's import map has its URL")
  }

  private mutating func take(_ token: StaticString) -> Bool {
    skipSpaceAndComments()
    guard cursor.take(token) else { return false }
    skipSpaceAndComments()
    return true
  }

  /// Nil if no string stands here. A template counts if nothing is put into it.
  private mutating func string() -> Link? {
    let quote = cursor.current
    guard quote == .quote || quote == .apostrophe || quote == .backtick else { return nil }
    let start = cursor.index + 1
    var text: [UInt8] = []
    cursor.advance()
    while !cursor.isAtEnd && cursor.current != quote && (cursor.current != .lineFeed || quote == .backtick) {
      if quote == .backtick && cursor.isAt("${") {
        cursor.index = start - 1
        return nil
      }
      if cursor.current == .backslash, let character = takeEscape() {
        text += character
      } else {
        text.append(cursor.current)
        cursor.advance()
      }
    }
    defer { cursor.advance() }
    return Link(
      range: start..<cursor.index, text: String(decoding: text, as: UTF8.self), escaping: .script, role: .asset,
      isOfNewerKind: true)
  }

  /// Nil if the byte after the backslash stands for itself.
  private mutating func takeEscape() -> [UInt8]? {
    cursor.advance()
    if cursor.take("u{") {
      defer { _ = cursor.take("}") }
      return cursor.takeCodePoint(radix: 16, digits: 6) ?? []
    }
    let digits = cursor.take("u") ? 4 : cursor.take("x") ? 2 : 0
    return digits == 0 ? nil : cursor.takeCodePoint(radix: 16, digits: digits) ?? []
  }

  private var startsPattern: Bool {
    word.isEmpty ? !")]\"'`<".utf8.contains(previous) : Self.operatorWords.contains(word)
  }

  private mutating func skipPattern() {
    var isInClass = false
    while !cursor.isAtEnd && cursor.current != .lineFeed && (cursor.current != .slash || isInClass) {
      if cursor.current == .openBracket || cursor.current == .closeBracket {
        isInClass = cursor.current == .openBracket
      }
      if cursor.current == .backslash { cursor.advance() }
      cursor.advance()
    }
    cursor.advance()
  }

  private mutating func skipTemplateText() {
    while !cursor.isAtEnd && !cursor.take("`") {
      if cursor.take("${") { return braces.append(true) }
      if cursor.current == .backslash { cursor.advance() }
      cursor.advance()
    }
  }

  private mutating func skipSpaceAndComments() {
    while true {
      cursor.skipSpace()
      if cursor.current == .slash && cursor.take("//") {
        cursor.skip { $0 != .lineFeed && $0 != .carriageReturn }
      } else if cursor.current == .slash && cursor.take("/*") {
        cursor.skip(to: "*/")
        _ = cursor.take("*/")
      } else if cursor.current.isASCII || !(cursor.take("\u{FEFF}") || cursor.take("\u{A0}")) {
        return
      }
    }
  }

  private static func isInWord(_ byte: UInt8) -> Bool {
    byte.isLetterOrDigit || byte == .underscore || byte == .dollar || !byte.isASCII
  }
}
