import Foundation

/// What follows `now` in a slot: offsets, then a format. It is always UTC, the Gregorian calendar and English.
package struct TemplateTime: Sendable {
  private enum Piece {
    case text(String)
    case field(String)
  }

  package static let variable: String = "FIXTURES_NOW"
  private static let units: [String: Double] = ["s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604_800]
  private static let fields: [String] = [
    "yyyy", "MMM", "MM", "M", "dd", "d", "EEE", "HH", "mm", "ss", "SSS", "Z", "XXX",
  ]
  private static let named: [String: String] = [
    "": "yyyy-MM-dd'T'HH:mm:ss'Z'", "http": "EEE, dd MMM yyyy HH:mm:ss 'GMT'",
  ]
  /// The years 1000 to 9999.
  private static let range: Range<Double> = -30_610_224_000..<253_402_300_800

  private var offset: Double = 0
  private var pieces: [Piece] = []
  /// Set for a count since 1970.
  private var perSecond: Double?

  /// - Throws: The rest of a sentence that begins with the slot.
  init(_ words: String) throws {
    var rest: String = words.trimmed
    while let sign = rest.utf8.first, sign == .plus || sign == .hyphen {
      let (word, tail): (String, String?) = rest.cut(at: " ")
      let digits: Substring = word.dropFirst().prefix { $0.isASCII && $0.isNumber }
      guard let count = Double(digits), let unit = Self.units[String(word.dropFirst(digits.count + 1))] else {
        throw FixtureError(
          "has an offset that cannot be read. Write a sign, a number and s, min, h, d or w, as in -2d.")
      }
      offset += (sign == .plus ? count : -count) * unit
      rest = tail?.trimmed ?? ""
    }
    guard rest.range(of: #"(^| )[+-]?\d+(s|min|h|d|w)( |$)"#, options: .regularExpression) == nil else {
      throw FixtureError("has an offset with no sign, or after the format. Write it as in {{now +2d yyyy-MM-dd}}.")
    }
    perSecond = ["unix": 1, "unixms": 1000][rest]
    if perSecond == nil { pieces = try Self.pieces(of: Self.named[rest] ?? rest) }
  }

  /// The time that `FIXTURES_NOW` fixes, if it is set.
  package static func fixed(by environment: Environment) throws -> Date? {
    guard let text = environment[variable]?.trimmed else { return nil }
    if let seconds = text.wholeNumber, seconds >= 100_000_000 { return Date(timeIntervalSince1970: Double(seconds)) }
    let whole: String = text.utf8.count == 10 ? text + "T00:00:00Z" : text
    // The parser passes over what follows a time, and takes the 31st of February for a day in March.
    let form = #"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$"#
    guard whole.range(of: form, options: .regularExpression) != nil,
      (try? Date.ISO8601FormatStyle().parse(whole.prefix(10) + "T00:00:00Z"))?.formatted(.iso8601).prefix(10)
        == whole.prefix(10),
      let date = try? Date.ISO8601FormatStyle(includingFractionalSeconds: whole.contains(".")).parse(whole)
    else {
      throw FixtureError(
        "\(variable) is '\(Wording.printable(text))', which is no time. Write it as 2030-01-31T09:00:00Z.")
    }
    return date
  }

  func value(at now: Date) throws -> TemplateValues.Value {
    // To the microsecond, or 0.123 would be read back as 0.122999.
    let seconds: Double = now.timeIntervalSince1970 + offset + 5e-7
    guard Self.range.contains(seconds) else {
      throw FixtureError("is not in the years 1000 to 9999. Use a smaller offset.")
    }
    if let perSecond { return .json(.scalar(String(Int64((seconds * perSecond).rounded(.down))))) }
    var time = time_t(seconds.rounded(.down))
    var parts = tm()
    gmtime_r(&time, &parts)
    let numbers: [Character: Int32] = [
      "y": parts.tm_year + 1900, "M": parts.tm_mon + 1, "d": parts.tm_mday, "H": parts.tm_hour, "m": parts.tm_min,
      "s": parts.tm_sec, "S": Int32((seconds - Double(time)) * 1000),
    ]
    let words: [String] = pieces.map { piece in
      switch piece {
      case .text(let text): return text
      case .field("MMM"): return HTTPDate.month(of: parts)
      case .field("EEE"): return HTTPDate.weekday(of: parts)
      case .field("Z"): return "+0000"
      case .field("XXX"): return "Z"
      case .field(let field):
        let digits = String(field.first.flatMap { numbers[$0] } ?? 0)
        return String(repeating: "0", count: max(0, field.count - digits.count)) + digits
      }
    }
    return .text(words.joined())
  }

  /// The letters are those of `DateFormatter`. Any other is refused, since `YYYY` and `DD` are usually slips.
  private static func pieces(of format: String) throws -> [Piece] {
    var pieces: [Piece] = []
    for (index, part) in format.pieces(separatedBy: "'").enumerated() {
      var rest: Substring = index % 2 == 0 ? part[...] : ""
      if index % 2 == 1 { pieces.append(.text(part.isEmpty ? "'" : part)) }
      while let first = rest.first {
        let run = String(rest.prefix { $0 == first })
        rest = rest.dropFirst(run.count)
        guard !(first.isASCII && first.isLetter) || fields.contains(run) else {
          throw FixtureError(
            "has a format with '\(run)' in it. Write unix, unixms or http, or build one from "
              + "\(fields.joined(separator: ", ")), with other letters in single quotes.")
        }
        pieces.append(fields.contains(run) ? .field(run) : .text(run))
      }
    }
    return pieces
  }
}
