import Foundation

@testable import LocalResourcesOpenAPI

/// The first line is a reply, and the rest a description.
func fuzz(_ input: Data) throws {
  let (text, rest) = splitFirstLine(input)
  let description = try APIDescription(text: TextFile.decode(rest, name: "input"), name: "input")
  let (body, reply) = (Data(text.utf8), HTTPReply(status: 200))
  guard let schema = description.operations.first?.schema(for: reply), let root = JSONNode.root(of: body) else {
    return
  }
  for (pointer, change) in try AllowedChanges(in: root, schema: schema, by: Validator(schemas: description.schemas))
    .found
  {
    guard let node = root[pointer] else { continue }
    expect(JSONNode.root(of: change.applied(to: node, in: body)) != nil, "a changed reply is JSON")
  }
}
