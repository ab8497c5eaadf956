import Foundation
import LocalResourcesCore

/// A shell's `$'…'`, in which a backslash spells what one line cannot hold.
enum DollarQuote {
  private static let letters: [Unicode.Scalar: UInt8] = [
    "n": .lineFeed, "r": .carriageReturn, "t": .tab, "a": 7, "b": 8, "v": 11, "f": 12, "e": 27, "\\": .backslash,
    "'": .apostrophe, "\"": .quote, "?": .questionMark,
  ]
  private static let hexLengths: [Unicode.Scalar: Int] = ["x": 2, "u": 4, "U": 8]

  /// `text` as one word, which reads back as it is.
  static func word(for text: String) -> String {
    guard Wording.printable(text) != text else { return Wording.shellWord(text) }
    let pieces: [String] = text.unicodeScalars.map { scalar in
      if let letter = ("nrt\\'".unicodeScalars.first { letters[$0].map(Unicode.Scalar.init) == scalar }) {
        return "\\" + String(letter)
      }
      return Wording.printable(String(scalar)) == String(scalar)
        ? String(scalar) : String(format: "\\u%04x", scalar.value)
    }
    return "$'" + pieces.joined() + "'"
  }

  /// Reads from after the opening quote to after the closing one.
  static func take(from rest: inout Substring.UnicodeScalarView) throws -> [UInt8] {
    var bytes: [UInt8] = []
    while let scalar = rest.popFirst() {
      if scalar == "'" { return bytes }
      bytes += scalar == "\\" ? takeEscape(from: &rest) : Array(String(scalar).utf8)
    }
    throw UsageError("a quote is not closed.")
  }

  private static func takeEscape(from rest: inout Substring.UnicodeScalarView) -> [UInt8] {
    func number(radix: Int, digits limit: Int) -> UInt32? {
      let digits: String = .init(Substring(rest.prefix(limit).prefix { UInt8(String($0), radix: radix) != nil }))
      rest = rest.dropFirst(digits.utf8.count)
      return UInt32(digits, radix: radix)
    }
    if let octal = number(radix: 8, digits: 3) { return [UInt8(truncatingIfNeeded: octal)] }
    guard let letter = rest.popFirst() else { return [] }
    if let byte = letters[letter] { return [byte] }
    guard let length = hexLengths[letter], var value = number(radix: 16, digits: length) else {
      return [.backslash] + String(letter).utf8
    }
    if letter == "x" { return [UInt8(truncatingIfNeeded: value)] }
    // Browsers write a character beyond U+FFFF as JavaScript does, in two halves.
    if (0xD800..<0xDC00).contains(value), rest.starts(with: "\\u".unicodeScalars) {
      rest = rest.dropFirst(2)
      value = 0x10000 + (value & 0x3FF) << 10 + (number(radix: 16, digits: 4) ?? 0) & 0x3FF
    }
    return Array(String(Unicode.Scalar(value) ?? "\u{FFFD}").utf8)
  }
}
