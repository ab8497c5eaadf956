import Foundation
import LocalResources

/// Lays a description's schemas over a reply's values.
struct Validator {
  /// A value, and the schemas that speak of it.
  struct Place {
    let node: JSONNode
    /// As its parent's schemas name them.
    let declared: [Int]
    /// Those, with their parts and with the alternatives that fit best.
    let applied: [Schema]

    /// The members of an object that no schema speaks of.
    var strangers: [JSONNode] {
      guard node.kind == .object, !applied.contains(where: \.hasPatterns) else { return [] }
      return node.children.filter { child in
        declared(for: child).isEmpty && !applied.contains { $0.required.contains(child.step) }
      }
    }

    func declared(for child: JSONNode) -> [Int] {
      var numbers: [Int] = []
      for schema in applied {
        if let number = node.kind == .array ? schema.items : schema.properties[child.step] ?? schema.others {
          numbers.append(number)
        }
      }
      return numbers.count > 1 ? Set(numbers).sorted() : numbers
    }

    /// The schema that does not allow the value's type, or else its value.
    var objector: (schema: Schema, isToKind: Bool)? {
      if node.kind == .null && applied.contains(where: \.isNullable) { return nil }
      for schema in applied {
        guard let kinds = schema.kinds, !kinds.contains(node.kind) else { continue }
        let isNumber = node.kind == .integer && kinds.contains(.number)
        if !isNumber && (kinds.isEmpty || !node.isUnknown) { return (schema, true) }
      }
      for schema in applied where !schema.values.isEmpty && !node.isUnknown {
        if !schema.identities.contains(JSONKind.identity(ofScalar: node.text)) { return (schema, false) }
      }
      return nil
    }
  }

  /// Alternatives are weighed by recursion, which must fit on a small stack.
  private static let depthLimit: Int = 128

  let schemas: [Schema]

  /// Visits each value that has a schema, in the order of the text.
  /// - Parameter visit: Also gets the place of the value's parent.
  func walk(_ root: JSONNode, schema: Int, visit: (Place, Place?) throws -> Void) throws {
    var waiting: [(node: JSONNode, declared: [Int], parent: Place?)] = [(root, [schema], nil)]
    while let (node, declared, parent) = waiting.popLast() {
      let place = try place(of: node, declared: declared, depth: 0)
      try visit(place, parent)
      var index = node.children.count
      while index > 0 {
        index -= 1
        let child = node.children[index]
        if case let declared = place.declared(for: child), !declared.isEmpty {
          waiting.append((child, declared, place))
        }
      }
    }
  }

  /// The required fields that an object lacks.
  func missing(at place: Place) -> [String] {
    guard place.node.kind == .object, case let required = place.applied.flatMap(\.required), !required.isEmpty else {
      return []
    }
    var seen = Set(place.node.children.map(\.step))
    return required.filter { name in
      seen.insert(name).inserted
        && !place.applied.contains { $0.properties[name].map { schemas[$0].isWriteOnly } == true }
    }
  }

  func allows(_ node: JSONNode, by declared: [Int]) throws -> Bool {
    try declared.allSatisfy { try cost(of: $0, for: node, depth: 0).faults == 0 }
  }

  /// With every alternative, and not only the one that fits.
  func reach(of declared: [Int]) -> [Schema] {
    var (seen, waiting, found): (Set<Int>, [Int], [Schema]) = ([], declared.reversed(), [])
    while let number = waiting.popLast() {
      guard seen.insert(number).inserted else { continue }
      found.append(schemas[number])
      waiting += (schemas[number].parts + schemas[number].choices.joined()).reversed()
    }
    return found
  }

  private func place(of node: JSONNode, declared: [Int], depth: Int) throws -> Place {
    if declared.count == 1, case let schema = schemas[declared[0]], schema.parts.isEmpty && schema.choices.isEmpty {
      return Place(node: node, declared: declared, applied: [schema])
    }
    var (seen, waiting, applied): (Set<Int>, [Int], [Schema]) = ([], declared, [])
    var choices: [[Int]] = []
    while true {
      while let number = waiting.popLast() {
        guard seen.insert(number).inserted else { continue }
        applied.append(schemas[number])
        waiting += schemas[number].parts
        choices += schemas[number].choices
      }
      guard let options = choices.popLast() else { return Place(node: node, declared: declared, applied: applied) }
      // A base schema may list the very kinds that extend it.
      guard !options.contains(where: seen.contains) else { continue }
      var best = (number: options[0], cost: Cost(isAlien: true, wrongTags: .infinity))
      for number in options where best.cost != Cost() {
        if case let cost = try cost(of: number, for: node, depth: depth + 1), cost < best.cost { best = (number, cost) }
      }
      waiting = [best.number]
    }
  }

  private func cost(of number: Int, for node: JSONNode, depth: Int) throws -> Cost {
    if let known = node.costs[number] { return known }
    guard depth <= Self.depthLimit else {
      throw FixtureError(
        "it is more than \(Self.depthLimit) levels deep, if each choice of schemas counts as one too. Trim it.")
    }
    // A schema that leads back to itself adds nothing.
    node.costs[number] = Cost()
    let place = try place(of: node, declared: [number], depth: depth)
    var total = Cost()
    if let (schema, isToKind) = place.objector {
      total = Cost(isAlien: isToKind, wrongTags: schema.values.count == 1 ? 1 : 0, faults: 1)
    } else {
      total = Cost(strangers: Double(place.strangers.count), missing: Double(missing(at: place).count))
      for child in node.children {
        for number in place.declared(for: child) { total.add(try cost(of: number, for: child, depth: depth + 1)) }
      }
    }
    node.costs[number] = total
    return total
  }
}
