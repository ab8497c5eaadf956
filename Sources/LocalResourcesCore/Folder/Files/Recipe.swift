import Foundation

/// How to make the reply of a fixture that is a template, a patch or both.
package final class Recipe: Sendable {
  static let templateHeader: String = "Fixture-Template"
  static let patchHeader: String = "Fixture-Patch"

  package let features: [Feature]
  package var isPatch: Bool { features.contains(.patch) }
  private let name: String
  /// With the headers that the side file states, and no others.
  private let stated: HTTPReply
  private let contentType: String?
  private let body: Template?
  /// By place among the stated headers.
  private let headers: [Int: Template]

  /// Nil for an ordinary fixture. Throws on every fault that shows without a request.
  init?(_ file: FixtureFile, side: SideFile, reply: HTTPReply) throws {
    guard side.isTemplate || side.isPatch else { return nil }
    let name: String = Wording.printable(file.path)
    let type: String? = reply.headers["Content-Type"]
    guard reply.body.length ?? 0 <= Template.sizeLimit else {
      throw FixtureError(
        "\(name) is over \(Template.sizeLimit) bytes, the limit for a template or a patch. Shorten it.")
    }
    if let charset = type.flatMap({ HTTPHeaders.parameter("charset", in: $0) }), !charset.equalsIgnoringCase("utf-8") {
      throw FixtureError("\(name) is sent as UTF-8, but its Content-Type names another charset. Write charset=utf-8.")
    }
    let text: String = try TextFile.decode(reply.body.stored(), name: file.path)
    let ext: String = MediaType.documentExtension(
      contentType: type, urlExtension: nil, start: Data(text.utf8.prefix(64)))
    var headers: [Int: Template] = [:]
    for (index, field) in side.headers.fields.enumerated() where side.isTemplate && field.value.contains("{{") {
      headers[index] = try Template(
        field.value, language: .header, name: Wording.printable(file.sidePath ?? file.path),
        firstLine: side.linesWithSlots[field.value] ?? 1)
    }
    if !side.isTemplate { _ = try JSONTree(Data(text.utf8), name: name) }
    body =
      try side.isTemplate ? Template(text, language: side.isPatch ? .json : .init(extension: ext), name: name) : nil
    features = side.features
    stated = HTTPReply(status: side.status, headers: side.headers, body: .data(Data(text.utf8)))
    contentType = type
    self.headers = headers
    self.name = name
  }

  package func reply(with values: TemplateValues) throws -> HTTPReply { try reply { try $0.filled(with: values) } }

  /// The file's own text, with `value` in every slot.
  package func sample(_ value: String) -> HTTPReply { reply { $0.sample(value) } }

  package func patch(with values: TemplateValues) throws -> ReplyPatch {
    let changes = try JSONTree(body.map { Data(try $0.filled(with: values).utf8) } ?? stated.body.stored(), name: name)
    var patch = ReplyPatch(name: "The patch " + name) { $0 = $0.merging(changes) }
    patch.status = stated.status == 200 ? nil : stated.status
    patch.headers = try statedHeaders { try $0.filled(with: values) }
    return patch
  }

  /// Throws if a slot asks for a part of the path that is not among `names`.
  package func checkPath(names: [String]) throws {
    for template in (body.map { [$0] } ?? []) + headers.sorted(by: { $0.key < $1.key }).map(\.value) {
      try template.checkPath(names: names)
    }
  }

  /// For a patch that nothing answers under.
  package func nothingUnder(_ key: RequestKey) -> FixtureError {
    FixtureError(
      "\(name) is a patch, and nothing under it answers \(key). Add the whole reply outside the scenario, or "
        + "remove the \(Self.patchHeader) line from the side file.")
  }

  private func reply(filling fill: (Template) throws -> String) rethrows -> HTTPReply {
    var reply: HTTPReply = stated
    reply.headers = try statedHeaders(filling: fill)
    reply.headers["Content-Type"] = reply.headers["Content-Type"] ?? contentType
    if let body { reply.replaceBody(with: Data(try fill(body).utf8)) }
    if let tag = try statedHeaders(filling: fill)["ETag"] { reply.headers["ETag"] = tag }
    return reply
  }

  private func statedHeaders(filling fill: (Template) throws -> String) rethrows -> HTTPHeaders {
    HTTPHeaders(
      try stated.headers.fields.enumerated().map { HTTPHeaders.Field($1.name, try headers[$0].map(fill) ?? $1.value) })
  }
}

/// What went into a reply, beyond a file that is served as it is.
package enum Feature: String, Sendable, Encodable {
  case wildcard, template, patch, placeholder
}
