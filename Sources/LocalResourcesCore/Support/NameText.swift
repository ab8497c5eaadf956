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

  static let unescaped: String = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@+,="
  private static let hexDigits: [UInt8] = Array("0123456789ABCDEF".utf8)
  private static let deviceNames: Set<String> = .init(
    ["con", "prn", "aux", "nul"] + (0...9).flatMap { ["com\($0)", "lpt\($0)"] })

  package static func canonical(_ text: String) -> String {
    if text.consists(of: unescaped) { return text }
    let source: [UInt8] = Array(text.utf8)
    var result: [UInt8] = []
    var run: [UInt8] = []
    var index = 0
    while index < source.count {
      if let byte = escapedByte(in: source, at: index) {
        if byte == .plus {
          result += encode(run) + escape(byte)
          run = []
        } else {
          run.append(byte)
        }
        index += 3
      } else {
        run.append(source[index])
        index += 1
      }
    }
    return String(decoding: result + encode(run), as: UTF8.self)
  }

  /// What the text says to a person. Two texts can say the same.
  package static func decoded(_ text: String) -> String { text.removingPercentEncoding ?? text }

  /// Canonical `text`, made safe as a file name on every system.
  static func spelled(_ text: String, escaping: Escaping = .none) -> String {
    let source: [UInt8] = Array(text.utf8)
    let isDevice: Bool = deviceNames.contains(text.cut(at: ".").head.lowercased())
    var result: [UInt8] = []
    var isFirstLetter = true
    var index = 0
    while index < source.count {
      let byte: UInt8 = source[index]
      if escapedByte(in: source, at: index) != nil {
        result += source[index..<index + 3]
        index += 3
        continue
      }
      let isOuterDot: Bool = byte == .dot && (index == 0 || index == source.count - 1)
      let isChosen: Bool =
        switch escaping {
        case .none: false
        case .capitals: byte.isCapital
        case .firstLetter: byte.isCapital || (byte.isLetter && isFirstLetter)
        case .allLetters: byte.isLetter
        }
      if isOuterDot || isChosen || (isDevice && index == 0) { result += escape(byte) } else { result.append(byte) }
      if byte.isLetter { isFirstLetter = false }
      index += 1
    }
    return String(decoding: result, as: UTF8.self)
  }

  /// `("cat", "PNG")` for `cat.PNG`. An extension is a letter and up to seven more letters or digits.
  package static func splitExtension(_ name: String) -> (stem: String, ext: String?) {
    name.withCString { start in
      guard let dot = strrchr(start, .dot).map({ UnsafePointer($0) }), dot != start,
        UInt8(bitPattern: dot[1]).isLetter
      else { return (name, nil) }
      var length = 1
      while UInt8(bitPattern: dot[length + 1]).isLetterOrDigit { length += 1 }
      guard length <= 8, dot[length + 1] == 0 else { return (name, nil) }
      return (String(bytes: start, count: dot - start), String(bytes: dot + 1, count: length))
    }
  }

  static func escapingFirstByte(_ text: String) -> String {
    guard let first = text.utf8.first else { return text }
    return String(decoding: escape(first) + text.utf8.dropFirst(), as: UTF8.self)
  }

  private static func escapedByte(in bytes: [UInt8], at index: Int) -> UInt8? {
    guard bytes[index] == .percent, index + 2 < bytes.count, let high = bytes[index + 1].hexValue,
      let low = bytes[index + 2].hexValue
    else { return nil }
    return high << 4 | low
  }

  static func escape(_ byte: UInt8) -> [UInt8] {
    [.percent, hexDigits[Int(byte >> 4)], hexDigits[Int(byte & 15)]]
  }

  private static func encode(_ run: [UInt8]) -> [UInt8] {
    var bytes: [UInt8] = run
    if run.contains(where: { !$0.isASCII }) {
      let text = String(decoding: run, as: UTF8.self)
      if text.utf8.elementsEqual(run) { bytes = Array(text.precomposedStringWithCanonicalMapping.utf8) }
    }
    var result: [UInt8] = []
    for byte in bytes {
      let isPlain: Bool = byte.isLetterOrDigit || (byte >= .plus && byte <= .dot) || byte == .equals || byte == .atSign
      if isPlain || byte == .underscore { result.append(byte) } else { result += escape(byte) }
    }
    return result
  }
}
