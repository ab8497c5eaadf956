import Foundation

/// What the second release blanked in the replies that it prefetched. Its keys are today's.
enum Format2 {
  /// It stored a larger text as it came.
  private static let sizeLimit: Int = 32 << 20

  /// What was found in a header was blanked in the body too, and the other way round.
  static func redact(_ reply: PrefetchedReply, secrets: Secrets) -> (headers: HTTPHeaders, body: Data) {
    let isLarge = reply.body.count > sizeLimit
    let clean = SecretLedger(knowing: reply.sent).redact(
      reply.headers, body: isLarge ? Data() : reply.body, urlExtension: reply.urlExtension, fixture: nil,
      secrets: secrets)
    return (clean.headers, isLarge ? reply.body : clean.body)
  }
}

/// Formats 1 and 2 took a body for JSON though a string or number in it was malformed, or it held a NUL. The names of
/// their files hold the digests of that reading, so it must never change. It finds files, and names no new one.
///
/// Today's text for such a body has a mark that this reading never gives, so no other body reaches its fixture.
/// Where this reading gives real JSON, as it does `[1]` for `[01]`, a name cannot tell which of the two it was for.
enum LookAlikeJSON {
  static func read(_ body: Data, rules: KeyRules, redactLinks: ((String) -> String)? = nil) -> CanonicalJSON? {
    guard CanonicalJSON.mayStart(body) else { return nil }
    let spaced = body.range(of: Data([0])) == nil ? body : Data(body.map { $0 == 0 ? .space : $0 })
    return CanonicalJSON(spaced, rules: rules, forgives: true, redactLinks: redactLinks)
  }

  /// Format 2's rules, which for any other body are today's.
  static func rules(_ given: MatchingRules) -> KeyRules {
    KeyRules(given, former: [], readJSON: { read($0, rules: $1) })
  }
}

/// The encodings other than UTF-8 that a side file of a released folder may be in. These rules are frozen.
enum SideFileEncoding {
  /// Windows-1252 is also how a side file keeps headers that did not come in UTF-8.
  static func decode(_ data: Data, name: String) throws -> (text: String, isWindows1252: Bool) {
    if data.starts(with: [0xFF, 0xFE]) || data.starts(with: [0xFE, 0xFF]) {
      return (
        try TextFile.decode(String(data: data, encoding: .utf16).map { Data($0.utf8) } ?? data, name: name), false
      )
    }
    let isWindows1252 = String(data: data, encoding: .utf8) == nil && !data.contains(0)
    return (isWindows1252 ? Windows1252.decode(data) : try TextFile.decode(data, name: name), isWindows1252)
  }
}
