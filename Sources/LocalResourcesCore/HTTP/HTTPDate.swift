import Foundation

/// Dates in UTC, the Gregorian calendar and English.
package enum HTTPDate {
  static let format: String = "EEE, dd MMM yyyy HH:mm:ss 'GMT'"
  /// HTTP's three forms, and the one with dashes that cookies use.
  private static let readFormats: [String] = [
    "EEE, dd MMM yyyy HH:mm:ss zzz", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE MMM d HH:mm:ss yyyy",
    "EEE, dd-MMM-yy HH:mm:ss zzz",
  ]
  /// By format, since they are slow to make.
  private static let formatters: Synchronized<[String: DateFormatter]> = .init([:])

  package static func text(of date: Date) -> String { text(of: date, as: format) }

  static func text(of date: Date, as format: String) -> String { withFormatter(for: format) { $0.string(from: date) } }

  package static func parse(_ text: String) -> Date? {
    // On Linux a formatter traps if it stops reading in the middle of a character.
    guard text.utf8.count < 64, text.utf8.allSatisfy(\.isASCII) else { return nil }
    return readFormats.lazy.compactMap { withFormatter(for: $0) { $0.date(from: text) } }.first
  }

  private static func withFormatter<Value>(for format: String, _ use: (DateFormatter) -> Value) -> Value {
    formatters.withLock { formatters in
      if let known = formatters[format] { return use(known) }
      let formatter = DateFormatter()
      formatter.locale = Locale(identifier: "en_US_POSIX")
      formatter.timeZone = .gmt
      formatter.gregorianStartDate = .distantPast
      formatter.dateFormat = format
      formatters[format] = formatter
      return use(formatter)
    }
  }
}
