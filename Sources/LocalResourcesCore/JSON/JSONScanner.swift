import Foundation

/// Walks JSON by the grammar of RFC 8259, and reports where each token lies. Foundation's parsers round large numbers
/// and forget positions, and both matter when a body is digested or edited in place.
///
/// It reads through a pointer, since an array is a hundred times slower in the unoptimised builds that tests use.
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

  /// The bytes of a token. They may be used only while it is being reported.
  package struct Source {
    enum Spelling {
      /// A number with no exponent, a string of ASCII with no escape but `\"` and `\\`, or any other token.
      case plain
      case elaborate
      /// A string or number that breaks the grammar, though it is clear where it ends. The text is then not JSON.
      case malformed
    }

    package let start: UnsafePointer<UInt8>
    let count: Int
    var spelling: Spelling = .plain
  }

  package static let depthLimit: Int = 512

  private let bytes: UnsafePointer<UInt8>
  private let count: Int
  private var index: Int

  /// Goes on past a malformed token, so that one bad string need not cost all the others.
  /// - Returns: Where the text stops being one whole document, if it does. Some tokens may have been reported by then.
  package static func read(_ json: some ContiguousBytes, _ visit: (Token, Source) -> Void) -> Int? {
    json.withUnsafeBytes { json in
      guard let bytes = json.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return 0 }
      var scanner = JSONScanner(bytes: bytes, count: json.count, index: json.starts(with: "\u{FEFF}".utf8) ? 3 : 0)
      return scanner.document(visit) ? nil : scanner.index
    }
  }

  /// For a search, to which the spelling of a token is nothing. Returns whether the document is whole.
  package static func scan(_ json: [UInt8], _ visit: (Token) -> Void) -> Bool {
    read(json) { token, _ in visit(token) } == nil
  }

  package static func isNumber(_ text: String) -> Bool {
    var isNumber = false
    _ = read(Array(text.utf8)) { token, source in
      if case .number(0..<text.utf8.count) = token { isNumber = source.spelling != .malformed }
    }
    return isNumber
  }

  private mutating func document(_ visit: (Token, Source) -> Void) -> Bool {
    var closer: UInt8 = 0
    var outerClosers: [UInt8] = []
    while true {
      if closer == .closeBrace {
        guard peek() == .quote, case let start = index, let key = string(), peek() == .colon else { return false }
        index += 1
        visit(.key(start..<start + key.count), key)
      }
      let first = peek()
      if first == .openBrace || first == .openBracket {
        guard outerClosers.count < Self.depthLimit else { return false }
        index += 1
        visit(first == .openBrace ? .beginObject : .beginArray, source(from: index - 1))
        outerClosers.append(closer)
        closer = first == .openBrace ? .closeBrace : .closeBracket
        guard peek() == closer else { continue }
      } else {
        guard scalar(startingWith: first, visit) else { return false }
      }
      while peek() == closer && closer != 0 {
        index += 1
        visit(closer == .closeBrace ? .endObject : .endArray, source(from: index - 1))
        closer = outerClosers.removeLast()
      }
      if closer == 0 { return index == count }
      guard take(.comma) else { return false }
    }
  }

  @_transparent private func source(from start: Int, _ spelling: Source.Spelling = .plain) -> Source {
    Source(start: bytes + start, count: index - start, spelling: spelling)
  }

  private mutating func scalar(startingWith first: UInt8, _ visit: (Token, Source) -> Void) -> Bool {
    let start = index
    if first == .quote {
      guard let string = string() else { return false }
      visit(.string(start..<index), string)
    } else if first.isDigit || first == .hyphen {
      let spelling = number()
      visit(.number(start..<index), source(from: start, spelling))
    } else {
      skipWord()
      let word = source(from: start).text
      guard word == "true" || word == "false" || word == "null" else { return false }
      visit(.literal(start..<index), source(from: start))
    }
    return true
  }

  /// Nil if it does not end.
  private mutating func string() -> Source? {
    let start = index
    var spelling = Source.Spelling.plain
    var isValid = true
    var isASCII = true
    index += 1
    while index < count {
      let byte = bytes[index]
      index += 1
      if byte == .quote {
        if !isASCII { spelling = source(from: start).isUTF8 ? .elaborate : .malformed }
        return source(from: start, isValid ? spelling : .malformed)
      } else if byte == .backslash {
        if take(.quote) || take(.backslash) { continue }
        spelling = .elaborate
        if !isAtEscape { isValid = false }
      } else if byte < .space {
        isValid = false
      } else if !byte.isASCII {
        isASCII = false
      }
    }
    return nil
  }

  private var isAtEscape: Bool {
    guard current == UInt8(ascii: "u") else { return memchr("n/trbf", Int32(current), 6) != nil }
    return index + 4 < count && (1...4).allSatisfy { bytes[index + $0].hexValue != nil }
  }

  private mutating func number() -> Source.Spelling {
    _ = take(.hyphen)
    var isValid = take(.zeroDigit) || takeDigits()
    if take(.dot) && !takeDigits() { isValid = false }
    let hasExponent = current.isLetter && (take(UInt8(ascii: "e")) || take(UInt8(ascii: "E")))
    if hasExponent {
      _ = take(.plus) || take(.hyphen)
      if !takeDigits() { isValid = false }
    }
    let end = index
    skipWord()
    guard isValid && index == end else { return .malformed }
    return hasExponent ? .elaborate : .plain
  }

  /// Zero at the end.
  @_transparent private var current: UInt8 { index < count ? bytes[index] : 0 }

  /// The next byte that is no space.
  private mutating func peek() -> UInt8 {
    while index < count && bytes[index].isSpace { index += 1 }
    return current
  }

  @_transparent private mutating func take(_ byte: UInt8) -> Bool {
    guard current == byte else { return false }
    index += 1
    return true
  }

  private mutating func takeDigits() -> Bool {
    let start = index
    while current.isDigit { index += 1 }
    return index > start
  }

  private mutating func skipWord() {
    while case let byte = current, byte.isLetterOrDigit || byte == .plus || byte == .hyphen || byte == .dot {
      index += 1
    }
  }
}

