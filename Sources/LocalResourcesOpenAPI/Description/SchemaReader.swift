import Foundation
import LocalResources

/// Reads the schemas that replies lead to, each once, and follows their references.
struct SchemaReader {
  /// A part of the description, and where it is.
  struct Part {
    let tree: JSONTree
    let place: String
  }

  private static let hopLimit: Int = 64

  private(set) var schemas: [Schema] = []
  private let document: JSONTree
  /// In version 3.0 they are ignored.
  private let readsBesideReference: Bool
  private var waiting: [(schema: Schema, part: Part)] = []
  private var referenced: [String: Int] = [:]
  /// The members of each object that a reference has led through.
  private var indexes: [[String]: [String: JSONTree]] = [:]

  init(document: JSONTree, version: String) {
    self.document = document
    readsBesideReference = !version.hasPrefix("3.0")
  }

  /// Returns the schema's number.
  mutating func read(_ part: Part) throws -> Int {
    let number = try add(part.tree, at: part.place)
    while let (schema, part) = waiting.popLast() { try fill(schema, from: part) }
    return number
  }

  /// For a path or a response, which is either a reference or itself.
  mutating func following(_ start: Part) throws -> Part {
    var part = start
    for _ in 0..<Self.hopLimit {
      guard let reference = part.tree["$ref"]?.string else { return part }
      part = try target(of: reference, at: part.place)
    }
    throw FixtureError("at \(start.place), the $ref leads round in a circle. Point it at a definition.")
  }

  private mutating func add(_ tree: JSONTree, at place: String) throws -> Int {
    if case .object(let members) = tree, members.count == 1, members[0].key == "$ref",
      let reference = members[0].value.string
    {
      return try add(reference: reference, at: place)
    }
    return enqueue(Part(tree: tree, place: place))
  }

  private mutating func add(reference: String, at place: String) throws -> Int {
    let number = try referenced[reference] ?? enqueue(target(of: reference, at: place))
    referenced[reference] = number
    return number
  }

  private mutating func enqueue(_ part: Part) -> Int {
    let schema = Schema()
    schemas.append(schema)
    waiting.append((schema, part))
    return schemas.count - 1
  }

  private mutating func target(of reference: String, at place: String) throws -> Part {
    guard reference.hasPrefix("#") else {
      throw FixtureError(
        "at \(place), the $ref '\(reference)' leads to another file, and nothing is fetched. Bundle the description "
          + "into one file, for example with `redocly bundle`.")
    }
    var (tree, path): (JSONTree, [String]) = (document, [])
    let steps = try? JSONPointer(NameText.decoded(String(reference.dropFirst()))).steps
    for step in steps ?? [reference] {
      if indexes[path] == nil { indexes[path] = Dictionary(tree.members.map { ($0.key, $0.value) }) { $1 } }
      guard let next = indexes[path]?[step] ?? tree[step] else {
        let hint = Wording.suggestion(for: step, in: tree.members.map(\.key))
        throw FixtureError(
          "at \(place), the $ref '\(reference)' leads nowhere.\(hint) Give the whole path from #/ to a definition.")
      }
      (tree, path) = (next, path + [step])
    }
    return Part(tree: tree, place: reference)
  }

  private mutating func fill(_ schema: Schema, from part: Part) throws {
    if part.tree == .scalar("false") { schema.kinds = [] }
    var members = part.tree.members
    if !readsBesideReference && members.contains(where: { $0.key == "$ref" }) {
      members.removeAll { $0.key != "$ref" && $0.key != "nullable" }
    }
    var hasPrefix = false
    for member in members {
      let value = member.value
      var place: String { part.place + "/" + member.key }
      switch member.key {
      case "description": break
      case "type": schema.kinds = Self.kinds(named: value)
      case "nullable", "x-nullable": schema.isNullable = value == .scalar("true")
      case "$ref":
        if let reference = value.string { schema.parts.append(try add(reference: reference, at: part.place)) }
      case "enum": schema.allow(value.elements)
      case "const": schema.allow([value])
      case "required": schema.required = value.elements.compactMap(\.string)
      case "properties":
        for field in value.members { schema.properties[field.key] = try add(field.value, at: place + "/" + field.key) }
      case "additionalProperties" where value != .scalar("true") && value != .object([]):
        schema.others = try add(value, at: place)
      case "items": schema.items = try add(value, at: place)
      case "allOf", "anyOf", "oneOf":
        let list = try value.elements.enumerated().map { try add($1, at: "\(place)/\($0)") }
        if member.key == "allOf" { schema.parts += list } else if !list.isEmpty { schema.choices.append(list) }
      case "writeOnly": schema.isWriteOnly = value == .scalar("true")
      case "patternProperties": schema.hasPatterns = true
      case "prefixItems": hasPrefix = true
      case "discriminator": schema.discriminator = value["propertyName"]?.string
      case "minItems", "minProperties": schema.hasMinimum = value != .scalar("0")
      case "contains", "dependentRequired", "dependentSchemas", "if", "not": schema.hasConditions = true
      default: break
      }
    }
    // These speak only of what those keywords leave over.
    if schema.hasPatterns { schema.others = nil }
    if hasPrefix { schema.items = nil }
  }

  /// Nil if a name is none of JSON's.
  private static func kinds(named value: JSONTree) -> [JSONKind]? {
    let names = value.string.map { [$0] } ?? value.elements.map { $0.string ?? $0.text }
    let kinds = names.compactMap(JSONKind.init(rawValue:))
    return kinds.count == names.count && !kinds.isEmpty ? kinds : nil
  }
}

extension Schema {
  /// A list with an array or an object in it is not followed.
  fileprivate func allow(_ list: [JSONTree]) {
    let scalars: [String] = list.compactMap { if case .scalar(let text) = $0 { text } else { nil } }
    guard scalars.count == list.count else { return }
    values = scalars
    identities = Set(scalars.map(JSONKind.identity(ofScalar:)))
  }
}
