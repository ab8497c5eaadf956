import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// One hop's reply, redacted and staged.
struct Fetched: Sendable {
  /// Enough bytes to tell a body's type by.
  static let startSize: Int = 16

  var address: KeyedURL
  var reply: StagedReply
  var hash: String
  var start: Data = .init()
  /// As the server sent them.
  let sentHeaders: HTTPHeaders
  /// The body with its secrets, if it had any.
  var original: Data?
  let ledger: SecretLedger
  let blankedNames: [String]
  /// Whether it is text that was too large to search for secrets.
  var isUnsearched: Bool = false

  /// Whether a secret was blanked in the body or in a header.
  private let wasBlanked: Bool
  /// The names that `--headers` gave. An older lock has no header for its links alone.
  private let namedHeaders: [String]

  /// - Parameter file: The body, if it is not `text`.
  init(
    _ head: HTTPReply, text: Data, from address: KeyedURL, keeping namedHeaders: [String], ledger: SecretLedger,
    writer: FixtureWriter, file: NewFile? = nil, fileHash: String? = nil
  ) throws {
    let ext = address.key.url.fileExtension
    let detail: SideFile.Detail = .essential(plus: namedHeaders + head.headers.withLinks.map(\.name))
    let kept = HTTPHeaders(head.headers.fields.filter { detail.mayKeep($0.name) })
    let isBare = text.isEmpty && kept.fields.allSatisfy(\.isPlainFact)
    let clean: (headers: HTTPHeaders, body: Data) =
      isBare
      ? (kept, text) : ledger.redact(kept, body: text, urlExtension: ext, fixture: nil, secrets: writer.rules.secrets)
    self.address = address
    self.ledger = ledger
    self.namedHeaders = namedHeaders
    reply = StagedReply(
      status: head.status, headers: clean.headers,
      body: try file ?? writer.stage(clean.body, for: address.likelyPath(for: head.headers)), detail: detail)
    hash = fileHash ?? ContentHash.of(clean.body)
    sentHeaders = head.headers
    original = clean.body == text ? nil : text
    wasBlanked = original != nil || clean.headers != kept
    blankedNames = ledger.takeBlankedNames()
  }

  /// Whether the stored reply may lack something that its links need, by today's rules or by an older lock's.
  func hadSecrets(rules: KeyRules) -> Bool {
    wasBlanked || formerBodies(rules: rules).contains { ContentHash.of($0) != hash }
  }

  private func formerBodies(rules: KeyRules) -> [Data] {
    let file = reply.body
    guard
      let body = original ?? (file.size <= LinkFormat.sizeLimit ? try? OpenFile.at(file.path).read(0..<file.size) : nil)
    else { return [] }
    return Formats.storedBodies(
      for: body, contentType: sentHeaders["Content-Type"], urlExtension: address.key.url.fileExtension, rules: rules)
  }

  /// Where today's bytes are not the locked ones, takes those of an earlier format, if they are.
  mutating func match(bodyHash: String?, sideHash: String?, writer: FixtureWriter) throws {
    if bodyHash != hash, let body = formerBodies(rules: writer.rules).first(where: { ContentHash.of($0) == bodyHash }) {
      try replaceBody(with: body, writer: writer)
    }
    guard try sideHash != sideFile(rules: writer.rules).map(ContentHash.of) else { return }
    var former = StagedReply(
      status: reply.status, headers: sentHeaders, body: reply.body, detail: .essential(plus: namedHeaders))
    former.lockedSideFile = try former.formerSideFiles(for: address.key, named: name, rules: writer.rules).first {
      sideHash == ($0.isEmpty ? nil : ContentHash.of($0))
    }
    if former.lockedSideFile != nil { reply = former }
  }

  mutating func replaceBody(with body: Data, writer: FixtureWriter) throws {
    reply.body.discard()
    reply.body = try writer.stage(body)
    hash = ContentHash.of(body)
    start = body.prefix(Self.startSize)
  }

  /// The contents of the `.headers` file.
  func sideFile(rules: KeyRules) throws -> Data? { try reply.sideFile(for: address.key, named: name, rules: rules) }

  private var name: FixtureName { FixtureName(key: address.key, contentType: reply.headers["Content-Type"]) }
}

extension HTTPHeaders.Field {
  /// A length, or a type with no parameter, which leave no room for a secret.
  fileprivate var isPlainFact: Bool {
    name.equalsIgnoringCase("Content-Length")
      || (name.equalsIgnoringCase("Content-Type") && !value.holds("="))
  }
}

extension HTTPHeaders {
  /// Less those that lead to a server's record of one transfer, which would make every reply a new one.
  var withLinks: [Field] {
    fields.filter { field in
      !HeaderLinks.find(in: field).isEmpty
        && !["debug", "trace", "profil"].contains(where: field.name.lowercased().contains)
    }
  }
}
