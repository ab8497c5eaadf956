import Foundation

package enum HTTPDate {
  /// HTTP's three forms, and the one with dashes that cookies use.
  private static let formatters: Synchronized<[DateFormatter]> = Synchronized(
    [
      "EEE, dd MMM yyyy HH:mm:ss zzz", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE MMM d HH:mm:ss yyyy",
      "EEE, dd-MMM-yy HH:mm:ss zzz",
    ]
    .map { format in
      let formatter: DateFormatter = DateFormatter()
      formatter.locale = Locale(identifier: "en_US_POSIX")
      formatter.timeZone = TimeZone(secondsFromGMT: 0)
      formatter.dateFormat = format
      return formatter
    })

  static func text(of date: Date) -> String { formatters.withLock { $0[0].string(from: date) } }

  package static func parse(_ text: String) -> Date? {
    guard text.utf8.count < 64 else { return nil }
    return formatters.withLock { $0.lazy.compactMap { $0.date(from: text) }.first }
  }
}
