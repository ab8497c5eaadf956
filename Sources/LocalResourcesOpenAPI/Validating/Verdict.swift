import Foundation
import LocalResources

/// How one reply stands to an operation.
package struct Verdict: Sendable {
  package struct Remark: Sendable {
    /// Nil if it is not about a value in the body.
    package let pointer: String?
    package let message: String
  }

  package let operation: APIOperation
  package private(set) var faults: [Remark] = []
  /// Required fields that are not there, which is usual in a trimmed fixture.
  package private(set) var missing: [Remark] = []

  /// For the operation that the fixture fits best. Nil if there is none.
  package init?(
    on fixture: LoadedFixture, among operations: [APIOperation], of description: APIDescription, hasBody: Bool
  ) {
    let all = operations.map { operation in
      var verdict = Verdict(operation: operation)
      do { try verdict.judge(fixture, by: Validator(schemas: description.schemas), hasBody: hasBody) } catch {
        verdict.fault("\(error)")
      }
      return verdict
    }
    guard let best = all.min(by: { ($0.faults.count, $0.missing.count) < ($1.faults.count, $1.missing.count) }) else {
      return nil
    }
    self = best
  }

  private init(operation: APIOperation) { self.operation = operation }

  private mutating func judge(_ fixture: LoadedFixture, by validator: Validator, hasBody: Bool) throws {
    var reply = fixture.recipe?.sample(JSONNode.anyValue) ?? fixture.reply
    // Any server, or any proxy before it, may fail.
    guard !Exchange.isTrouble(status: reply.status), fixture.side.script?.withholdsReply != true else { return }
    let isPatch = fixture.recipe?.isPatch == true
    if isPatch && reply.status == 200 { reply.status = (200..<300).first { operation.bodies(for: $0) != nil } ?? 200 }
    guard let types = operation.bodies(for: reply.status)?.keys else {
      let known = operation.statuses.joined(separator: ", ")
      return fault(Wording.printable("\(operation.name) has no status \(reply.status), only \(known)."))
    }
    guard hasBody, HTTPReply.allowsBody(status: reply.status), let schema = operation.schema(for: reply) else { return }
    let mustBeJSON = types.allSatisfy(APIOperation.isJSON)
    guard mustBeJSON || APIOperation.isJSON(MediaType.essence(reply.headers["Content-Type"] ?? "")) else { return }
    var body = try reply.body.stored()
    // In a patch, a null takes a field out.
    if isPatch { body = Data(try JSONTree.object([]).merging(JSONTree(body, name: "The patch")).text.utf8) }
    guard let root = JSONNode.root(of: body) else {
      return fixture.side.script?.cut == nil ? fault("its body is not the JSON that \(operation.name) gives.") : ()
    }
    try validator.walk(root, schema: schema) { place, _ in
      if let (schema, isToKind) = place.objector {
        fault(Self.objection(of: schema, isToKind: isToKind, to: place.node), at: place.node.pointer)
      } else if !isPatch, case let absent = validator.missing(at: place), !absent.isEmpty {
        note(absent, at: place)
      }
    }
  }

  /// Trimming takes fields out, and puts none in their place.
  private mutating func note(_ absent: [String], at place: Validator.Place) {
    let strangers = place.applied.contains { !$0.properties.isEmpty } ? place.strangers : []
    let pointers = absent.map { JSONPointer(steps: place.node.pointer.steps + [$0]) }
    guard strangers.count >= absent.count else {
      missing += pointers.map { Remark(pointer: $0.description, message: "is required, and missing.") }
      return
    }
    let names = strangers.prefix(5).map { "'\($0.step)'" }.joined(separator: ", ")
    for pointer in pointers {
      fault("is required. In its place is \(names), which the description does not have. Was it renamed?", at: pointer)
    }
  }

  private mutating func fault(_ message: String, at pointer: JSONPointer? = nil) {
    faults.append(Remark(pointer: pointer?.description, message: message))
  }

  private static func objection(of schema: Schema, isToKind: Bool, to node: JSONNode) -> String {
    guard isToKind else {
      let allowed = schema.values.prefix(12).joined(separator: ", ") + (schema.values.count > 12 ? ", …" : "")
      // The value is not shown, since it may be a secret.
      return "must be one of \(allowed)."
    }
    let kinds = (schema.kinds ?? []).map(\.phrase).joined(separator: " or ")
    return kinds.isEmpty ? "is not allowed there." : "is \(node.kind.phrase), and must be \(kinds)."
  }
}

extension JSONKind {
  fileprivate var phrase: String {
    self == .null ? rawValue : ([.integer, .array, .object].contains(self) ? "an " : "a ") + rawValue
  }
}
