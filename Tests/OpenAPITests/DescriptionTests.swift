import Foundation
import TestSupport
import Testing

@testable import LocalResourcesOpenAPI

@Suite(.timeLimit(.minutes(2))) struct DescriptionTests {
  private func refusal(of text: String) -> String {
    thrown(FixtureError.self) { try APIDescription(text: text, name: "api") }?.description ?? "none"
  }

  @Test func whatCannotBeReadIsNamedWithItsPlaceAndMend() {
    let cases = [
      ("openapi: 3.0.0\npaths:\n  a: [\n b: }", "api, line 4: "),
      ("{\n\"openapi\": 3,}", "api, line 2: this is not JSON"),
      ("swagger: '2.0'", "api is Swagger 2"), ("", "has no `openapi"), ("<html>", "has no `openapi"),
      ("a: &a [*a]", "line 1: this alias has no anchor"), ("openapi: 3\n---\nb: 1", "second document"),
      ("? [a]\n: b", "a key must be text"), (String(repeating: "[", count: 100_000), "512 levels"),
      (
        describing(reference("Usre"), others: #""User": {}"#),
        "at GET /thing, response 200, schema, the $ref '#/components/schemas/Usre' leads nowhere. Did you mean 'User'?"
      ),
      (
        describing(reference("A"), others: #""A": {"items": {"$ref": "b.yaml#/B"}}"#),
        "at #/components/schemas/A/items, the $ref 'b.yaml#/B' leads to another file, and nothing is fetched. Bundle"
      ),
      ("openapi: 3.1.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "at /a, the $ref leads round in a circle"),
    ]
    for (text, cause) in cases { #expect(refusal(of: text).contains(cause), "\(refusal(of: text))") }
  }

  @Test func aliasesCannotBlowUp() {
    let wide = (1..<40).map { "a\($0): &a\($0) [*a\($0 - 1), *a\($0 - 1), *a\($0 - 1)]" }
    #expect(refusal(of: (["a0: &a0 x"] + wide).joined(separator: "\n")).contains("more than 1000000 values"))
    let deep = (1..<600).map { "a\($0): &a\($0) [*a\($0 - 1)]" }
    #expect(refusal(of: (["a0: &a0 x"] + deep).joined(separator: "\n")).contains("512 levels"))
  }

  @Test func yamlIsReadByVersion12WithMerges() throws {
    let tree = try YAMLReader.tree(
      of: "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\nc: [no, 2020-01-01, 1.5, '1', ~, True, 0x1, \"\\t\"]", name: "")
    #expect(tree["b"]?.text == #"{"x":1,"y":3}"#)
    #expect(tree["c"]?.text == #"["no","2020-01-01",1.5,"1",null,true,"0x1","\u0009"]"#)
  }

  @Test func aFileAsPeopleSaveItIsReadAndAChangeShows() throws {
    let folder = try Scratch(["api.YML": "\u{FEFF}\n" + releases.replacingAll("\n", with: "\r\n")])
    #expect(try APIDescription.at(folder.path + "/api.YML").operations.count == 5)
    try folder.write("api.YML", "\u{FEFF} " + describing("{}"))
    #expect(try APIDescription.at(folder.path + "/api.YML").operations.count == 1)
  }

  @Test func theMostLiteralPathWins() throws {
    let paths = ["/{a}/b", "/a/{b}", "/a/c", "/a/{name}.{ext}", "/files/{file_path}", "/"]
      .map { #""\#($0)": {"get": {}}"# }.joined(separator: ",")
    let description = try APIDescription(
      text: #"{"openapi": "3.0.0", "servers": [{"url": "https://{region}.a.test/v1/"}], "paths": {\#(paths)}}"#,
      name: "")
    func name(_ address: String) throws -> String? {
      description.operations("GET", at: try #require(NormalizedURL(url(address)))).first?.name
    }
    let cases: [(String, String?)] = [
      ("/v1/a/b", "GET /a/{b}"), ("/v1/x/b", "GET /{a}/b"), ("/v1/a/c?d=1", "GET /a/c"), ("/v1", "GET /"),
      ("/v1/a/c.png", "GET /a/{name}.{ext}"), ("/v1/files/x/y/z", "GET /files/{file_path}"), ("/v1/a/b/c", nil),
      ("/a/c", nil),
    ]
    for (path, expected) in cases { #expect(try name("https://eu.a.test" + path) == expected) }
    #expect(try name("http://127.0.0.1:8000/a/c") == "GET /a/c")
  }

  @Test(.enabled(if: Project.publicData != nil)) func publicDescriptionsAreRead() throws {
    let folder = try #require(Project.publicData).path + "/openapi/"
    let names = try FileManager.default.contentsOfDirectory(atPath: folder)
    #expect(!names.isEmpty)
    for name in names { #expect(try !APIDescription.at(folder + name).operations.isEmpty) }
  }
}
