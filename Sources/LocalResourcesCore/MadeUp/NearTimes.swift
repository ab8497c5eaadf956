import Foundation

/// Tells apart the times in one field that are under a minute from each other, and would otherwise share a slot.
struct NearTimes {
  private struct Seen {
    let time: Date
    let lag: Double
    let seconds: Int?
  }

  private static let gap: Double = 2 * Moment.narrowTolerance

  private var start: Date = .init()
  /// The first of each field has the wide slot.
  private var seen: [String: [Seen]] = [:]

  /// The seconds that a time's slot must state, if it and the field's first time cannot both have been read from the clock.
  /// - Parameter lag: How far it is from its whole offset.
  mutating func seconds(of time: Date, lag: Double, in field: String, at clock: Date) -> Int? {
    start = min(start, clock)
    let others = seen[field] ?? []
    if let like = others.first(where: { $0.time == time || abs($0.lag - lag) < Self.gap }) { return like.seconds }
    let pair = [time, others.first?.time ?? time].map(\.timeIntervalSince1970)
    let areRounded = pair.allSatisfy { $0.truncatingRemainder(dividingBy: 60) == 0 }
    let areApart = !areRounded && abs(pair[0] - pair[1]) > clock.timeIntervalSince(start) + Self.gap
    let seconds = areApart ? Int((lag / Moment.narrowTolerance).rounded() * Moment.narrowTolerance) : nil
    seen[field, default: []].append(Seen(time: time, lag: lag, seconds: seconds))
    return seconds
  }
}
