import Foundation

/// The looks of the values that programs make up. Whether one was made up is a matter of ``Evidence``.
enum MadeUpShape: Sendable {
  case uuid, ulid, time

  private static let digits: String = "0123456789"
  private static let wordCharacters: String = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
  private static let ulidAlphabet: [UInt8] = Array("0123456789abcdefghjkmnpqrstvwxyz".utf8)
  private static let uuidForm: String = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

  /// Nil unless all of `text` is one such value.
  init?(_ text: String) {
    guard Self.ranges(in: ScannedText(text)).first == 0..<text.utf8.count else { return nil }
    let hasUUIDsHyphens = text.utf8.count == 36 && !text.holds(":")
    self = hasUUIDsHyphens ? .uuid : text.utf8.count == 26 && text.consists(of: Self.wordCharacters) ? .ulid : .time
  }

  /// Where they stand, in order.
  static func ranges(in text: ScannedText) -> [Range<Int>] {
    var found: [Range<Int>] = []
    var end = 0
    while case let start = text.index(ofAny: wordCharacters, from: end), start < text.count {
      end = text.index(after: wordCharacters, from: start)
      guard end - start >= 4, let range = value(inWord: start..<end, of: text) else { continue }
      found.append(range)
      end = range.upperBound
    }
    return found
  }

  /// Where 32 hex digits stand by themselves.
  static func rangesOfBareUUIDs(in text: ScannedText) -> [Range<Int>] {
    let hex = digits + "abcdefABCDEF"
    var found: [Range<Int>] = []
    var end = 0
    while case let start = text.index(ofAny: hex, from: end), start < text.count {
      end = text.index(after: hex, from: start)
      if end - start == 32 { found.append(start..<end) }
    }
    return found
  }

  /// Unlike a UUID that is derived from a name, or counted up.
  static func isRandom(uuid: String) -> Bool {
    let bytes = Array(uuid.lowercased().utf8)
    return "1467".utf8.contains(bytes[14]) && "89ab".utf8.contains(bytes[19]) && Set(bytes).count > 8
  }

  /// When it was made.
  static func time(ofULID text: String) -> Date {
    let milliseconds = text.lowercased().utf8.prefix(10).reduce(0.0) {
      $0 * 32 + Double(ulidAlphabet.firstIndex(of: $1) ?? 0)
    }
    return Date(timeIntervalSince1970: milliseconds / 1000)
  }

  /// A value may begin inside a word, as it does after `%2F` or in `user1767225600`.
  private static func value(inWord word: Range<Int>, of text: ScannedText) -> Range<Int>? {
    let end = word.upperBound
    if text.bytes[end] == .hyphen {
      if word.count >= 8, let last = text.end(ofForm: uuidForm, at: end - 8) { return end - 8..<last }
      if let day = text.end(ofForm: "####-##-##", at: end - 4) { return end - 4..<endOfTime(afterDay: day, in: text) }
    }
    let mayBeULID = word.count == 26 && text.has("01", at: word.lowerBound)
    if mayBeULID, text.string(word).lowercased().utf8.allSatisfy(ulidAlphabet.contains) { return word }
    var start = end
    while start > word.lowerBound && text.bytes[start - 1].isDigit { start -= 1 }
    let isFraction = start >= 2 && text.end(ofForm: "#.", at: start - 2) != nil
    guard end - start >= 9, [9, 10, 13, 16, 19].contains(end - start), !isFraction else { return nil }
    return start..<endOfFraction(at: end, in: text)
  }

  private static func endOfTime(afterDay day: Int, in text: ScannedText) -> Int {
    guard let minute = text.end(ofForm: "T##:##", at: day) ?? text.end(ofForm: " ##:##", at: day) else { return day }
    let end = endOfFraction(at: text.end(ofForm: ":##", at: minute) ?? minute, in: text)
    // In a query, a plus sign that nobody has escaped reads as a space.
    let zones = ["Z", "+##:##", "-##:##", "+####", "-####"] + (text.has("T", at: day) ? [" ##:##"] : [])
    return zones.compactMap { text.end(ofForm: $0, at: end) }.first ?? end
  }

  private static func endOfFraction(at index: Int, in text: ScannedText) -> Int {
    text.end(ofForm: ".#", at: index).map { text.index(after: digits, from: $0) } ?? index
  }
}

extension ScannedText {
  /// Nil unless the text has that form there, in which `#` is a digit and `x` a hex digit.
  fileprivate func end(ofForm form: String, at start: Int) -> Int? {
    form.withCString { form in
      var count = 0
      while case let wanted = UInt8(bitPattern: form[count]), wanted != 0 {
        let byte = bytes[start + count]
        let fits = wanted == .numberSign ? byte.isDigit : wanted == 0x78 ? byte.hexValue != nil : byte == wanted
        guard fits else { return nil }
        count += 1
      }
      return start + count
    }
  }
}
