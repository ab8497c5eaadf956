import Foundation

/// A place in a JSON document, as RFC 6901 writes it: `/posts/0/title`.
package struct JSONPointer: Sendable, Hashable, CustomStringConvertible {
  package var steps: [String]

  package init(steps: [String] = []) { self.steps = steps }

  package init(_ text: String) throws {
    let pieces: [String] = text.pieces(separatedBy: "/")
    guard pieces[0].isEmpty, pieces.count <= JSONScanner.depthLimit else {
      throw FixtureError("'\(Wording.printable(text))' is not a JSON Pointer. Write it as in /posts/0/title.")
    }
    steps = pieces.dropFirst().map {
      $0.replacingAll("~1", with: "/").replacingAll("~0", with: "~")
    }
  }

  package var description: String {
    steps.map { "/" + $0.replacingAll("~", with: "~0").replacingAll("/", with: "~1") }.joined()
  }
}

extension JSONTree {
  package subscript(pointer: JSONPointer) -> JSONTree? { pointer.steps.reduce(self) { $0?[$1] } }

  /// Replaces the value at `pointer`, or with nil removes it. The step `-` appends to an array.
  /// - Parameter mayAdd: Whether the last step may be a key that the object does not have yet.
  /// - Throws: Where the pointer goes astray, and what is there instead.
  package mutating func set(_ value: JSONTree?, at pointer: JSONPointer, mayAdd: Bool = false) throws {
    try set(value, at: pointer, depth: 0, mayAdd: mayAdd)
  }

  private mutating func set(_ value: JSONTree?, at pointer: JSONPointer, depth: Int, mayAdd: Bool) throws {
    guard depth < pointer.steps.count else {
      self = value ?? .null
      return
    }
    let step: String = pointer.steps[depth]
    let isLast: Bool = depth == pointer.steps.count - 1
    switch (self, index(of: step)) {
    case (.object(var members), let index?):
      if isLast && value == nil {
        members.removeAll { $0.key == step }
      } else {
        try members[index].value.set(value, at: pointer, depth: depth + 1, mayAdd: mayAdd)
      }
      self = .object(members)
    case (.array(var elements), let index?):
      if isLast && value == nil {
        elements.remove(at: index)
      } else {
        try elements[index].set(value, at: pointer, depth: depth + 1, mayAdd: mayAdd)
      }
      self = .array(elements)
    case (.object(let members), nil) where isLast && mayAdd:
      self = .object(members + (value.map { [Member(step, $0)] } ?? []))
    case (.array(let elements), nil) where isLast && step == "-":
      self = .array(elements + [value ?? .null])
    default:
      let place: String = depth == 0 ? "the top" : JSONPointer(steps: Array(pointer.steps[..<depth])).description
      let mend: String = if case .object = self, isLast { " To add the key, pass `addsKeys: true`." } else { "" }
      throw FixtureError(Wording.printable("\(pointer) leads nowhere: \(place) \(lack(of: step))\(mend)"))
    }
  }

  /// Why `step` leads nowhere from here, as the end of a sentence. It names keys, and never a value.
  func lack(of step: String) -> String {
    switch self {
    case .scalar: return "is neither an object nor an array."
    case .array(let elements): return "has \(Wording.counted(elements.count, "element")), counted from 0."
    case .object(let members):
      let keys: [String] = members.prefix(1000).map(\.key)
      let hint: String = Wording.suggestion(for: step, in: keys)
      return "has no '\(step)'."
        + (hint.isEmpty && !keys.isEmpty ? " It has \(keys.prefix(12).joined(separator: ", "))." : hint)
    }
  }

  /// RFC 7396. Members keep their places, and new ones go last.
  package func merging(_ patch: JSONTree) -> JSONTree {
    guard case .object(let changes) = patch else { return patch }
    var members: [Member?] = if case .object(let own) = self { own } else { [] }
    var places: [[UInt8]: [Int]] = Dictionary(grouping: members.indices) { Array((members[$0]?.key ?? "").utf8) }
    for var change in changes {
      let key: [UInt8] = Array(change.key.utf8)
      if change.value == .null {
        for index in places.removeValue(forKey: key) ?? [] { members[index] = nil }
      } else if let index = places[key]?.last, let old = members[index]?.value {
        members[index]?.value = old.merging(change.value)
      } else {
        change.value = Self.null.merging(change.value)
        places[key] = [members.count]
        members.append(change)
      }
    }
    return .object(members.compactMap { $0 })
  }
}
