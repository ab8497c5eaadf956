import Foundation
import LocalResourcesCore

/// A DASH manifest (ISO/IEC 23009-1): its base URLs, and the segments of every representation.
struct DASHLinks {
  /// What an element has inherited from those around it.
  private struct Scope {
    var base: URL
    /// Whether a `BaseURL` has named it.
    var hasOwnBase: Bool = false
    /// The `SegmentTemplate`, `SegmentList` and `SegmentBase` elements that apply, the innermost first.
    var descriptions: [MarkupElement] = []
    var seconds: Double?
  }

  private static let levels: [String: String] = [
    "MPD": "Period", "Period": "AdaptationSet", "AdaptationSet": "Representation",
  ]
  private static let descriptionNames: Set<String> = ["SegmentTemplate", "SegmentList", "SegmentBase"]
  private static let urlAttributes: [String] = ["media", "index", "initialization", "sourceURL"]

  /// They change the segments' URLs or name more of them, in ways that are not worked out.
  private static let unread: Set<String> = ["UrlQueryInfo", "ExtUrlQueryInfo", "ImportedMPD", "ContentSteering"]

  /// How many different segments are wanted.
  private let limit: Int
  private var segments: Set<String> = []
  private var found: FoundLinks = .init()
  /// How many more bytes of URLs it may imply, so that a small manifest cannot grow into a huge one.
  private var allowance: Int = LinkFormat.sizeLimit

  static func find(in manifest: MarkupElement, at url: URL, limit: Int) -> FoundLinks {
    var reader = DASHLinks(limit: limit)
    reader.found.links = manifest.children("Location").map { $0.content.link(as: .pattern, base: url) }
    if manifest["type"] == "dynamic" && limit > 0 {
      reader.found.note(gap: "it is a live stream, of which only the segments that it lists now are known")
    }
    reader.read(manifest, in: Scope(base: url))
    reader.found.links.removeAll { $0.text.isEmpty }
    return reader.found
  }

  private mutating func read(_ element: MarkupElement, in outer: Scope) {
    var scope = outer
    let bases = element.children("BaseURL")
    found.links += bases.map { $0.content.link(as: .pattern, base: outer.base) }
    // Any further one is another source of the same files.
    if let first = bases.first, let base = URL(link: first.content.text, at: outer.base) {
      scope.base = base
      scope.hasOwnBase = true
    }
    if let description = element.children.first(where: { Self.descriptionNames.contains($0.name) }) {
      scope.descriptions.insert(description, at: 0)
      for part in [description] + description.children {
        found.links += Self.urlAttributes.compactMap { part.attributes[$0]?.link(as: .pattern, base: scope.base) }
      }
    }
    if ([element] + scope.descriptions.prefix(1)).contains(where: Self.isRemote) {
      found.note(gap: "it takes a part from another document (xlink), which is not read")
    }
    let properties = element.children.filter { $0.name.hasSuffix("Property") }.flatMap(\.children)
    for child in element.children + properties where Self.unread.contains(child.name) {
      found.note(gap: "its \(child.name) is not read")
    }
    guard let level = Self.levels[element.name] else {
      if segments.count < limit { addSegments(of: element, in: scope) }
      return
    }
    let children = element.children(level)
    let lengths = level == "Period" ? Self.lengths(of: children, in: element) : nil
    for (index, child) in children.enumerated() {
      if let lengths { scope.seconds = lengths[index] }
      read(child, in: scope)
    }
  }

  private mutating func addSegments(of representation: MarkupElement, in scope: Scope) {
    // What is inherited is read again for every representation.
    for element in scope.descriptions {
      guard spend(element.attributes.values.reduce(element.children.count) { $0 + $1.text.utf8.count }),
        spend(element.children("SegmentTimeline").reduce(0) { $0 + 16 * $1.children.count })
      else { return }
    }
    let kind = scope.descriptions.first { $0.name != "SegmentBase" }?.name
    let parts: (String) -> [MarkupElement] = { name in
      scope.descriptions.lazy.map { $0.children(name) }.first { !$0.isEmpty } ?? []
    }
    let template = SegmentTemplate(
      levels: scope.descriptions.filter { $0.name == "SegmentTemplate" }, representation: representation)
    var texts = (parts("Initialization") + parts("RepresentationIndex")).compactMap { $0["sourceURL"] }
    texts += template.initialization.map { [$0] } ?? []
    if kind == "SegmentList" {
      texts += parts("SegmentURL").flatMap { [$0["media"] ?? "", $0["index"]].compactMap { $0 } }
    }
    if kind == nil { texts.append("") }
    // With no URL of its own, a segment is a range of the file that the base names.
    for text in texts where !text.isEmpty || scope.hasOwnBase {
      guard add(text.isEmpty ? scope.base.absoluteString : text, in: scope) else { return }
    }
    guard kind == "SegmentTemplate" else { return }
    let gap = template.forEachSegment(within: scope.seconds) { add($0, in: scope) }
    if let gap { found.note(gap: gap) }
  }

