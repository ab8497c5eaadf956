import Foundation
import TestSupport
import Testing

@testable import LocalResourcesOpenAPI

@Suite(.timeLimit(.minutes(2))) struct ValidatorTests {
  @Test func typesAndValuesAreNamedByTheirPointers() throws {
    let cases: [(schema: String, body: String, remarks: [String])] = [
      (#"{"type": "integer"}"#, "1.0", []), (#"{"type": "number"}"#, "1", []),
      (#"{"type": "integer"}"#, "1.5", ["is a number, and must be an integer."]),
      (#"{"type": ["string", "null"]}"#, "null", []),
      (#"{"type": "string", "nullable": true, "enum": ["a"]}"#, "null", []),
      (#"{"items": {"type": "string"}}"#, #"["a", null]"#, ["/1 is null, and must be a string."]),
      (#"{"enum": ["é", 10]}"#, #""\u00e9""#, []), (#"{"enum": ["é", 10]}"#, "1e1", []),
      (#"{"const": 1}"#, #""1""#, ["must be one of 1."]),
      (
        #"{"additionalProperties": false, "properties": {"a": {}}}"#, #"{"a": 1, "b/c": 2}"#,
        ["/b~1c is not allowed there."]
      ),
      (
        #"{"allOf": [{"required": ["a"]}, {"properties": {"b": {"type": "object"}}}]}"#, #"{"b": []}"#,
        ["/b is an array, and must be an object.", "?/a"]
      ),
      (#"{"required": ["a"], "properties": {"a": {"writeOnly": true}}}"#, "{}", []),
      (#"{"type": "integer"}"#, #""REDACTED""#, []),
      ("{}", "<html>", ["its body is not the JSON that GET /thing gives."]),
    ]
    for (schema, body, expected) in cases {
      #expect(try remarks(on: body, by: describing(schema)) == expected, "\(schema)")
    }
  }

  @Test(arguments: [
    (#"{"patternProperties": {"^a": {}}, "additionalProperties": false}"#, #"{"ab": 1}"#),
    (#"{"prefixItems": [{}], "items": false}"#, "[1]"), (#"{"type": "file"}"#, "1"), (#"{"not": {}}"#, "1"),
    (#"{"oneOf": [{"minimum": 5}, {"maximum": 1}]}"#, "7"), (#"{"items": [{"type": "string"}]}"#, #"["a", 1]"#),
    (#"{"required": true, "enum": [[1]], "properties": 3, "anyOf": []}"#, "[1]"),
  ])
  func aKeywordThatIsNotUnderstoodMakesNoFault(schema: String, body: String) throws {
    #expect(try remarks(on: body, by: describing(schema)) == [])
  }

  @Test func whatStandsBesideAReferenceCountsFromVersion31() throws {
    let schema = ##"{"$ref": "#/components/schemas/A", "type": "string"}"##
    #expect(try remarks(on: "1", by: describing(schema, others: #""A": {}"#, version: "3.0.3")) == [])
    #expect(try remarks(on: "1", by: describing(schema, others: #""A": {}"#)).count == 1)
  }

  @Test func theAlternativeThatFitsBestIsBlamed() throws {
    func kind(_ name: String, _ field: String) -> String {
      #""\#(name)": {"allOf": [\#(reference("Pet")), {"properties": {"kind": {"const": "\#(name)"}, "age": {"type": "\#(field)"}}}]}"#
    }
    let pet = #""Pet": {"oneOf": [{"type": "string"}, \#(reference("Cat")), \#(reference("Dog"))]}"#
    let text = describing(
      reference("Pet"), others: [pet, kind("Cat", "string"), kind("Dog", "integer")].joined(separator: ","))
    #expect(try remarks(on: #"{"kind": "Dog", "age": 3}"#, by: text) == [])
    #expect(try remarks(on: #"{"kind": "Dog", "age": "3"}"#, by: text) == ["/age is a string, and must be an integer."])
  }

  @Test func aMissingFieldIsAFaultOnlyIfAnotherStandsInItsPlace() throws {
    let text = describing(#"{"required": ["a", "b"], "properties": {"a": {}, "b": {}}}"#)
    #expect(try remarks(on: #"{"a": 1}"#, by: text) == ["?/b"])
    #expect(try remarks(on: #"{"c": 1}"#, by: text) == ["?/a", "?/b"])
    #expect(try remarks(on: #"{"a": 1, "c": 1}"#, by: text).joined().hasPrefix("/b is required. In its place is 'c'"))
  }

  @Test func cyclesAndDoublingsEnd() throws {
    let circle = #""A": \#(reference("B")), "B": {"anyOf": [\#(reference("A"))], "type": "string"}"#
    #expect(
      try remarks(on: "1", by: describing(reference("A"), others: circle)) == ["is an integer, and must be a string."])
    let doubling = (0..<60).map {
      #""S\#($0)": {"anyOf": [\#(reference("S\($0 + 1)")), {"allOf": [\#(reference("S\($0 + 1)"))]}]}"#
    }
    let text = describing(reference("S0"), others: (doubling + [#""S60": {"type": "string"}"#]).joined(separator: ","))
    #expect(try remarks(on: "1", by: text).count == 1)
    let deep = String(repeating: "[", count: 500) + String(repeating: "]", count: 500)
    #expect(try remarks(on: deep, by: describing(reference("A"), others: #""A": {"items": \#(reference("A"))}"#)) == [])
    let branching = describing(reference("A"), others: #""A": {"anyOf": [{"items": \#(reference("A"))}]}"#)
    #expect(try remarks(on: deep, by: branching).joined().contains("128 levels"))
  }

  @Test func theAlternativeThatKnowsTheFieldsIsTheOneThatWasMeant() throws {
    let cat = #"{"required": ["id", "lives", "a", "b"], "properties": {"id": {}, "lives": {"type": "integer"}}}"#
    let text = describing(#"{"anyOf": [{"required": ["breed"], "properties": {"id": {}, "breed": {}}}, \#(cat)]}"#)
    #expect(
      try remarks(on: #"{"id": 1, "lives": "9"}"#, by: text).first == "/lives is a string, and must be an integer.")
    #expect(try remarks(on: #"{"lives": 9}"#, by: text) == ["?/id", "?/a", "?/b"])
    #expect(try remarks(on: #"{"lives": "9", "breed": 1}"#, by: text) == [])
  }

  @Test(arguments: [
    (#""additionalProperties": true"#, true), (#""patternProperties": {"^c": {}}"#, false),
    (#""allOf": [{"required": ["c"]}]"#, false),
  ])
  func onlyAFieldThatNothingSpeaksOfSuggestsARename(keyword: String, isFault: Bool) throws {
    let text = describing(#"{"required": ["a"], "properties": {"a": {}}, \#(keyword)}"#)
    #expect(try remarks(on: #"{"c": 1}"#, by: text).joined().contains("renamed") == isFault)
  }
}
