import Foundation

/// Knows which names hold secrets, by the defaults and by a folder's `redact` and `keep`.
package final class Secrets: Sendable {
  package static let placeholder: String = "REDACTED"

  /// How many links deep a secret is looked for, in a link that is another's parameter.
  static let nestingLimit: Int = 3
  private static let memoLimit: Int = 4096

  /// Whether it knows only what format 1 knew, to find that format's files and to match its locks.
  let isFormat1: Bool
  let filter: NameFilter
  private let extra: [String]
  private let kept: [String]
  private let memo: Synchronized<[String: NameVerdict]> = .init([:])

  init(redact: [String], keep: [String], isFormat1: Bool) {
    self.isFormat1 = isFormat1
    extra = redact.map { $0.lowercased() }
    kept = keep.map { $0.lowercased() }
    filter = NameFilter(patterns: extra + kept)
  }

  /// For a field of a request's JSON, form or multipart body. Its value plays no part, so that a dummy matches.
  /// - Parameter inGrant: Whether the body asks an OAuth server for a token.
  package func isSecret(field name: String, inGrant: Bool = false) -> Bool {
    let verdict: NameVerdict = verdict(name)
    return verdict.holdsSecretAnywhere || (inGrant && verdict == .code)
  }

  package func isSecret(parameter name: String, value: String?, inSignedURL: Bool) -> Bool {
    switch verdict(name) {
    case .open, .kept: false
    case .listed, .password, .credential, .parameter, .signature, .signingParameter: true
    case .token: !(name.equalsIgnoringCase("token") && SecretValue.isTicker(value ?? ""))
    case .signingDetail: inSignedURL
    case .key: value?.hasPrefix("AIza") == true || value?.hasPrefix(Self.placeholder) == true
    case .code: SecretValue.isOAuthCode(value ?? "")
    }
  }

  package func isSecret(header name: String) -> Bool {
    if name.equalsIgnoringCase("Cookie") || name.equalsIgnoringCase("Set-Cookie") { return !isKept(name) }
    let verdict: NameVerdict = verdict(name)
    // In a body such a name is often a record's, as in `game_session_id`.
    if verdict == .open && !isFormat1 { return SecretNames.lettersAndDigits(of: name).hasSuffix("sessionid") }
    return verdict.holdsSecretAnywhere || verdict == .signature
  }

  package func isSignature(_ name: String) -> Bool { verdict(name) == .signature }

  package func isKept(_ name: String) -> Bool {
    !kept.isEmpty && kept.contains(where: name.lowercased().matches(glob:))
  }

  func verdict(_ name: String) -> NameVerdict {
    memo.withLock { memo in
      if let known = memo[name] { return known }
      if memo.count >= Self.memoLimit { memo.removeAll() }
      let verdict: NameVerdict = judge(NameText.decoded(name))
      memo[name] = verdict
      return verdict
    }
  }

  private func judge(_ name: String) -> NameVerdict {
    if isKept(name) { return .kept }
    if extra.contains(where: name.lowercased().matches(glob:)) { return .listed }
    return isFormat1 ? SecretNames.format1Verdict(on: name) : SecretNames.verdict(on: name)
  }
}
