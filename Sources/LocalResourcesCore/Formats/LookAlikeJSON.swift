import Foundation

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
