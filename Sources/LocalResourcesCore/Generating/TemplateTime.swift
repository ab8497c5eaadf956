import Foundation

/// What follows `now` in a slot: offsets, then a format. It is always UTC, the Gregorian calendar and English.
package struct TemplateTime: Sendable {
  package static let variable: String = "FIXTURES_NOW"
  private static let units: [String: Double] = ["s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604_800]
  private static let fields: [String] = [
    "yyyy", "MMM", "MM", "M", "dd", "d", "EEE", "HH", "mm", "ss", "SSS", "Z", "XXX",
  ]
  private static let named: [String: String] = ["": "yyyy-MM-dd'T'HH:mm:ss'Z'", "http": HTTPDate.format]
  /// The years 1000 to 9999.
  private static let range: Range<Double> = -30_610_224_000..<253_402_300_800

  private let offset: Double
  private let format: String
  /// Set for a count since 1970.
  private let perSecond: Double?

  /// - Throws: The rest of a sentence that begins with the slot.
  init(_ words: String) throws {
    let rest: String
    (offset, rest) = try Self.offset(in: words)
    perSecond = ["unix": 1, "unixms": 1000][rest]
    format = Self.named[rest] ?? rest
    if perSecond == nil { try Self.check(format) }
  }

  /// The sum of the offsets that the words start with, in seconds, and what follows them.
  static func offset(in words: String) throws -> (offset: Double, rest: String) {
    var offset: Double = 0
    var rest = words.trimmed
    while let sign = rest.utf8.first, sign == .plus || sign == .hyphen {
      let (word, tail) = rest.cut(at: " ")
      let digits: Substring = word.dropFirst().prefix { $0.isASCII && $0.isNumber }
      guard let count = Double(digits), let unit = Self.units[String(word.dropFirst(digits.count + 1))] else {
        throw FixtureError(
          "has an offset that cannot be read. Write a sign, a number and s, min, h, d or w, as in -2d.")
      }
      offset += (sign == .plus ? count : -count) * unit
      rest = tail?.trimmed ?? ""
    }
    let hasStrayOffset =
      strpbrk(rest, "smhdw") != nil
      && rest.range(of: #"(^| )[+-]?\d+(s|min|h|d|w)( |$)"#, options: .regularExpression) != nil
    guard !hasStrayOffset else {
      throw FixtureError("has an offset with no sign, or after the format. Write it as in {{now +2d yyyy-MM-dd}}.")
    }
    return (offset, rest)
  }

  /// The time that `FIXTURES_NOW` fixes, if it is set.
  package static func fixed(by environment: Environment) throws -> Date? {
    guard let text = environment[variable]?.trimmed else { return nil }
    if let seconds = text.wholeNumber, seconds >= 100_000_000 { return Date(timeIntervalSince1970: Double(seconds)) }
    let whole = text.utf8.count == 10 ? text + "T00:00:00Z" : text
    // The parser passes over what follows a time, and takes the 31st of February for a day in March.
    let form = #"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$"#
    let midnight = String(whole.prefix(10)) + "T00:00:00Z"
    var isRealDay: Bool { (try? Date.ISO8601FormatStyle().parse(midnight))?.formatted(.iso8601) == midnight }
    guard whole.range(of: form, options: .regularExpression) != nil, isRealDay,
      let date = try? Date.ISO8601FormatStyle(includingFractionalSeconds: whole.contains(".")).parse(whole)
    else {
      throw FixtureError(
        "\(variable) is '\(Wording.printable(text))', which is no time. Write it as 2030-01-31T09:00:00Z.")
    }
    return date
  }

  func value(at now: Date) throws -> TemplateValues.Value {
    // To the microsecond, or 0.123 would be read back as 0.122999.
    let seconds = now.timeIntervalSince1970 + offset + 5e-7
    guard Self.range.contains(seconds) else {
      throw FixtureError("is not in the years 1000 to 9999. Use a smaller offset.")
    }
    if let perSecond { return .json(.scalar(String(Int64((seconds * perSecond).rounded(.down))))) }
    // A formatter would round to the nearest millisecond, which can be in the next day.
    return .text(HTTPDate.text(of: Date(timeIntervalSince1970: (seconds * 1000).rounded(.down) / 1000), as: format))
  }

  /// The letters are those of `DateFormatter`. Any other is refused, since `YYYY` and `DD` are usually slips.
  private static func check(_ format: String) throws {
    for (index, part) in format.pieces(separatedBy: "'").enumerated() where index.isMultiple(of: 2) {
      var rest = part.utf8[...]
      while let first = rest.first {
        let run = String(decoding: rest.prefix { $0 == first }, as: UTF8.self)
        rest = rest.drop { $0 == first }
        guard !first.isLetter || fields.contains(run) else {
          throw FixtureError(
            "has a format with '\(run)' in it. Write unix, unixms or http, or build one from "
              + "\(fields.joined(separator: ", ")), with other letters in single quotes.")
        }
      }
    }
  }
}
