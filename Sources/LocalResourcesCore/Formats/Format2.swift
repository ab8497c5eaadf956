import Foundation

/// What the second release blanked in the replies that it prefetched. Its keys are today's.
struct Format2: FormerReplies {
  /// It stored a larger text as it came.
  private static let sizeLimit: Int = 32 << 20

  let secrets: Secrets

  func body(of reply: PrefetchedReply) -> Data { reply.body.count > Self.sizeLimit ? reply.body : redact(reply).body }

  func sideFile(of reply: PrefetchedReply, status: Int, kept: HTTPHeaders, spell: (HTTPHeaders, Secrets) -> Data)
    -> Data
  {
    spell(redact(reply).headers, secrets)
  }

  /// What was found in a header was blanked in the body too, and the other way round.
  private func redact(_ reply: PrefetchedReply) -> (headers: HTTPHeaders, body: Data) {
    SecretLedger(knowing: reply.sent).redact(
      reply.headers, body: reply.body.count > Self.sizeLimit ? Data() : reply.body, urlExtension: reply.urlExtension,
      fixture: nil, secrets: secrets)
  }
}