// MARK: Strings

extension JSONScanner {
  /// The value of a key or string token. If an escape in it stands for no character, all are left as they are.
  package static func string(at range: Range<Int>, in json: [UInt8]) -> String {
    json.withUnsafeBufferPointer { json in
      json.baseAddress.map { Source(start: $0 + range.lowerBound, count: range.count).string } ?? ""
    }
  }

  /// `text` as a JSON string, with only the escapes that it needs.
  package static func quoted(_ text: String) -> String {
    Source.with(text) { source in
      var result = "\""
      var copied = 0
      var index = 0
      while index < source.count {
        let byte = source.start[index]
        if byte < .space || byte == .quote || byte == .backslash {
          result += Source(start: source.start + copied, count: index - copied).text
          result += byte < .space ? (byte < 16 ? "\\u000" : "\\u00") + String(byte, radix: 16) : "\\"
          copied = byte < .space ? index + 1 : index
        }
        index += 1
      }
      return result + Source(start: source.start + copied, count: index - copied).text + "\""
    }
  }
}

extension JSONScanner.Source {
  static func with<Value>(_ text: String, _ use: (Self) -> Value) -> Value {
    text.withCString {
      use(Self(start: UnsafeRawPointer($0).assumingMemoryBound(to: UInt8.self), count: text.utf8.count))
    }
  }

  /// As it is written, with U+FFFD for what is not UTF-8.
  package var text: String {
    String(unsafeUninitializedCapacity: count) { buffer in
      if let target = buffer.baseAddress { memcpy(target, start, count) }
      return count
    }
  }

  var data: Data { Data(bytes: start, count: count) }

  var isUTF8: Bool { String(data: data, encoding: .utf8) != nil }

  /// The value of a key or string. If an escape in it stands for no character, all are left as they are.
  package var string: String { exactString ?? Self(start: start + 1, count: count - 2).text }

  var exactString: String? {
    guard contains(.backslash) else { return Self(start: start + 1, count: count - 2).text }
    return try? JSONDecoder().decode(String.self, from: data)
  }

  func contains(_ byte: UInt8) -> Bool { memchr(start, Int32(byte), count) != nil }
}
