import Foundation
import LocalResourcesCore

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

  /// - Parameter file: The body, if it is not `text`.
  init(
    _ head: HTTPReply, text: Data, from address: KeyedURL, detail: SideFile.Detail, ledger: SecretLedger,
    writer: FixtureWriter, file: NewFile? = nil
  ) throws {
    let ext: String? = address.key.url.fileExtension
    let kept = HTTPHeaders(head.headers.fields.filter { detail.mayKeep($0.name) })
    let clean: (headers: HTTPHeaders, body: Data) = ledger.redact(
      kept, body: text, urlExtension: ext, fixture: nil, secrets: writer.rules.secrets)
    let former: Data =
      writer.rules.format1?.secrets.redact(body: text, contentType: head.headers["Content-Type"], urlExtension: ext)
      ?? text
    self.address = address
    self.ledger = ledger
    reply = StagedReply(
      status: head.status, headers: clean.headers, body: try file ?? writer.stage(clean.body), detail: detail)
    hash = ContentHash.of(clean.body)
    sentHeaders = head.headers
    original = clean.body == text && former == text ? nil : text
    format1Body = former == clean.body ? nil : former
    blankedNames = ledger.takeBlankedNames()
  }

  /// Stages the body that format 1 stored, if that is the one with the locked hash.
  mutating func matchFormat1(bodyHash: String?, writer: FixtureWriter) throws {
    guard let body = format1Body, bodyHash != hash, bodyHash == ContentHash.of(body), let bodyHash else { return }
    reply.body.discard()
    reply.body = try writer.stage(body)
    hash = bodyHash
    format1Body = nil
  }

  /// The reply with the side file that format 1 wrote.
  var format1Reply: StagedReply {
    var former: StagedReply = reply
    former.headers = sentHeaders
    former.isFormat1 = true
    return former
  }
}
