import Foundation
import LocalResources

/// One method at one path.
package struct APIOperation: Sendable {
  /// As in `GET /users/{id}`.
  package let name: String
  let method: String
  /// The schemas of JSON bodies, by status and by media type. A type that is not JSON has none.
  private var responses: [String: [String: Int?]] = [:]

  /// One without would fit the paths of any server.
  var hasLiteralSegment: Bool { name.pieces(separatedBy: "/").dropFirst().contains { !$0.holds("{") } }

  var statuses: [String] { responses.keys.sorted() }

  init(method: String, path: String, _ tree: JSONTree, reader: inout SchemaReader) throws {
    self.method = method
    name = Wording.printable("\(method) \(path)")
    for member in tree["responses"]?.members ?? [] where !member.key.hasPrefix("x-") {
      let response = try reader.following(.init(tree: member.value, place: "\(name), response \(member.key)"))
      var bodies: [String: Int?] = [:]
      for media in response.tree["content"]?.members ?? [] {
        let type = MediaType.essence(media.key)
        let schema = Self.isJSON(type) || type.hasSuffix("/*") ? media.value["schema"] : nil
        bodies[type] = .some(try schema.map { try reader.read(.init(tree: $0, place: response.place + ", schema")) })
      }
      responses[member.key.uppercased()] = bodies
    }
  }

  /// Nil if the status is not described.
  func bodies(for status: Int) -> [String: Int?]? {
    responses.isEmpty ? [:] : responses["\(status)"] ?? responses["\(status / 100)XX"] ?? responses["DEFAULT"]
  }

  /// That of a JSON reply.
  func schema(for reply: HTTPReply) -> Int? {
    let bodies = bodies(for: reply.status) ?? [:]
    let types = [MediaType.essence(reply.headers["Content-Type"] ?? ""), "application/json"] + bodies.keys.sorted()
    return types.lazy.compactMap { bodies[$0] ?? nil }.first
  }

  static func isJSON(_ type: String) -> Bool { type.hasSuffix("/json") || type.hasSuffix("+json") }
}

/// Finds operations by the segments of a path.
final class PathTree: @unchecked Sendable {
  private static let depthLimit: Int = 128

  /// Nothing changes once the description has been read.
  private var operations: [APIOperation] = []
  private var literals: [String: PathTree] = [:]
  private var patterns: [String: PathTree] = [:]
  /// Whether the parameter that leads here may hold slashes. OpenAPI has no way to say so, but its name does.
  private var takesRest: Bool = false

  /// In canonical text, with `{}` as `{x}`.
  static func segments(of template: String) -> [String] {
    template.cut(at: "#").head.cut(at: "?").head.pieces(separatedBy: "/").dropFirst().map { segment in
      let pieces = segment.pieces(separatedBy: "{")
      return ([pieces[0]] + pieces.dropFirst().map { $0.cut(at: "}").tail ?? $0 }).map(NameText.canonical)
        .joined(separator: "{x}")
    }
  }

  func add(_ operation: APIOperation, at template: String) throws {
    let segments = Self.segments(of: template)
    guard segments.count <= Self.depthLimit else {
      throw FixtureError("\(operation.name.prefix(60))… has more than \(Self.depthLimit) segments. Shorten it.")
    }
    var node = self
    for segment in segments {
      let next = node.literals[segment] ?? node.patterns[segment] ?? PathTree()
      if Wildcard.occurs(in: segment) { node.patterns[segment] = next } else { node.literals[segment] = next }
      node = next
    }
    node.operations.append(operation)
    if ["path}", "{ref}", "+}"].contains(where: template.lowercased().hasSuffix) { node.takesRest = true }
  }

  /// Those of the most literal path that has the method.
  func operations(_ method: String, at segments: ArraySlice<String>) -> [APIOperation] {
    var (nodes, takingRest): ([PathTree], [PathTree]) = ([self], [])
    for segment in segments {
      takingRest = nodes.filter(\.takesRest) + takingRest
      nodes = nodes.flatMap { node in
        let fitting = node.patterns.filter { Wildcard.matches($0.key, segment) }
          .sorted { ($1.key.count, $0.key) < ($0.key.count, $1.key) }
        return (node.literals[segment].map { [$0] } ?? []) + fitting.map(\.value)
      }
    }
    return (nodes + takingRest).lazy.map { $0.operations.filter { $0.method == method } }.first { !$0.isEmpty } ?? []
  }
}
