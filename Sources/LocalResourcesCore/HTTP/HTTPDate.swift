import Foundation

package enum HTTPDate {
  /// HTTP's three forms, and the one with dashes that cookies use.
  private static let formatters: Synchronized<[DateFormatter]> = .init(
    [
      "EEE, dd MMM yyyy HH:mm:ss zzz", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE MMM d HH:mm:ss yyyy",
      "EEE, dd-MMM-yy HH:mm:ss zzz",
    ]
    .map { format in
      let formatter = DateFormatter()
      formatter.locale = Locale(identifier: "en_US_POSIX")
      formatter.timeZone = TimeZone(secondsFromGMT: 0)
      formatter.dateFormat = format
      return formatter
    })

  /// Not by `strftime`, whose names follow the app's locale, nor by a formatter, which is slow to make.
  package static func text(of date: Date) -> String {
    var time = time_t(date.timeIntervalSince1970)
    var parts = tm()
    gmtime_r(&time, &parts)
    let padded: (Int32) -> String = { $0 < 10 ? "0\($0)" : "\($0)" }
    let clock: String = [parts.tm_hour, parts.tm_min, parts.tm_sec].map(padded).joined(separator: ":")
    return "\(weekday(of: parts)), \(padded(parts.tm_mday)) \(month(of: parts)) \(parts.tm_year + 1900) \(clock) GMT"
  }

  static func weekday(of time: tm) -> String {
    String("SunMonTueWedThuFriSat".dropFirst(Int(time.tm_wday) * 3).prefix(3))
  }

  static func month(of time: tm) -> String {
    String("JanFebMarAprMayJunJulAugSepOctNovDec".dropFirst(Int(time.tm_mon) * 3).prefix(3))
  }

  package static func parse(_ text: String) -> Date? {
    // On Linux a formatter traps if it stops reading in the middle of a character.
    guard text.utf8.count < 64, text.utf8.allSatisfy(\.isASCII) else { return nil }
    return formatters.withLock { $0.lazy.compactMap { $0.date(from: text) }.first }
  }
}
