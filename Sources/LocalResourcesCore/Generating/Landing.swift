import Foundation

/// Where in a template a slot stands, which decides how a value must be spelled to stay text.
enum Landing: Sendable {
  case plain
  /// In an event, which a line break would end.
  case line
  case jsonString
  case jsonValue
  case markup
  case wholeHeader
  case partOfHeader

  /// - Throws: The rest of a sentence that begins with the slot.
  func spelling(of value: TemplateValues.Value) throws -> String {
    let text: String
    switch value {
    case .text(let own): text = own
    case .json(let tree) where self == .jsonValue: return tree.text
    case .json(let tree): text = tree.string ?? tree.text
    }
    switch self {
    case .plain: return text
    case .jsonValue:
      return text == "true" || text == "false" || JSONScanner.isNumber(text) ? text : JSONScanner.quoted(text)
    case .jsonString: return String(decoding: JSONScanner.quoted(text).utf8.dropFirst().dropLast(), as: UTF8.self)
    case .wholeHeader: return Self.percentEncoded(text) { $0 >= .space && $0 != .delete }
    case .partOfHeader: return Self.percentEncoded(text) { $0.isLetterOrDigit || "-._~".utf8.contains($0) }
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

  private static func percentEncoded(_ text: String, keeping isKept: (UInt8) -> Bool) -> String {
    String(decoding: text.utf8.flatMap { isKept($0) ? [$0] : NameText.escape($0) }, as: UTF8.self)
  }
}