  private mutating func add(_ text: String, in scope: Scope) -> Bool {
    guard segments.count < limit, spend(text.utf8.count + scope.base.absoluteString.utf8.count + 100) else {
      return false
    }
    segments.insert(scope.base.absoluteString + " " + text)
    found.implied.append(
      Link(range: 0..<0, text: text, escaping: .none, role: .asset, base: scope.base, isOfNewerKind: true))
    return true
  }

  private mutating func spend(_ bytes: Int) -> Bool {
    allowance -= bytes
    if allowance < 0 { found.note(gap: "the URLs of its segments pass 32 MiB, and the rest are left out") }
    return allowance >= 0
  }

  private static func isRemote(_ element: MarkupElement) -> Bool {
    element["xlink:href"].map { !$0.hasPrefix("urn:") } ?? false
  }

  /// A period lasts as long as it says, or until the next one starts, or to the end.
  private static func lengths(of periods: [MarkupElement], in manifest: MarkupElement) -> [Double?] {
    var start: Double? = 0
    return periods.indices.map { index in
      start = seconds(periods[index]["start"]) ?? start
      let isLast = index == periods.count - 1
      let end = seconds(isLast ? manifest["mediaPresentationDuration"] : periods[index + 1]["start"])
      let length = seconds(periods[index]["duration"]) ?? end.flatMap { end in start.map { end - $0 } }
      start = length.flatMap { length in start.map { $0 + length } }
      return length
    }
  }

  /// Reads an ISO 8601 duration, such as `PT1M30.5S`.
  private static func seconds(_ duration: String?) -> Double? {
    guard let duration, duration.hasPrefix("P") else { return nil }
    var units: [Character: Double] = ["Y": 31_536_000, "M": 2_592_000, "W": 604_800, "D": 86_400]
    var total = 0.0
    var digits = ""
    for character in duration.dropFirst() {
      if character == "T" {
        units = ["H": 3600, "M": 60, "S": 1]
      } else if let unit = units[character] {
        guard let number = Double(digits), number.isFinite else { return nil }
        total += number * unit
        digits = ""
      } else {
        digits.append(character == "," ? "." : character)
      }
    }
    return digits.isEmpty ? total : nil
  }
}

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
    let patterns = ["media", "index"].compactMap(attribute)
    guard !patterns.isEmpty else { return nil }
    let (runs, isWhole) = runs(within: seconds)
    let last = integer("endNumber") ?? .max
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
    var number = integer("startNumber") ?? 1
    let offset = integer("presentationTimeOffset") ?? 0
    let ticks = seconds.map { $0 * Double(integer("timescale") ?? 1) }
    guard let timeline = levels.lazy.compactMap({ $0.children("SegmentTimeline").first }).first else {
      guard let length = attribute("duration").flatMap(Double.init), length >= 1, length < 1e18 else {
        // With neither a timeline nor a duration there is one segment.
        return ([Run(number: number, time: offset, length: 0, count: 1)], attribute("duration") == nil)
      }
      let count = ticks.map { Self.count(of: length, in: $0) } ?? integer("endNumber").map { _ in .max }
      return ([Run(number: number, time: offset, length: UInt64(length), count: count ?? 0)], count != nil)
    }
    let entries = timeline.children("S")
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
        let next = index + 1 < entries.count ? entries[index + 1]["t"].flatMap { UInt64($0) } : nil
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
    let count = (span / length - 1e-6).rounded(.up)
    return count > 0 ? UInt64(min(count, 1e15)) : 0
  }

  /// Nil if it has an identifier that the standard lacks.
  private func fill(_ pattern: String, number: UInt64, time: UInt64) -> String? {
    let pieces = pattern.pieces(separatedBy: "$")
    guard pieces.count % 2 == 1 else { return nil }
    var result = ""
    for (index, piece) in pieces.enumerated() {
      guard result.utf8.count <= URL.linkLimit else { return nil }
      guard index % 2 == 1 else {
        result += piece
        continue
      }
      let (name, format) = piece.cut(at: "%")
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
