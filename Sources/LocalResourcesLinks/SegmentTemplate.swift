import Foundation
import LocalResourcesCore

/// The URLs that a DASH `SegmentTemplate` stands for, for one representation.
struct SegmentTemplate {
  /// Segments of one length that follow each other.
  private struct Run {
    var number: UInt64
    var time: UInt64
    let length: UInt64
    let count: UInt64
  }

  /// The innermost first. Each attribute comes from the first that has it.
  let levels: [MarkupElement]
  let representation: MarkupElement

  var initialization: String? { attribute("initialization").flatMap { fill($0, number: 0, time: 0) } }

  /// Goes on while `visit` returns true. Returns why some segments are not known, if that is so.
  /// - Parameter seconds: The length of the period.
  func forEachSegment(within seconds: Double?, _ visit: (String) -> Bool) -> String? {
    let patterns: [String] = ["media", "index"].compactMap(attribute)
    guard !patterns.isEmpty else { return nil }
    let (runs, isWhole): ([Run], Bool) = runs(within: seconds)
    let last: UInt64 = integer("endNumber") ?? .max
    for var run in runs {
      for _ in 0..<run.count {
        guard run.number <= last else { return nil }
        for pattern in patterns {
          guard let text = fill(pattern, number: run.number, time: run.time) else {
            return "it has a segment template that is not understood"
          }
          guard visit(text) else { return nil }
        }
        run.number &+= 1
        run.time &+= run.length
      }
    }
    return isWhole ? nil : "it does not say how many segments it has"
  }

  private func runs(within seconds: Double?) -> (runs: [Run], isWhole: Bool) {
    var number: UInt64 = integer("startNumber") ?? 1
    let offset: UInt64 = integer("presentationTimeOffset") ?? 0
    let ticks: Double? = seconds.map { $0 * Double(integer("timescale") ?? 1) }
    guard let timeline = levels.lazy.compactMap({ $0.children("SegmentTimeline").first }).first else {
      guard let length = attribute("duration").flatMap(Double.init), length >= 1, length < 1e18 else {
        // With neither a timeline nor a duration there is one segment.
        return ([Run(number: number, time: offset, length: 0, count: 1)], attribute("duration") == nil)
      }
      let count: UInt64? = ticks.map { Self.count(of: length, in: $0) } ?? integer("endNumber").map { _ in .max }
      return ([Run(number: number, time: offset, length: UInt64(length), count: count ?? 0)], count != nil)
    }
    let entries: [MarkupElement] = timeline.children("S")
    var runs: [Run] = []
    var time: UInt64 = 0
    for (index, entry) in entries.enumerated() {
      guard let length = entry["d"].flatMap({ UInt64($0) }), length > 0, let repeats = Int64(entry["r"] ?? "0") else {
        return (runs, false)
      }
      time = entry["t"].flatMap { UInt64($0) } ?? time
      number = entry["n"].flatMap { UInt64($0) } ?? number
      var count = UInt64(max(repeats, 0)) + 1
      // A negative count repeats up to the next entry, or to the end of the period.
      if repeats < 0 {
        let next: UInt64? = index + 1 < entries.count ? entries[index + 1]["t"].flatMap { UInt64($0) } : nil
        let since: (UInt64) -> Double = { Double(Int64(truncatingIfNeeded: $0 &- time)) }
        guard let span = next.map(since) ?? ticks.map({ $0 + since(offset) }) else { return (runs, false) }
        count = max(Self.count(of: Double(length), in: span), 1)
      }
      runs.append(Run(number: number, time: time, length: length, count: count))
      number &+= count
      time &+= length &* count
    }
    return (runs, true)
  }

  /// Rounds up, but not for what is only the error of a decimal fraction.
  private static func count(of length: Double, in span: Double) -> UInt64 {
    let count: Double = (span / length - 1e-6).rounded(.up)
    return count > 0 ? UInt64(min(count, 1e15)) : 0
  }

  /// Nil if it has an identifier that the standard lacks.
  private func fill(_ pattern: String, number: UInt64, time: UInt64) -> String? {
    let pieces: [String] = pattern.pieces(separatedBy: "$")
    guard pieces.count % 2 == 1 else { return nil }
    var result = ""
    for (index, piece) in pieces.enumerated() {
      guard result.utf8.count <= URL.linkLimit else { return nil }
      guard index % 2 == 1 else {
        result += piece
        continue
      }
      let (name, format): (String, String?) = piece.cut(at: "%")
      let value: String? =
        switch name {
        case "": "$"
        case "RepresentationID": representation["id"]
        case "Bandwidth": representation["bandwidth"]
        case "Number": String(number)
        case "Time": String(time)
        default: nil
        }
      guard let value, format?.hasSuffix("d") ?? true, let width = Int("0" + (format ?? "").dropLast()), width <= 64
      else { return nil }
      result += String(repeating: "0", count: max(width - value.utf8.count, 0)) + value
    }
    // The manifest's allowance counts results, so the work must be in step with them.
    return pattern.utf8.count <= 256 + 8 * result.utf8.count ? result : nil
  }

  private func attribute(_ name: String) -> String? { levels.lazy.compactMap { $0[name] }.first }

  private func integer(_ name: String) -> UInt64? { attribute(name).flatMap { UInt64($0) } }
}
