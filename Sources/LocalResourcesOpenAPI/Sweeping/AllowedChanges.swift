import Foundation
import LocalResources

/// Finds the changes to a reply that its description names as possible. Its silence allows none.
struct AllowedChanges {
  /// The same for one field in all the elements of a list, unless they are of different kinds.
  private struct Field: Hashable {
    let path: [String?]
    let declared: [Int]
  }

  private(set) var found: [(pointer: JSONPointer, change: SweepFinding.Change)] = []
  private let validator: Validator

  init(in root: JSONNode, schema: Int, by validator: Validator) throws {
    self.validator = validator
    var paths: [ObjectIdentifier: [String?]] = [:]
    var tried: Set<Field> = []
    try validator.walk(root, schema: schema) { place, parent in
      let node = place.node
      let isNamed = parent?.node.kind == .object && parent?.applied.contains { $0.properties[node.step] != nil } == true
      let path = (parent.flatMap { paths[ObjectIdentifier($0.node)] } ?? []) + [isNamed ? node.step : nil]
      if !node.children.isEmpty { paths[ObjectIdentifier(node)] = path }
      let around = parent?.applied ?? []
      // Such a field cannot change alone.
      let isTied = around.contains { $0.hasConditions || $0.discriminator == node.step }
      guard tried.insert(Field(path: path, declared: place.declared)).inserted, !isTied else { return }
      let isOptional = isNamed && !around.contains { $0.required.contains(node.step) || $0.hasMinimum }
      let changes = try (isOptional ? [.absent] : []) + otherValues(at: place)
      if !changes.isEmpty, case let pointer = node.pointer { found += changes.map { (pointer, $0) } }
    }
  }

  private func otherValues(at place: Validator.Place) throws -> [SweepFinding.Change] {
    let (node, reach) = (place.node, validator.reach(of: place.declared))
    guard !reach.contains(where: \.hasConditions) else { return [] }
    var candidates: [(change: SweepFinding.Change, value: JSONNode)] = []
    if node.kind != .null && reach.contains(where: \.namesNull) { candidates.append((.null, JSONNode(scalar: "null"))) }
    let mayBeEmpty = reach.contains { $0.kinds?.contains(.array) == true } && !reach.contains(where: \.hasMinimum)
    let isEmpty = node.kind == .array && node.children.isEmpty
    if mayBeEmpty && !isEmpty { candidates.append((.empty, JSONNode(.array))) }
    var seen: Set<String> = ["null", JSONKind.identity(ofScalar: node.text)]
    for text in reach.flatMap(\.values) where seen.insert(JSONKind.identity(ofScalar: text)).inserted {
      candidates.append((.value(text), JSONNode(scalar: text)))
    }
    return try candidates.filter { try validator.allows($0.value, by: place.declared) }.map(\.change)
  }
}

extension SweepFinding.Change {
  func phrase(at pointer: String) -> String {
    Wording.printable("\(pointer.isEmpty ? "the body" : pointer) is \(self)")
  }

  func applied(to node: JSONNode, in body: Data) -> Data {
    let range = self == .absent ? node.removal : node.start..<node.end
    let text = self == .absent ? "" : self == .empty ? "[]" : description
    return body.prefix(range.lowerBound) + Data(text.utf8) + body.dropFirst(range.upperBound)
  }
}
