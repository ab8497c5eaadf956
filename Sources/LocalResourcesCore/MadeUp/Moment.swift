import Foundation

/// A time as a request spells it: in ISO 8601, or as a count since 1970 or since `Date`'s reference date.
struct Moment: Sendable {
  enum Spelling: Equatable {
    case day
    case clock(separator: UInt8, hasZone: Bool, hasFraction: Bool)
    case count(digits: Int, isSince1970: Bool)
  }

  /// In seconds.
  static let tolerance: Double = 60
  /// The same, for an offset that is written in seconds.
  static let narrowTolerance: Double = 5
  private static let hour: Double = 3600
  private static let day: Double = 86400
  /// Further from the clock, a number is more likely an id.
  private static let reach: Double = 400 * day

  let spelling: Spelling
  /// Whether it says no more than the second, so that two clocks may well give the same text.
  let isCoarse: Bool
  /// With no zone it may be in UTC or in local time.
  private let readings: [Date]

  init?(_ text: String) {
    guard MadeUpShape(text) == .time else { return nil }
    if let count = Double(text) {
      let digits = max(text.cut(at: ".").head.utf8.count, 10)
      let seconds = count / pow(10, Double(digits - 10))
      spelling = .count(digits: digits, isSince1970: seconds > 1.3e9)
      isCoarse = seconds == seconds.rounded()
      readings = [
        seconds > 1.3e9 ? Date(timeIntervalSince1970: seconds) : Date(timeIntervalSinceReferenceDate: seconds)
      ]
      return
    }
    let bytes = Array(text.utf8)
    let zoneStart = bytes.dropFirst(16).firstIndex { !$0.isDigit && $0 != .colon && $0 != .dot } ?? bytes.count
    let numbers = bytes[..<zoneStart].split { !$0.isDigit }.map { Int(String(decoding: $0, as: UTF8.self)) ?? 0 }
    let fields = numbers + [0, 0, 0]
    let zone = Int(String(decoding: bytes[zoneStart...].filter { $0 != .colon && $0 != .space }, as: UTF8.self)) ?? 0
    let hasZone = zoneStart < bytes.count
    let zones: [TimeZone?] =
      hasZone ? [TimeZone(secondsFromGMT: zone / 100 * 3600 + zone % 100 * 60)] : [.gmt, .current]
    let parts = DateComponents(
      year: fields[0], month: fields[1], day: fields[2], hour: fields[3], minute: fields[4], second: fields[5])
    spelling = bytes.count == 10 ? .day : .clock(separator: bytes[10], hasZone: hasZone, hasFraction: numbers.count > 6)
    isCoarse = numbers.count <= 6
    readings = zones.compactMap { $0.flatMap { Self.calendar(in: $0).date(from: parts) } }
  }

  /// Whether it is `offset` seconds from the clock. Days may also be counted by the calendar, which has summer time.
  func isAt(_ offset: Double, from clock: Date, within tolerance: Double = tolerance) -> Bool {
    var targets = [clock + offset]
    if offset != 0, abs(offset) <= Self.reach, offset.truncatingRemainder(dividingBy: Self.day) == 0 {
      targets.append(
        Self.calendar(in: .current).date(byAdding: .day, value: Int(offset / Self.day), to: clock) ?? clock)
    }
    return targets.contains { target in
      readings.map(target.timeIntervalSince).contains {
        spelling == .day ? (0..<Self.day).contains($0) : abs($0) <= tolerance
      }
    }
  }

  /// The whole days, or else the whole hours, that it is from one of the clocks, in seconds. A day can only be today.
  func offset(from clocks: [Date]) -> Double? {
    for unit in [Self.day, Self.hour] {
      let offsets = clocks.flatMap { clock in
        readings.map { spelling == .day ? 0 : ($0.timeIntervalSince(clock) / unit).rounded() * unit }
          .filter { abs($0) <= Self.reach && isAt($0, from: clock) }
      }
      if let nearest = offsets.min(by: { abs($0) < abs($1) }) { return nearest }
    }
    return nil
  }

  /// The reading and the clock that are most nearly `offset` apart, and the seconds by which they are not.
  func lag(at offset: Double, from clocks: [Date]) -> (time: Date, clock: Date, lag: Double)? {
    let lags = readings.flatMap { time in
      clocks.map { (time: time, clock: $0, lag: time.timeIntervalSince($0) - offset) }
    }
    return lags.filter { spelling != .day && abs($0.lag) <= Self.tolerance }.min { abs($0.lag) < abs($1.lag) }
  }

  /// An offset as a slot says it, such as `-7d`. Nil for none.
  static func word(for offset: Double) -> String? {
    let hours = Int(offset / hour)
    return hours == 0 ? nil : (hours > 0 ? "+" : "") + (hours.isMultiple(of: 24) ? "\(hours / 24)d" : "\(hours)h")
  }

  func isLater(than date: Date) -> Bool { readings.contains { $0 > date } }

  private static func calendar(in zone: TimeZone) -> Calendar {
    var calendar = Calendar(identifier: .gregorian)
    calendar.timeZone = zone
    return calendar
  }
}
