import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// How `--pretty` and `--volatile` have a JSON reply stored.
struct JSONLayout {
  private let isPretty: Bool
  private let volatile: [ArraySlice<String>]

  /// Nil if the reply is stored as it came.
  init?(_ options: EntryOptions) {
    guard options.isPretty || !options.volatile.isEmpty else { return nil }
    isPretty = options.isPretty
    volatile = options.volatile.map { $0.steps[...] }
  }

  /// The bytes to store, and the values of the volatile fields in them. If the locked values make the reply the locked
  /// bytes, it has not changed, and those are given.
  func apply(to body: Data, locked: (hash: String, values: String)?) throws -> (body: Data, values: String?) {
    let tree = try JSONTree(body, name: "it is stored as it came. In the reply")
    guard !isPretty || Self.indentedSize(of: body) <= LinkFormat.sizeLimit else {
      throw FixtureError(
        "it is stored as it came, since indented it would pass \(ByteCount.text(LinkFormat.sizeLimit)).")
    }
    if let locked, case .array(let values)? = try? JSONTree(Data(locked.values.utf8), name: "") {
      var rest = values[...]
      let former = bytes(of: Self.replacing(volatile, in: tree) { rest.popFirst() ?? $0 })
      if ContentHash.of(former) == locked.hash { return (former, locked.values) }
    }
    var values: [JSONTree] = []
    _ = Self.replacing(volatile, in: tree) { value in
      values.append(value)
      return value
    }
    return (bytes(of: tree), values.isEmpty ? nil : JSONTree.array(values).text)
  }

  /// With null for each volatile field.
  func withoutVolatile(_ tree: JSONTree) -> JSONTree { Self.replacing(volatile, in: tree) { _ in .null } }

  private func bytes(of tree: JSONTree) -> Data { Data((isPretty ? tree.prettyText : tree.text).utf8) }

  /// In the order of the document. The step `*` stands for every element or member.
  private static func replacing(_ paths: [ArraySlice<String>], in tree: JSONTree, by new: (JSONTree) -> JSONTree)
    -> JSONTree
  {
    guard !paths.isEmpty else { return tree }
    guard !paths.contains(where: \.isEmpty) else { return new(tree) }
    func below(_ step: String) -> [ArraySlice<String>] {
      paths.filter { $0.first == step || $0.first == "*" }.map { $0.dropFirst() }
    }
    switch tree {
    case .scalar: return tree
    case .array(let elements):
      return .array(elements.indices.map { replacing(below(String($0)), in: elements[$0], by: new) })
    case .object(var members):
      for index in members.indices {
        members[index].value = replacing(below(members[index].key), in: members[index].value, by: new)
      }
      return .object(members)
    }
  }

  /// At most.
  private static func indentedSize(of body: Data) -> Int {
    var depth = 0
    var size = body.count
    _ = JSONScanner.scan(Array(body)) { token in
      switch token {
      case .beginObject, .beginArray: depth += 1
      case .endObject, .endArray: depth -= 1
      case .key:
        size += 1
        return
      case .string, .number, .literal: break
      }
      size += 2 * depth + 1
    }
    return size
  }
}
