import Foundation

@testable import LocalResourcesCore

private let languages: [TemplateLanguage] = [
  .plain, .json, .jsonLines, .events, .html, .xml, .code, .header, .location,
]

/// The first line is what the request brings, and the rest is the template.
func fuzz(_ input: Data) throws {
  let (value, rest) = splitFirstLine(input)
  let text = try TextFile.decode(rest, name: "input")
  let request = HTTPRequest(
    url: URL(fileURLWithPath: "/"), headers: ["A": value],
    body: Data("{\"a\":\(JSONScanner.quoted(value)),\"b\":[1]}".utf8))
  let values = TemplateValues(request: request, path: ["a": value], now: Date(timeIntervalSince1970: 0))
  for language in languages {
    guard let template = try? Template(text, language: language, name: "input"),
      let filled = try? template.filled(with: values)
    else { continue }
    if language == .json && !text.trimmed.isEmpty && text.utf8.count(where: { $0 == .openBracket }) < 500 {
      expect((try? JSONTree(Data(filled.utf8), name: "")) != nil, "a filled template is JSON")
    }
    if language == .header && HTTPHeaders.Field("A", text).isValid {
      expect(HTTPHeaders.Field("A", filled).isValid, "a filled header is one line")
    }
  }
  var tree = try JSONTree(rest, name: "input")
  expect((try? JSONTree(Data(tree.prettyText.utf8), name: "")) == tree, "JSON that is written is read back")
  _ = tree.merging(tree)
  try tree.set(nil, at: JSONPointer(value))
}
