// ASCII by name. `UInt8(ascii:)` checks its argument on every call, which is slow in the unoptimised builds that tests use.
extension UInt8 {
  @inlinable package static var tab: Self { 0x09 }
  @inlinable package static var lineFeed: Self { 0x0A }
  @inlinable package static var carriageReturn: Self { 0x0D }
  @inlinable package static var space: Self { 0x20 }
  @inlinable package static var quote: Self { 0x22 }
  @inlinable package static var numberSign: Self { 0x23 }
  @inlinable package static var percent: Self { 0x25 }
  @inlinable package static var ampersand: Self { 0x26 }
  @inlinable package static var apostrophe: Self { 0x27 }
  @inlinable package static var openParenthesis: Self { 0x28 }
  @inlinable package static var closeParenthesis: Self { 0x29 }
  @inlinable package static var plus: Self { 0x2B }
  @inlinable package static var comma: Self { 0x2C }
  @inlinable package static var hyphen: Self { 0x2D }
  @inlinable package static var dot: Self { 0x2E }
  @inlinable package static var slash: Self { 0x2F }
  @inlinable package static var colon: Self { 0x3A }
  @inlinable package static var semicolon: Self { 0x3B }
  @inlinable package static var lessThan: Self { 0x3C }
  @inlinable package static var equals: Self { 0x3D }
  @inlinable package static var greaterThan: Self { 0x3E }
  @inlinable package static var questionMark: Self { 0x3F }
  @inlinable package static var atSign: Self { 0x40 }
  @inlinable package static var openBracket: Self { 0x5B }
  @inlinable package static var backslash: Self { 0x5C }
  @inlinable package static var closeBracket: Self { 0x5D }
  @inlinable package static var underscore: Self { 0x5F }
  @inlinable package static var openBrace: Self { 0x7B }
  @inlinable package static var closeBrace: Self { 0x7D }
  @inlinable package static var delete: Self { 0x7F }
}

// For C strings.
extension CChar {
  @inlinable package static var tab: Self { 0x09 }
  @inlinable package static var lineFeed: Self { 0x0A }
  @inlinable package static var carriageReturn: Self { 0x0D }
  @inlinable package static var space: Self { 0x20 }
  @inlinable package static var ampersand: Self { 0x26 }
  @inlinable package static var dot: Self { 0x2E }
  @inlinable package static var slash: Self { 0x2F }
  @inlinable package static var colon: Self { 0x3A }
  @inlinable package static var questionMark: Self { 0x3F }
  @inlinable package static var atSign: Self { 0x40 }
  @inlinable package static var tilde: Self { 0x7E }
}

// For `strchr` and its like.
extension Int32 {
  @inlinable package static var lineFeed: Self { 0x0A }
  @inlinable package static var space: Self { 0x20 }
  @inlinable package static var percent: Self { 0x25 }
  @inlinable package static var dot: Self { 0x2E }
  @inlinable package static var slash: Self { 0x2F }
  @inlinable package static var colon: Self { 0x3A }
  @inlinable package static var equals: Self { 0x3D }
  @inlinable package static var questionMark: Self { 0x3F }
  @inlinable package static var atSign: Self { 0x40 }
  @inlinable package static var backslash: Self { 0x5C }
  @inlinable package static var closeBracket: Self { 0x5D }
  @inlinable package static var tilde: Self { 0x7E }
}
