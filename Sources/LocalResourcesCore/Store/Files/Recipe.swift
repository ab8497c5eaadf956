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
  private let statesStatus: Bool
  private let contentType: String?
  private let body: Template?
  private let spacing: JSONSpacing?
  /// By place among the stated headers.
  private let headers: [Int: Template]

  /// Nil for an ordinary fixture. Throws on every fault that shows without a request.
  init?(_ file: FixtureFile, side: SideFile, reply: HTTPReply) throws {
    guard side.isTemplate || side.isPatch, !file.name.isConversation else { return nil }
    let name = Wording.printable(file.path)
    let type = reply.headers["Content-Type"]
    var stated = HTTPReply(status: side.status, headers: side.headers, body: reply.body)
    let ext = MediaType.fileExtension(for: type)
    if MediaType.isMedia(extension: ext) && ext != "svg" && !side.isPatch {
      body = nil
    } else {
      let text = try Template.text(of: reply.body.stored(), contentType: type, name: name)
      stated.body = .data(Data(text.utf8))
      if !side.isTemplate { _ = try JSONTree(Data(text.utf8), name: name) }
      let language: TemplateLanguage = side.isPatch ? .json : .init(contentType: type, text: text)
      body = try side.isTemplate ? Template(text, language: language, name: name) : nil
    }
    var headers: [Int: Template] = [:]
    for (index, field) in side.headers.fields.enumerated() where side.isTemplate && field.value.contains("{{") {
      let sideName = Wording.printable(file.sidePath ?? file.path)
      let line = side.linesWithSlots[field.value] ?? 1
      guard !field.name.equalsIgnoringCase("Content-Type") else {
        throw FixtureError("\(sideName), line \(line): the Content-Type decides how slots are escaped. Write it out.")
      }
      let language: TemplateLanguage = field.name.equalsIgnoringCase("Location") ? .location : .header
      headers[index] = try Template(field.value, language: language, name: sideName, firstLine: line)
    }
    features = side.features
    spacing = side.spacing
    statesStatus = side.hasStatus
    self.stated = stated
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
    patch.status = statesStatus ? stated.status : nil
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
    var reply = stated
    let headers = try statedHeaders(filling: fill)
    reply.headers = headers
    reply.headers["Content-Type"] = reply.headers["Content-Type"] ?? contentType
    if let body, case let text = Data(try fill(body).utf8) { reply.replaceBody(with: spacing?.restore(text) ?? text) }
    if let tag = headers["ETag"] { reply.headers["ETag"] = tag }
    return reply
  }

  private func statedHeaders(filling fill: (Template) throws -> String) rethrows -> HTTPHeaders {
    HTTPHeaders(
      try stated.headers.fields.enumerated().map { HTTPHeaders.Field($1.name, try headers[$0].map(fill) ?? $1.value) })
  }
}

/// What went into a reply, beyond a file that is served as it is.
package enum Feature: String, Sendable, Encodable {
  case wildcard, slots, template, patch, placeholder
}
