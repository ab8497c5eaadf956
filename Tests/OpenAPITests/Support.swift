import Foundation
import TestSupport

@testable import LocalResourcesOpenAPI

/// A description whose one operation, `GET https://api.example.com/v1/thing`, gives this schema.
func describing(_ schema: String, others: String = "", version: String = "3.1.0") -> String {
  """
  {"openapi": "\(version)", "servers": [{"url": "https://api.example.com/v1"}],
   "paths": {"/thing": {"get": {"responses": {"200": {"content": {"application/json": {"schema": \(schema)}}}}}}},
   "components": {"schemas": {\(others)}}}
  """
}

func reference(_ name: String) -> String { ##"{"$ref": "#/components/schemas/\##(name)"}"## }

/// The faults of a body, and then each missing field with a `?`.
func remarks(on body: String, by text: String) throws -> [String] {
  let (description, folder) = (try APIDescription(text: text, name: "api"), try Scratch(["a.json": body]))
  defer { withExtendedLifetime(folder) {} }
  let fixture = try FixtureRoot(path: folder.path).entries()[0].file.load()
  let verdict = Verdict(on: fixture, among: description.operations, of: description, hasBody: true)
  return (verdict?.faults ?? []).map { "\($0.pointer ?? "") \($0.message)".trimmed }
    + (verdict?.missing ?? []).map { "?" + ($0.pointer ?? "") }
}

let releases = """
  openapi: 3.0.3
  servers:
    - url: https://api.example.com/{version}
      variables: {version: {default: v1}}
  paths:
    /releases:
      get:
        responses:
          200:
            content:
              application/json:
                schema: {type: array, items: &release {$ref: '#/components/schemas/Release'}}
      post:
        responses:
          '201': &one
            content: {application/json: {schema: *release}}
          4XX: {description: Refused}
    /releases/{id}:
      get: {responses: {'200': *one}}
      delete: {responses: {'204': {description: Gone}}}
    /releases/count:
      get: {responses: {'200': {content: {application/json: {schema: {type: integer}}}}}}
  components:
    schemas:
      Release:
        type: object
        required: [id, body, state]
        properties:
          id: {type: integer}
          body: {type: string, nullable: true}
          state: {type: string, enum: [draft, published, no]}
          tags: {type: array, items: {type: string}}

  """

let release = #"{"id": 1, "body": "a", "state": "draft", "tags": ["x"]}"#
