import Foundation

@testable import LocalResources
@testable import LocalResourcesCore

private let secrets = KeyRules().secrets
private let request = HTTPRequest(
  url: URL(fileURLWithPath: "/"), headers: ["Range": "bytes=1-", "If-None-Match": "\"a\""])

func fuzz(_ input: Data) throws {
  let side = try SideFile(text: TextFile.decode(input, name: "input"), name: "input")
  expect(side.headers.fields.allSatisfy(\.isValid), "a header that is read can be sent")

  // The headers serve as a reply's, and as the conditions of a request.
  let reply = HTTPReply(status: side.status, headers: side.headers, body: .data(input))
  _ = reply.served(to: request)
  _ = reply.served(to: HTTPRequest(url: request.url, headers: side.headers))

  if let conditions = side.conditions, !conditions.lines.isEmpty {
    let written = conditions.lines.map { "Fixture-When: \($0)\n" }.joined()
    expect(
      (try? SideFile(text: written, name: "written"))?.conditions != nil, "conditions that are written can be read")
  }

  let stored = SideFile(
    status: side.status, headers: side.headers, isHead: false, detail: .all, impliedType: "text/plain",
    redact: secrets.redact
  )
  let again = try? SideFile(text: stored.text ?? "", name: "written")
  expect(again?.status == side.status, "what the writer writes can be read")
  expect(again?.headers.fields.map(\.name) == stored.headers.fields.map(\.name), "no header is lost or made up")
}
