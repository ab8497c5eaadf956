import Foundation

@testable import LocalResources
@testable import LocalResourcesCore

private let rules = KeyRules(MatchingRules(ignoreQuery: ["utm_*"], ignoreBodyFields: ["meta.sent"]))
private let endpoint = URL(string: "https://example.com/graphql")

/// The first line is a file name or a URL. With more lines it is a Content-Type, and they are a body.
func fuzz(_ input: Data) throws {
  let (line, body) = splitFirstLine(input)
  if !body.isEmpty, let endpoint {
    _ = rules.secrets.redact(body: body, contentType: line)
    let request = HTTPRequest(method: "POST", url: endpoint, headers: ["Content-Type": line], body: body)
    return checkName(of: try RequestKey(request, rules: rules))
  }
  // No file name holds a NUL.
  guard !input.contains(0) else { return }
  _ = FixtureName(reading: line).spelled()
  _ = Wildcard.matches(FixtureName(reading: line).text, NameText.canonical(line))
  _ = Misnaming.mended(line)
  if let origin = Origin(folderName: line) {
    expect(Origin(folderName: origin.folderName) == origin, "\(origin.folderName) is the folder of \(origin)")
  }
  _ = rules.secrets.redact(link: line)
  if let url = URL(string: line) { checkName(of: try RequestKey(method: "GET", url: url, rules: rules)) }
}

private func checkName(of key: RequestKey) {
  let name = FixtureName(key: key, contentType: "application/json")
  let path = FixturePath.preferred(for: key.url, name: name)
  expect(FixturePath.staysInside(path), "\(path) is inside the folder")
  expect(!path.utf8.contains { $0 < 0x20 || "<>:\"\\|?*".utf8.contains($0) }, "\(path) is legal on Windows")
  guard !path.contains(FixturePath.long + "/") else { return }
  let parts = path.pieces(separatedBy: "/")
  let read = FixtureName(reading: parts[parts.count - 1])
  let url = Origin(folderName: parts[0]).map {
    NormalizedURL(
      origin: $0, folders: parts.dropFirst().dropLast().map(FixturePath.segment(ofFolder:)), leaf: read.text,
      query: read.query)
  }
  expect(url == key.url && read.body == key.body.selector, "\(path) reads back as \(key)")
}
