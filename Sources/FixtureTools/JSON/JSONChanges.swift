import Foundation
import LocalResourcesCore

/// Says in a few lines how one JSON document differs from another: first in its fields, then in their values.
struct JSONChanges {
  private static let countLimit: Int = 200
  private static let valueLimit: Int = 60

  private var lines: [String] = []

  /// Empty unless both are JSON.
  static func lines(from old: Data, to new: Data, layout: JSONLayout?) -> [String] {
    guard let before = try? JSONTree(old, name: ""), let after = try? JSONTree(new, name: ""),
      let oldShape = JSONShape([before]), let newShape = JSONShape([after])
    else { return [] }
    var changes = JSONChanges(lines: newShape.differences(from: oldShape))
    changes.compare(layout?.withoutVolatile(before) ?? before, layout?.withoutVolatile(after) ?? after, at: [])
    return changes.lines.isEmpty ? ["the same values, written otherwise"] : changes.lines
  }

  private mutating func compare(_ old: JSONTree, _ new: JSONTree, at steps: [String]) {
    guard lines.count < Self.countLimit else { return }
    switch (old, new) {
    case (.object(let before), .object(let after)):
      let former = Dictionary(before.map { ($0.key, $0.value) }) { _, last in last }
      for member in after {
        if let value = former[member.key] { compare(value, member.value, at: steps + [member.key]) }
      }
    case (.array(let before), .array(let after)):
      if before.count != after.count {
        note("\(before.count) -> \(Wording.counted(after.count, "element"))", at: steps)
      }
      for index in 0..<min(before.count, after.count) {
        compare(before[index], after[index], at: steps + [String(index)])
      }
    case (.scalar(let before), .scalar(let after)) where before != after:
      // An older release may have stored what is blanked now.
      let shown = after.contains(Secrets.placeholder) ? "…" : Self.shortened(before, against: after)
      note("\(shown) -> \(Self.shortened(after, against: before))", at: steps)
    default: break
    }
  }

  private mutating func note(_ change: String, at steps: [String]) {
    lines.append("\(steps.isEmpty ? "/" : JSONPointer(steps: steps).description): \(change)")
  }

  /// A long value is shown from just before where it differs.
  private static func shortened(_ value: String, against other: String) -> String {
    guard value.count > valueLimit else { return value }
    let start = max(zip(value, other).prefix { $0 == $1 }.count - valueLimit / 3, 0)
    let rest: Substring = value.dropFirst(start)
    return (start > 0 ? "…" : "") + rest.prefix(valueLimit) + (rest.count > valueLimit ? "…" : "")
  }
}
