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
  let original: Data?
  private let sent: SentCredentials
  /// The names that `--headers` gave. An older lock has no header for its links alone.
  private let namedHeaders: [String]
  var ledger: SecretLedger { sent.ledger }
  let blankedNames: [String]
  /// Whether it is text that was too large to search for links.
  var isLargeText: Bool = false

  /// Whether a secret was blanked in the body or in a header.
  private let wasBlanked: Bool

  /// - Parameter file: The body, if it is not `text`.
  init(
    _ head: HTTPReply, text: Data, from address: KeyedURL, sent: SentCredentials, keeping namedHeaders: [String],
    writer: FixtureWriter,
    file: NewFile? = nil, fileHash: String? = nil
  ) throws {
    let ext = address.key.url.fileExtension
    let detail: SideFile.Detail = .essential(plus: namedHeaders + head.headers.withLinks.map(\.name))
    let kept = HTTPHeaders(head.headers.fields.filter { detail.mayKeep($0.name) })
    // Media can hold a credential only if one was sent for them.
    let isMedia = MediaType.isMedia(extension: MediaType.fileExtension(for: head.headers["Content-Type"]))
    let body = try file.map { isMedia && sent.isEmpty ? Data() : try OpenFile.at($0.path).mapped() } ?? text
    let isBare = body.isEmpty && kept.fields.allSatisfy(\.isPlainFact)
    let clean: (headers: HTTPHeaders, body: Data) =
      isBare
      ? (kept, body)
      : sent.ledger.redact(kept, body: body, urlExtension: ext, fixture: nil, secrets: writer.rules.finder)
    self.address = address
    self.sent = sent
    self.namedHeaders = namedHeaders
    original = clean.body == body ? nil : body
    if original != nil { file?.discard() }
    let staged = original == nil ? file : nil
    reply = StagedReply(
      status: head.status, headers: clean.headers,
      body: try staged ?? writer.stage(clean.body, for: address.likelyPath(for: head.headers)), detail: detail)
    reply.requestFile = sent.requestFile
    reply.conditions = address.conditions
    hash = (original == nil ? fileHash : nil) ?? ContentHash.of(clean.body)
    sentHeaders = head.headers
    wasBlanked = original != nil || clean.headers != kept
    blankedNames = sent.ledger.takeBlankedNames()
  }

  /// Whether the stored reply may lack something that its links need, by today's rules or by an older lock's.
  func hadSecrets(rules: KeyRules) -> Bool {
    let isText = Secrets.isText(
      contentType: sentHeaders["Content-Type"], urlExtension: address.key.url.fileExtension, start: start)
    return wasBlanked || (isText && formerBodies(rules: rules).contains { ContentHash.of($0) != hash })
  }

  /// As the server sent it, if it is not too large to have been changed.
  var sentBody: Data? {
    original
      ?? (reply.body.size <= LinkFormat.sizeLimit ? try? OpenFile.at(reply.body.path).read(0..<reply.body.size) : nil)
  }

  private func asSent(detail: SideFile.Detail) -> PrefetchedReply {
    PrefetchedReply(
      headers: HTTPHeaders(sentHeaders.fields.filter { detail.mayKeep($0.name) }), body: sentBody ?? Data(),
      urlExtension: address.key.url.fileExtension, sent: sent.named)
  }

  private func formerBodies(rules: KeyRules) -> [Data] {
    let isWhole = original != nil || reply.body.size <= LinkFormat.sizeLimit
    return isWhole ? Formats.storedBodies(for: asSent(detail: reply.detail), rules: rules) : []
  }

  /// Where today's bytes are not the locked ones, takes those of an earlier format, if they are.
  mutating func match(bodyHash: String?, sideHash: String?, writer: FixtureWriter) throws {
    if bodyHash != hash, let body = formerBodies(rules: writer.rules).first(where: { ContentHash.of($0) == bodyHash }) {
      try replaceBody(with: body, writer: writer)
    }
    guard try sideHash != sideFile(rules: writer.rules).map(ContentHash.of) else { return }
    for names in [namedHeaders + sentHeaders.withLinks.map(\.name), namedHeaders] {
      var former = StagedReply(
        status: reply.status, headers: sentHeaders, body: reply.body, detail: .essential(plus: names))
      let sideFiles = try former.formerSideFiles(
        of: asSent(detail: former.detail), for: address.key, named: name, rules: writer.rules)
      former.lockedSideFile = sideFiles.first { sideHash == ($0.isEmpty ? nil : ContentHash.of($0)) }
      if former.lockedSideFile != nil {
        reply = former
        return
      }
    }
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
