import Foundation

/// The one spelling that a piece of a URL and a piece of a file name are both reduced to.
///
/// Canonical text is ASCII: letters, digits and `-_.@+,=` stand for themselves, and every other byte of the NFC form
/// is `%XX`. `%2B` stays apart from `+`.
package enum NameText {
  /// Which letters to escape so that a name differs from its neighbours in more than case.
  enum Escaping: CaseIterable {
    case none, capitals, firstLetter, allLetters
  }

  static let lettersAndDigits: String = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
  static let unescaped: String = lettersAndDigits + "-_.@+,="
  private static let deviceNames: Set<String> = .init(
    ["con", "prn", "aux", "nul"] + (0...9).flatMap { ["com\($0)", "lpt\($0)"] })

  package static func canonical(_ text: String) -> String {
    if text.consists(of: unescaped) { return text }
    let source = Array(text.utf8)
    var result = ""
    var run: [UInt8] = []
    var index = 0
    while index < source.count {
      let escaped = source.escapedByte(at: index)
      if escaped == .plus {
        result += encode(run) + "%2B"
        run = []
      } else {
        run.append(escaped ?? source[index])
      }
      index += escaped == nil ? 1 : 3
    }
    return result + encode(run)
  }

  /// What the text says to a person. Two texts can say the same.
  package static func decoded(_ text: String) -> String { text.removingPercentEncoding ?? text }

  /// Canonical `text`, made safe as a file name on every system.
  static func spelled(_ text: String, escaping: Escaping = .none) -> String {
    let source = Array(text.utf8)
    let isDevice = deviceNames.contains(text.cut(at: ".").head.lowercased())
    var isFirstLetter = true
    return source.percentEncoded { index, byte in
      let isInEscape = (max(0, index - 2)...index).contains { source.escapedByte(at: $0) != nil }
      guard !isInEscape else { return true }
      defer { if byte.isLetter { isFirstLetter = false } }
      let isOuterDot = byte == .dot && (index == 0 || index == source.count - 1)
      if isOuterDot || (isDevice && index == 0) { return false }
      return switch escaping {
      case .none: true
      case .capitals: !byte.isCapital
      case .firstLetter: !byte.isCapital && !(byte.isLetter && isFirstLetter)
      case .allLetters: !byte.isLetter
      }
    }
  }

  /// `("cat", "PNG")` for `cat.PNG`. An extension is a letter and up to seven more letters or digits.
  package static func splitExtension(_ name: String) -> (stem: String, ext: String?) {
    name.withCString { start in
      guard let dot = UnsafePointer(strrchr(start, .dot)), dot != start else { return (name, nil) }
      let ext = String(cString: dot + 1)
      let isExtension = UInt8(bitPattern: dot[1]).isLetter && ext.utf8.count <= 8 && ext.consists(of: lettersAndDigits)
      return isExtension ? (String(bytes: start, count: dot - start), ext) : (name, nil)
    }
  }

  static func escapingFirstByte(_ text: String) -> String { Array(text.utf8).percentEncoded { index, _ in index > 0 } }

  private static func encode(_ run: [UInt8]) -> String {
    var bytes = run
    if run.contains(where: { !$0.isASCII }) {
      let text = String(decoding: run, as: UTF8.self)
      if text.utf8.elementsEqual(run) { bytes = Array(text.precomposedStringWithCanonicalMapping.utf8) }
    }
    return bytes.percentEncoded { $1.isLetterOrDigit || "-_.@+,=".utf8.contains($1) }
  }
}

extension [UInt8] {
  /// The bytes as text, with `%XX` for each that is not kept. Foundation's encoder takes neither bytes nor a rule.
  package func percentEncoded(keeping isKept: (_ index: Int, _ byte: UInt8) -> Bool) -> String {
    var result: [UInt8] = []
    for (index, byte) in enumerated() {
      if isKept(index, byte) {
        result.append(byte)
      } else {
        result += ((byte < 16 ? "%0" : "%") + String(byte, radix: 16, uppercase: true)).utf8
      }
    }
    return String(decoding: result, as: UTF8.self)
  }

  /// With everything escaped but what RFC 3986 leaves unreserved.
  package var asURLComponent: String { percentEncoded { $1.isLetterOrDigit || "-._~".utf8.contains($1) } }

  /// With only what a path or a query cannot hold escaped. Foundation would refuse that, or escape the escapes too.
  package var asPathAndQuery: String {
    percentEncoded { $1.isLetterOrDigit || "/.-_~!$&'()*+,;=:@?".utf8.contains($1) || escapedByte(at: $0) != nil }
  }

  package func escapedByte(at index: Int) -> UInt8? {
    guard self[index] == .percent, index + 2 < count else { return nil }
    guard let high = self[index + 1].hexValue, let low = self[index + 2].hexValue else { return nil }
    return high << 4 | low
  }
}

extension String {
  /// Bytes as they stand in a URL: ASCII as itself, and any other as `%XX`.
  package init(escapingNonASCII bytes: [UInt8]) { self = bytes.percentEncoded { $1.isASCII } }

  package var asURLComponent: String { Array(utf8).asURLComponent }

  /// What a name or a value of a form says.
  package var formDecoded: String { NameText.decoded(replacingAll("+", with: " ")) }

  /// The items of a query or a form, decoded and in order.
  package var formFields: [(name: String, value: String)] {
    pieces(separatedBy: "&").filter { !$0.isEmpty }.map { item in
      let (name, value) = item.cut(at: "=")
      return (name.formDecoded, value?.formDecoded ?? "")
    }
  }
}

/// FNV-1a, 64 bits, as 16 hex digits. It tells requests apart in file names, and is no defence against forgery.
enum Digest {
  static func of(_ data: Data) -> String { text(of: hash(data)) }

  static func of(_ text: String) -> String { of(Data(text.utf8)) }

  /// Four hex digits: enough to tell a few values apart, and too few to give one away.
  static func mark(of text: String, digits: Int = 4) -> String { String(Self.text(of: spread(text)).prefix(digits)) }

  /// A number whose top bits depend on all of `text`. FNV alone leaves the last bytes out of them.
  static func spread(_ text: String) -> UInt64 {
    let hash = hash(Data(text.utf8))
    return (hash ^ (hash >> 32)) &* 0x9E37_79B9_7F4A_7C15
  }

  static func isDigest(_ text: String) -> Bool { text.utf8.count == 16 && text.utf8.allSatisfy { $0.hexValue != nil } }

  private static func hash(_ data: Data) -> UInt64 {
    data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      var hash: UInt64 = 0xcbf2_9ce4_8422_2325
      guard let start = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return hash }
      let count = bytes.count
      var index = 0
      while index < count {
        hash = (hash ^ UInt64(start[index])) &* 0x100_0000_01b3
        index += 1
      }
      return hash
    }
  }

  private static func text(of hash: UInt64) -> String {
    let digits = String(hash, radix: 16)
    return String(repeating: "0", count: 16 - digits.utf8.count) + digits
  }
}
