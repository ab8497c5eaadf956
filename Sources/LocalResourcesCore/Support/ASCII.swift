// Plain comparisons: ranges and generics cost a hundred times as much in the unoptimised builds that tests use.
extension UInt8 {
  @_transparent package var isASCII: Bool { self < 0x80 }
  @_transparent package var isDigit: Bool { self >= 0x30 && self <= 0x39 }
  @_transparent package var isCapital: Bool { self >= 0x41 && self <= 0x5A }
  @_transparent package var isLetter: Bool { (self | 0x20) >= 0x61 && (self | 0x20) <= 0x7A }
  @_transparent package var isLetterOrDigit: Bool { isLetter || isDigit }
  @_transparent package var isSpace: Bool { self == 0x20 || self == 0x0A || self == 0x0D || self == 0x09 }
  @_transparent var isVisible: Bool { self > 0x20 && self < 0x7F }

  package var hexValue: UInt8? {
    if isDigit { return self - 0x30 }
    return (self | 0x20) >= 0x61 && (self | 0x20) <= 0x66 ? (self | 0x20) - 0x57 : nil
  }
}

// ASCII by name. `UInt8(ascii:)` checks its argument on every call, which is slow in the unoptimised builds that tests use.
extension UInt8 {
  @_transparent package static var zeroDigit: Self { 0x30 }
  @_transparent package static var tab: Self { 0x09 }
  @_transparent package static var lineFeed: Self { 0x0A }
  @_transparent package static var carriageReturn: Self { 0x0D }
  @_transparent package static var space: Self { 0x20 }
  @_transparent package static var quote: Self { 0x22 }
  @_transparent package static var numberSign: Self { 0x23 }
  @_transparent package static var percent: Self { 0x25 }
  @_transparent package static var ampersand: Self { 0x26 }
  @_transparent package static var apostrophe: Self { 0x27 }
  @_transparent package static var plus: Self { 0x2B }
  @_transparent package static var comma: Self { 0x2C }
  @_transparent package static var hyphen: Self { 0x2D }
  @_transparent package static var dot: Self { 0x2E }
  @_transparent package static var slash: Self { 0x2F }
  @_transparent package static var colon: Self { 0x3A }
  @_transparent package static var lessThan: Self { 0x3C }
  @_transparent package static var equals: Self { 0x3D }
  @_transparent package static var greaterThan: Self { 0x3E }
  @_transparent package static var questionMark: Self { 0x3F }
  @_transparent package static var atSign: Self { 0x40 }
  @_transparent package static var openBracket: Self { 0x5B }
  @_transparent package static var backslash: Self { 0x5C }
  @_transparent package static var closeBracket: Self { 0x5D }
  @_transparent package static var underscore: Self { 0x5F }
  @_transparent package static var openBrace: Self { 0x7B }
  @_transparent package static var closeBrace: Self { 0x7D }
  @_transparent package static var delete: Self { 0x7F }
  @_transparent package static var dollar: Self { 0x24 }
}

// For C strings.
extension CChar {
  @_transparent package static var ampersand: Self { 0x26 }
  @_transparent package static var slash: Self { 0x2F }
  @_transparent package static var questionMark: Self { 0x3F }
  @_transparent package static var atSign: Self { 0x40 }
}

// For `strchr` and its like.
extension Int32 {
  @_transparent package static var space: Self { 0x20 }
  @_transparent package static var percent: Self { 0x25 }
  @_transparent package static var dot: Self { 0x2E }
  @_transparent package static var colon: Self { 0x3A }
  @_transparent package static var closeBracket: Self { 0x5D }
}
