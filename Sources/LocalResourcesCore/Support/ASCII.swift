import Foundation

// Plain comparisons: ranges and generics cost a hundred times as much in the unoptimised builds that tests use.
extension UInt8 {
  @_transparent package var isASCII: Bool { self < 0x80 }
  @_transparent package var isDigit: Bool { self >= 0x30 && self <= 0x39 }
  @_transparent package var isCapital: Bool { self >= 0x41 && self <= 0x5A }
  @_transparent package var isLetter: Bool { (self | 0x20) >= 0x61 && (self | 0x20) <= 0x7A }
  @_transparent package var isLetterOrDigit: Bool { isLetter || isDigit }
  @_transparent package var isSpace: Bool { self == 0x20 || self == 0x0A || self == 0x0D || self == 0x09 }

  package var hexValue: UInt8? {
    if isDigit { return self - 0x30 }
    return (self | 0x20) >= 0x61 && (self | 0x20) <= 0x66 ? (self | 0x20) - 0x57 : nil
  }
}

extension String {
  package init(bytes start: UnsafePointer<CChar>, count: Int) {
    self.init(unsafeUninitializedCapacity: count) { buffer in
      if let base = buffer.baseAddress { memcpy(base, start, count) }
      return count
    }
  }

  // Passing a string straight to C copies it in unoptimised builds, and `withCString` does not.
  func consists(of characters: String) -> Bool {
    withCString { own in characters.withCString { Int(strspn(own, $0)) } } == utf8.count
  }

  package func equalsIgnoringCase(_ other: String) -> Bool {
    utf8.count == other.utf8.count && (self == other || strcasecmp(self, other) == 0)
  }

  package var startsWithHTTPScheme: Bool {
    withCString { strncasecmp($0, "https://", 8) == 0 || strncasecmp($0, "http://", 7) == 0 }
  }

  /// Splits at an ASCII byte and keeps empty pieces. Unlike `split`, it is not misled by a combining mark after it.
  package func pieces(separatedBy separator: Unicode.Scalar, limit: Int = .max) -> [String] {
    utf8.split(separator: UInt8(ascii: separator), maxSplits: limit - 1, omittingEmptySubsequences: false)
      .map { String(decoding: $0, as: UTF8.self) }
  }

  /// The text before and after the first `separator`.
  package func cut(at separator: Unicode.Scalar) -> (head: String, tail: String?) {
    guard let index = utf8.firstIndex(of: UInt8(ascii: separator)) else { return (self, nil) }
    return (
      String(decoding: utf8[..<index], as: UTF8.self),
      String(decoding: utf8[utf8.index(after: index)...], as: UTF8.self)
    )
  }

  package var trimmed: String {
    if let first = utf8.first, let last = utf8.last, first > 0x20, first < 0x80, last > 0x20, last < 0x80 {
      return self
    }
    return trimmingCharacters(in: .whitespacesAndNewlines)
  }

  /// The value of a string of digits; nil for a sign, a space or an overflow.
  package var wholeNumber: Int? {
    guard !isEmpty, consists(of: "0123456789") else { return nil }
    return utf8.count < 19 ? withCString { strtol($0, nil, 10) } : Int(self)
  }

  /// Whether the text fits `pattern`, in which `*` stands for any run of characters.
  package func matches(glob pattern: String) -> Bool {
    guard strchr(pattern, .asterisk) != nil else { return self == pattern }
    var escaped: String = pattern
    for special in ["\\", "[", "?"] { escaped = escaped.replacingAll(special, with: "\\" + special) }
    return fnmatch(escaped, self, 0) == 0
  }
}

extension String {
  /// Bytes as they stand in a URL: ASCII as itself, and any other as `%XX`.
  package init(escapingNonASCII bytes: [UInt8]) {
    self = bytes.map { $0.isASCII ? String(Unicode.Scalar($0)) : "%" + String($0, radix: 16, uppercase: true) }.joined()
  }
}
