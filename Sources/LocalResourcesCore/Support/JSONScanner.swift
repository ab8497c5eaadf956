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

  package static let depthLimit: Int = 512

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
    let hasEscape: Bool = inner.withUnsafeBytes { $0.baseAddress.flatMap { memchr($0, 0x5C, inner.count) } != nil }
    if hasEscape, let decoded = try? JSONDecoder().decode(String.self, from: Data(json[range])) { return decoded }
    return String(decoding: inner, as: UTF8.self)
  }

  /// `text` as a JSON string, with only the escapes that it needs.
  package static func quoted(_ text: String) -> String {
    var result: [UInt8] = [0x22]
    for byte in text.utf8 {
      if byte < 0x20 {
        result += "\\u00\(byte < 16 ? "0" : "")\(String(byte, radix: 16))".utf8
      } else {
        if byte == 0x22 || byte == 0x5C { result.append(0x5C) }
        result.append(byte)
      }
    }
    return String(decoding: result + [0x22], as: UTF8.self)
  }

  private mutating func document(_ visit: (Token) -> Void) -> Bool {
    var closers: [UInt8] = []
    while true {
      if closers.last == 0x7D {
        guard let key = string(), take(0x3A) else { return false }
        visit(.key(key))
      }
      let isObject: Bool = take(0x7B)
      if isObject || take(0x5B) {
        guard closers.count < Self.depthLimit else { return false }
        visit(isObject ? .beginObject : .beginArray)
        closers.append(isObject ? 0x7D : 0x5D)
        guard peek() == closers.last else { continue }
      } else {
        guard let token = scalar() else { return false }
        visit(token)
      }
      while let closer = closers.last, take(closer) {
        closers.removeLast()
        visit(closer == 0x7D ? .endObject : .endArray)
      }
      if closers.isEmpty { return peek() == nil }
      guard take(0x2C) else { return false }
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
    guard take(0x22) else { return nil }
    let start: Int = index - 1
    while index < count && bytes[index] != 0x22 { index += bytes[index] == 0x5C ? 2 : 1 }
    guard index < count else { return nil }
    index += 1
    return start..<index
  }

  private mutating func scalar() -> Token? {
    guard let first = peek() else { return nil }
    if first == 0x22 { return string().map(Token.string) }
    let start: Int = index
    while index < count,
      bytes[index].isLetterOrDigit || bytes[index] == 0x2B || bytes[index] == 0x2D || bytes[index] == 0x2E
    {
      index += 1
    }
    if first.isDigit || first == 0x2D { return .number(start..<index) }
    let word = String(decoding: UnsafeBufferPointer(start: bytes + start, count: index - start), as: UTF8.self)
    return word == "true" || word == "false" || word == "null" ? .literal(start..<index) : nil
  }
}
