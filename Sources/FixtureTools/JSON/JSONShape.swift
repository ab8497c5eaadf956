import Foundation
import LocalResourcesCore

/// The fields of a JSON document and their types, with all the elements of an array taken together.
struct JSONShape {
  private static let fieldLimit: Int = 100_000
  private static let pathLimit: Int = 1024

  private var types: [String: Set<String>] = [:]
  private var parents: [String: String] = [:]

  /// Nil if `bytes` is not JSON, or has too many fields to compare.
  init?(_ bytes: [UInt8]) {
    var enclosing: [String] = []
    var path = ""
    var types: [String: Set<String>] = [:]
    var parents: [String: String] = [:]
    let isJSON: Bool = JSONScanner.scan(bytes) { token in
      func note(_ type: String) {
        guard types.count <= Self.fieldLimit else { return }
        types[path, default: []].insert(type)
        parents[path] = enclosing.last
      }
      switch token {
      case .beginObject:
        note("object")
        enclosing.append(path)
      case .beginArray:
        note("array")
        enclosing.append(path)
        path += "[]"
      case .endObject, .endArray: path = enclosing.popLast() ?? ""
      case .key(let range):
        let full: String = (enclosing.last ?? "") + "." + JSONScanner.string(at: range, in: bytes)
        path =
          full.utf8.count > Self.pathLimit ? String(decoding: full.utf8.prefix(Self.pathLimit), as: UTF8.self) : full
      case .string: note("string")
      case .number: note("number")
      case .literal(let range): note(bytes[range.lowerBound] == UInt8(ascii: "n") ? "null" : "boolean")
      }
    }
    guard isJSON, types.count <= Self.fieldLimit else { return nil }
    self.types = types
    self.parents = parents
  }

  /// A line for each field that came, went or changed type. What lies inside such a field is not listed.
  func differences(from old: JSONShape) -> [String] {
    Set(types.keys).union(old.types.keys).sorted().compactMap { path in
      let before: String? = old.type(at: path)
      let after: String? = type(at: path)
      guard before != after else { return nil }
      if let parent = parents[path] ?? old.parents[path], types[parent] == nil || old.types[parent] == nil {
        return nil
      }
      let name: String = path.isEmpty ? "." : path
      guard let before, let after else { return after.map { "+ \(name) (\($0))" } ?? "- \(name)" }
      return "~ \(name): \(before) -> \(after)"
    }
  }

  private func type(at path: String) -> String? { types[path]?.sorted().joined(separator: " or ") }
}
