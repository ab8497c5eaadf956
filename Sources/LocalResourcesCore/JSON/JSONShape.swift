import Foundation

/// The fields of a JSON document and their types, with all the elements of an array taken together.
package struct JSONShape {
  private static let fieldLimit: Int = 100_000
  private static let pathLimit: Int = 1024

  private var types: [String: Set<String>] = [:]
  private var parents: [String: String] = [:]
  /// How many values each path has, and how many of those are objects.
  private var counts: [String: (all: Int, objects: Int)] = [:]

  /// Nil if they have too many fields to compare.
  /// - Parameter isID: The members with such keys are taken together too.
  package init?(_ trees: [JSONTree], isID: (String) -> Bool = { _ in false }) {
    var waiting: [(value: JSONTree, path: String, parent: String?)] = trees.map { ($0, "", nil) }
    while let (value, path, parent) = waiting.popLast() {
      types[path, default: []].insert(Self.type(of: value))
      parents[path] = parent
      counts[path, default: (0, 0)].all += 1
      guard types.count <= Self.fieldLimit else { return nil }
      waiting += value.elements.map { ($0, path + "[]", path) }
      guard case .object(let members) = value else { continue }
      counts[path]?.objects += 1
      waiting += members.map { member in
        let step = isID(member.key) ? "[]" : "." + member.key
        return (member.value, String((path + step).unicodeScalars.prefix(Self.pathLimit)), path)
      }
    }
  }

  /// A line for each field that has gone, or has a new type. A null and an empty array hide what they might have held.
  func losses(since old: JSONShape) -> [String] {
    let newcomers = types.keys.filter { old.types[$0] == nil && !$0.hasSuffix("[]") }.sorted()
    let heirs = Dictionary(newcomers.map { ([parents[$0] ?? ""] + typesButNull(at: $0), $0) }) { first, _ in first }
    return old.types.keys.sorted().compactMap { path in
      let (name, before) = (path.isEmpty ? "the body" : path, old.typesButNull(at: path))
      guard types[path] == nil else {
        let after = typesButNull(at: path)
        guard !before.isEmpty, !after.allSatisfy(before.contains) else { return nil }
        return "\(name) was \(before.joined(separator: " or ")), and is \(after.joined(separator: " or "))"
      }
      guard let parent = old.parents[path], path != parent + "[]", counts[parent]?.objects ?? 0 > 0 else { return nil }
      if let heir = heirs[[parent] + before] { return "\(name) has gone, and \(heir) is new" }
      // One that only some elements had may be in none today.
      return old.counts[path]?.all == old.counts[parent]?.objects ? "\(name) has gone" : nil
    }
  }

  /// A line for each field that came, went or changed type. What lies inside such a field is not listed.
  package func differences(from old: JSONShape) -> [String] {
    Set(types.keys).union(old.types.keys).sorted().compactMap { path in
      let (before, after) = (old.type(at: path), type(at: path))
      guard before != after else { return nil }
      if let parent = parents[path] ?? old.parents[path], types[parent] == nil || old.types[parent] == nil {
        return nil
      }
      let name = path.isEmpty ? "." : path
      guard let before, let after else { return after.map { "+ \(name) (\($0))" } ?? "- \(name)" }
      return "~ \(name): \(before) -> \(after)"
    }
  }

  private func typesButNull(at path: String) -> [String] { types[path, default: []].subtracting(["null"]).sorted() }

  private func type(at path: String) -> String? { types[path]?.sorted().joined(separator: " or ") }

  private static func type(of value: JSONTree) -> String {
    switch value {
    case .object: "object"
    case .array: "array"
    case .scalar("null"): "null"
    case .scalar("true"), .scalar("false"): "boolean"
    case .scalar(let text): text.utf8.first == .quote ? "string" : "number"
    }
  }
}
