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
