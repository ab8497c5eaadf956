import Foundation

/// Walks JSON and reports where each token lies. Foundation's parsers round large numbers and forget positions, and
/// both matter when a body is digested or edited in place.
package struct JSONScanner {
  /// The range of a key or string includes its quotes.
  package enum Token {
    case beginObject, endObject, beginArray, endArray
    case key(Range<Int>)
    case string(Range<Int>)
    case number(Range<Int>)
    /// `true`, `false` or `null`.
    case literal(Range<Int>)
  }

  static let depthLimit: Int = 512

  private let bytes: UnsafePointer<UInt8>
  private let count: Int
  private var index: Int

  /// Returns whether `json` is one whole document. If not, some tokens may have been reported already.
  package static func scan(_ json: [UInt8], _ visit: (Token) -> Void) -> Bool {
    failureOffset(scanning: json, visit) == nil
  }

  /// Like ``scan(_:_:)``, but says where the JSON goes wrong, if it does.
  package static func failureOffset(scanning json: [UInt8], _ visit: (Token) -> Void) -> Int? {
    json.withUnsafeBufferPointer { buffer in
      guard let base = buffer.baseAddress else { return 0 }
      var scanner = JSONScanner(
        bytes: base, count: buffer.count, index: json.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0)
      return scanner.document(visit) ? nil : min(scanner.index, buffer.count)
    }
  }

  /// The value of a key or string token.
  package static func string(at range: Range<Int>, in json: [UInt8]) -> String {
    let inner: ArraySlice<UInt8> = json[range.lowerBound + 1..<range.upperBound - 1]
    let hasEscape: Bool = inner.withUnsafeBytes {
      $0.baseAddress.flatMap { memchr($0, Int32(UInt8.backslash), inner.count) } != nil
    }
    if hasEscape, let decoded = try? JSONDecoder().decode(String.self, from: Data(json[range])) { return decoded }
    return String(decoding: inner, as: UTF8.self)
  }

  /// `text` as a JSON string, with only the escapes that it needs.
  package static func quoted(_ text: String) -> String {
    var result: [UInt8] = [.quote]
    for byte in text.utf8 {
      if byte < .space {
        result += "\\u00\(byte < 16 ? "0" : "")\(String(byte, radix: 16))".utf8
      } else {
        if byte == .quote || byte == .backslash { result.append(.backslash) }
        result.append(byte)
      }
    }
    return String(decoding: result + [.quote], as: UTF8.self)
  }

  private mutating func document(_ visit: (Token) -> Void) -> Bool {
    var closers: [UInt8] = []
    while true {
      if closers.last == .closeBrace {
        guard let key = string(), take(.colon) else { return false }
        visit(.key(key))
      }
      let isObject: Bool = take(.openBrace)
      if isObject || take(.openBracket) {
        guard closers.count < Self.depthLimit else { return false }
        visit(isObject ? .beginObject : .beginArray)
        closers.append(isObject ? .closeBrace : .closeBracket)
        guard peek() == closers.last else { continue }
      } else {
        guard let token = scalar() else { return false }
        visit(token)
      }
      while let closer = closers.last, take(closer) {
        closers.removeLast()
        visit(closer == .closeBrace ? .endObject : .endArray)
      }
      if closers.isEmpty { return peek() == nil }
      guard take(.comma) else { return false }
    }
  }

  private mutating func peek() -> UInt8? {
    while index < count && bytes[index].isSpace { index += 1 }
    return index < count ? bytes[index] : nil
  }

  private mutating func take(_ byte: UInt8) -> Bool {
    guard let next = peek(), next == byte else { return false }
    index += 1
    return true
  }

  private mutating func string() -> Range<Int>? {
    guard take(.quote) else { return nil }
    let start: Int = index - 1
    while index < count && bytes[index] != .quote { index += bytes[index] == .backslash ? 2 : 1 }
    guard index < count else { return nil }
    index += 1
    return start..<index
  }

  private mutating func scalar() -> Token? {
    guard let first = peek() else { return nil }
    if first == .quote { return string().map(Token.string) }
    let start: Int = index
    while index < count,
      bytes[index].isLetterOrDigit || bytes[index] == .plus || bytes[index] == .hyphen || bytes[index] == .dot
    {
      index += 1
    }
    if first.isDigit || first == .hyphen { return .number(start..<index) }
    let word = String(decoding: UnsafeBufferPointer(start: bytes + start, count: index - start), as: UTF8.self)
    return word == "true" || word == "false" || word == "null" ? .literal(start..<index) : nil
  }
}
