import Foundation

/// The fields of a JSON document and their types, with all the elements of an array taken together.
package struct JSONShape {
  private static let fieldLimit: Int = 100_000
  private static let pathLimit: Int = 1024

  private var types: [String: Set<String>] = [:]
  private var parents: [String: String] = [:]

  /// Nil if it has too many fields to compare.
  package init?(_ tree: JSONTree) {
    var waiting: [(value: JSONTree, path: String, parent: String?)] = [(tree, "", nil)]
    while let (value, path, parent) = waiting.popLast() {
      types[path, default: []].insert(Self.type(of: value))
      parents[path] = parent
      guard types.count <= Self.fieldLimit else { return nil }
      waiting += value.elements.map { ($0, path + "[]", path) }
      guard case .object(let members) = value else { continue }
      waiting += members.map { ($0.value, String((path + "." + $0.key).unicodeScalars.prefix(Self.pathLimit)), path) }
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
