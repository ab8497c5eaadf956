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
    let name: (String, Int32) -> Substring = { names, index in names.dropFirst(Int(index) * 3).prefix(3) }
    let padded: (Int32) -> String = { $0 < 10 ? "0\($0)" : "\($0)" }
    let weekday: Substring = name("SunMonTueWedThuFriSat", parts.tm_wday)
    let month: Substring = name("JanFebMarAprMayJunJulAugSepOctNovDec", parts.tm_mon)
    let clock: String = [parts.tm_hour, parts.tm_min, parts.tm_sec].map(padded).joined(separator: ":")
    return "\(weekday), \(padded(parts.tm_mday)) \(month) \(parts.tm_year + 1900) \(clock) GMT"
  }

  package static func parse(_ text: String) -> Date? {
    guard text.utf8.count < 64 else { return nil }
    return formatters.withLock { $0.lazy.compactMap { $0.date(from: text) }.first }
  }
}
