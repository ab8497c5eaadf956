/// The encoding of text that is not UTF-8 and does not say what it is. Swift 6.0's Foundation cannot read it.
enum Windows1252 {
  /// It is Latin-1 but for these 32 bytes, of which five mean nothing and stand for themselves.
  private static let extras: [Unicode.Scalar] = .init(
    "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".unicodeScalars)

  static func decode(_ bytes: some Sequence<UInt8>) -> String {
    String(String.UnicodeScalarView(bytes.map { $0 >= 0x80 && $0 < 0xA0 ? extras[Int($0) - 0x80] : .init($0) }))
  }

  /// The reverse of ``decode(_:)``. Any other character is written in UTF-8.
  static func encode(_ text: String) -> [UInt8] {
    text.unicodeScalars.flatMap { scalar -> [UInt8] in
      if let index = extras.firstIndex(of: scalar) { return [UInt8(0x80 + index)] }
      return scalar.value <= 0xFF ? [UInt8(scalar.value)] : Array(String(scalar).utf8)
    }
  }
}
