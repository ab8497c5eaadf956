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
  /// The body as format 1 would have stored it, if that differs.
  var format1Body: Data?
  let ledger: SecretLedger
  let blankedNames: [String]
  /// Whether it is text that was too large to search for secrets.
  var isUnsearched: Bool = false

  /// Whether a secret was blanked in the body or in a header.
  let hadSecrets: Bool
  /// The names that `--headers` gave. Format 1 stored no header for its links alone.
  private let namedHeaders: [String]

  /// - Parameter file: The body, if it is not `text`.
  init(
    _ head: HTTPReply, text: Data, from address: KeyedURL, keeping namedHeaders: [String], ledger: SecretLedger,
    writer: FixtureWriter, file: NewFile? = nil, fileHash: String? = nil
  ) throws {
    let ext: String? = address.key.url.fileExtension
    let detail: SideFile.Detail = .essential(plus: namedHeaders + head.headers.withLinks.map(\.name))
    let kept = HTTPHeaders(head.headers.fields.filter { detail.mayKeep($0.name) })
    let isBare: Bool = text.isEmpty && kept.fields.allSatisfy(\.isPlainFact)
    let clean: (headers: HTTPHeaders, body: Data) =
      isBare
      ? (kept, text) : ledger.redact(kept, body: text, urlExtension: ext, fixture: nil, secrets: writer.rules.secrets)
    let former: Data =
      (text.isEmpty ? nil : writer.rules.format1)?.secrets.redact(
        body: text, contentType: head.headers["Content-Type"], urlExtension: ext)
      ?? text
    self.address = address
    self.ledger = ledger
    self.namedHeaders = namedHeaders
    reply = StagedReply(
      status: head.status, headers: clean.headers,
      body: try file ?? writer.stage(clean.body, for: address.likelyPath(for: head.headers)), detail: detail)
    hash = fileHash ?? ContentHash.of(clean.body)
    sentHeaders = head.headers
    original = clean.body == text && former == text ? nil : text
    hadSecrets = original != nil || clean.headers != kept
    format1Body = former == clean.body ? nil : former
    blankedNames = ledger.takeBlankedNames()
  }

  /// Stages the body that format 1 stored, if that is the one with the locked hash.
  mutating func matchFormat1(bodyHash: String?, writer: FixtureWriter) throws {
    guard let body = format1Body, bodyHash != hash, bodyHash == ContentHash.of(body) else { return }
    try replaceBody(with: body, writer: writer)
  }

  mutating func replaceBody(with body: Data, writer: FixtureWriter) throws {
    reply.body.discard()
    reply.body = try writer.stage(body)
    hash = ContentHash.of(body)
    start = body.prefix(Self.startSize)
    format1Body = nil
  }

  /// The reply with the side file that format 1 wrote.
  var format1Reply: StagedReply {
    var former = StagedReply(
      status: reply.status, headers: sentHeaders, body: reply.body, detail: .essential(plus: namedHeaders))
    former.isFormat1 = true
    return former
  }

  /// The contents of the `.headers` file, or of the one that format 1 wrote.
  func sideFile(rules: KeyRules, isFormat1: Bool = false) throws -> Data? {
    let name = FixtureName(key: address.key, contentType: reply.headers["Content-Type"])
    return try (isFormat1 ? format1Reply : reply).sideFile(for: address.key, named: name, rules: rules)
  }

  /// Whether the first release would store something else, or misread the lock's line.
  func needsFormat2(rules: KeyRules) throws -> Bool {
    if format1Body != nil || address.key.format1URL != nil || address.payload != nil { return true }
    if Wildcard.occurs(in: address.id) { return true }
    return try (!namedHeaders.isEmpty || !reply.headers.withLinks.isEmpty)
      && sideFile(rules: rules) != sideFile(rules: rules, isFormat1: true)
  }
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
