import Foundation

/// Where in a template a slot stands, which decides how a value must be spelled to stay text.
enum Landing: Sendable {
  case plain
  /// In an event, which a line break would end.
  case line
  /// In a script or a tag, where only a value with no punctuation is safe.
  case word
  case jsonString
  case jsonValue
  case markup
  case wholeHeader
  case partOfHeader

  /// - Throws: The rest of a sentence that begins with the slot.
  func spelling(of value: TemplateValues.Value) throws -> String {
    if self == .jsonValue, case .json(let tree) = value { return tree.text }
    let text = value.text
    switch self {
    case .plain: return text
    case .word:
      guard text.utf8.allSatisfy({ $0.isLetterOrDigit || "-_.~:+% ".utf8.contains($0) }), !text.holds("--") else {
        throw FixtureError("stands in a script or a tag, and has a value that would not stay text there.")
      }
      return text
    case .jsonValue:
      return text == "true" || text == "false" || JSONScanner.isNumber(text) ? text : JSONScanner.quoted(text)
    case .jsonString: return String(decoding: JSONScanner.quoted(text).utf8.dropFirst().dropLast(), as: UTF8.self)
    case .wholeHeader: return Array(text.utf8).percentEncoded { $1 >= .space && $1 != .delete }
    case .partOfHeader: return text.asURLComponent
    case .line:
      guard !text.utf8.contains(where: { $0 == .lineFeed || $0 == .carriageReturn }) else {
        throw FixtureError("has a line break, which would end the event. Put the slot in a JSON string.")
      }
      return text
    case .markup: return try text.unicodeScalars.map(Self.inMarkup).joined()
    }
  }

  private static func inMarkup(_ scalar: Unicode.Scalar) throws -> String {
    switch scalar {
    case "&": "&amp;"
    case "<": "&lt;"
    case ">": "&gt;"
    case "\"": "&quot;"
    case "'", "\t", "\n", "\r": "&#\(scalar.value);"
    case "\0"..<" ", "\u{FFFE}", "\u{FFFF}":
      throw FixtureError("has a control character, which HTML and XML cannot hold. Use a stub for this request.")
    default: String(scalar)
    }
  }
}

/// What a template is written in.
enum TemplateLanguage: Sendable {
  case plain, json, jsonLines, events, html, xml, code, header
  /// A Location, whose first slot may be a whole URL.
  case location

  /// Servers give JSON and XML all manner of types, so the first characters count too.
  init(contentType: String?, text: String) {
    let start: [UInt8] = text.utf8.prefix(64).filter { !$0.isSpace }
    switch MediaType.fileExtension(for: contentType) {
    case "json": self = .json
    case "ndjson", "jsonl": self = .jsonLines
    case "sse": self = .events
    case "js", "css": self = .code
    case _ where ["{\"", "[\"", "[{\""].contains { start.starts(with: $0.utf8) }: self = .json
    case "html", "xhtml", "svg": self = .html
    case "xml", "rss", "atom", "mpd": self = .xml
    default: self = start.first == .lessThan ? .xml : .plain
    }
  }
}

/// Reads a template's own text just far enough to know where the next slot lands.
struct LandingTracker {
  private enum Markup: Equatable {
    case text
    case tag(quote: UInt8?)
    /// A script, a style, a comment or CDATA, in which entities mean nothing.
    case raw(until: String)
  }

  private static let rawInXML: [(start: String, end: String)] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")]
  private static let rawInHTML: [(start: String, end: String)] =
    rawInXML + [("<script", "</script"), ("<style", "</style")]

  private let language: TemplateLanguage
  private var previous: UInt8 = 0
  private var isInString: Bool = false
  private var isEscaped: Bool = false
  /// Whether an event's line has begun an object or an array with a string in it.
  private var lineIsJSON: Bool = false
  private var markup: Markup = .text
  private var attribute: [UInt8] = []
  private var attributeHasEnded: Bool = false

  init(_ language: TemplateLanguage) { self.language = language }

  mutating func pass(_ text: String) {
    switch language {
    case .json, .jsonLines, .events: for byte in text.utf8 { passJSON(byte) }
    case .html, .xml:
      text.withCString { start in
        var cursor = start
        while cursor.pointee != 0 { cursor += passMarkup(at: cursor) }
      }
    case .plain, .code, .header, .location: break
    }
  }

  /// - Throws: The rest of a sentence that begins with the slot.
  func landing(for source: TemplateSource, isFirst: Bool, isLast: Bool) throws -> Landing {
    let isTime: Bool = if case .now = source { true } else { false }
    switch language {
    case .plain: return .plain
    case .header, .location:
      let mayBeWhole = isLast || language == .location
      let isWhole = isFirst && mayBeWhole
      return isTime || isWhole ? .wholeHeader : .partOfHeader
    case .events where !lineIsJSON: return .line
    case .json, .jsonLines, .events: return isInString ? .jsonString : .jsonValue
    case .html, .xml:
      let isCode =
        attribute.starts(with: "on".utf8) || ["style", "srcdoc"].contains { attribute.elementsEqual($0.utf8) }
      if markup == .text { return .markup }
      if case .tag(quote: .some) = markup, language == .xml || !isCode { return .markup }
    case .code: break
    }
    if case .named = source { return .word }
    guard isTime else {
      throw FixtureError(
        "stands in a script, a style, a comment, CDATA or a tag, where what a request brings would not stay text. "
          + "Put it in an element's text or in a quoted attribute.")
    }
    return .plain
  }

  private mutating func passJSON(_ byte: UInt8) {
    if byte == .lineFeed || byte == .carriageReturn {
      lineIsJSON = false
      isInString = false
    } else if byte == .quote && !isEscaped {
      if previous == .openBrace || previous == .openBracket { lineIsJSON = true }
      if lineIsJSON || language != .events { isInString.toggle() }
    }
    if !byte.isSpace { previous = byte }
    isEscaped = byte == .backslash && !isEscaped
  }

  /// Returns how many bytes it took.
  private mutating func passMarkup(at cursor: UnsafePointer<CChar>) -> Int {
    let byte = UInt8(bitPattern: cursor.pointee)
    switch markup {
    case .text where byte == .lessThan:
      let raw = (language == .html ? Self.rawInHTML : Self.rawInXML).first {
        Self.isNext($0.start, at: cursor)
      }
      markup = raw.map { .raw(until: $0.end) } ?? .tag(quote: nil)
    case .text: break
    case .raw(let end):
      guard Self.isNext(end, at: cursor) else { break }
      markup = end.hasSuffix(">") ? .text : .tag(quote: nil)
      return end.utf8.count
    case .tag(let quote?): if byte == quote { markup = .tag(quote: nil) }
    case .tag where byte == .greaterThan: markup = .text
    case .tag where byte == .quote || byte == .apostrophe:
      markup = .tag(quote: byte)
      attributeHasEnded = true
    case .tag where byte.isSpace || byte == .equals: attributeHasEnded = true
    case .tag:
      if attributeHasEnded { attribute = [] }
      attribute.append(byte | 0x20)
      attributeHasEnded = false
    }
    return 1
  }

  private static func isNext(_ word: String, at cursor: UnsafePointer<CChar>) -> Bool {
    let length = word.utf8.count
    return strncasecmp(cursor, word, length) == 0
      && !(word.utf8.last?.isLetter == true && UInt8(bitPattern: cursor[length]).isLetterOrDigit)
  }
}
