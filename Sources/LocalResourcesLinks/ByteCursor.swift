import LocalResourcesCore

/// A place in a document, which only moves forward.
struct ByteCursor {
  let bytes: [UInt8]
  let end: Int
  var index: Int

  init(_ bytes: [UInt8], within range: Range<Int>? = nil) {
    self.bytes = bytes
    index = range?.lowerBound ?? 0
    end = range?.upperBound ?? bytes.count
  }

  var isAtEnd: Bool { index >= end }

  /// Zero at the end.
  var current: UInt8 { index < end ? bytes[index] : 0 }

  mutating func advance() { if index < end { index += 1 } }

  /// - Parameter word: In lower case. The document may have either.
  func isAt(_ word: StaticString) -> Bool {
    guard word.utf8CodeUnitCount <= end - index else { return false }
    var offset = 0
    while offset < word.utf8CodeUnitCount {
      let byte = bytes[index + offset]
      guard (byte.isCapital ? byte | 0x20 : byte) == word.utf8Start[offset] else { return false }
      offset += 1
    }
    return true
  }

  mutating func take(_ word: StaticString) -> Bool {
    guard isAt(word) else { return false }
    index += word.utf8CodeUnitCount
    return true
  }

  @discardableResult
  mutating func skip(while isWanted: (UInt8) -> Bool) -> Range<Int> {
    let start = index
    while index < end && isWanted(bytes[index]) { index += 1 }
    return start..<index
  }

  @discardableResult
  mutating func skip(to word: StaticString) -> Range<Int> {
    let start = index
    while index < end && !isAt(word) { index += 1 }
    return start..<index
  }

  mutating func skipSpace() { skip { $0.isSpace } }

  func text(_ range: Range<Int>) -> String { String(decoding: bytes[range], as: UTF8.self) }

  func trimming(_ range: Range<Int>) -> Range<Int> {
    var lower = range.lowerBound
    var upper = range.upperBound
    while lower < upper && bytes[lower].isSpace { lower += 1 }
    while lower < upper && bytes[upper - 1].isSpace { upper -= 1 }
    return lower..<upper
  }

  /// Reads the digits of an escape, and gives the character's UTF-8. Nil if there are none.
  mutating func takeCodePoint(radix: Int, digits limit: Int) -> [UInt8]? {
    let start = index
    while index - start < limit && (radix == 16 ? current.hexValue != nil : current.isDigit) { index += 1 }
    guard let value = UInt32(text(start..<index), radix: radix) else { return nil }
    return Array(String(Unicode.Scalar(value) ?? "\u{FFFD}").utf8)
  }
}

extension UInt8 {
  @_transparent static var openParenthesis: Self { 0x28 }
  @_transparent static var closeParenthesis: Self { 0x29 }
  @_transparent static var semicolon: Self { 0x3B }
  @_transparent static var backtick: Self { 0x60 }
}
