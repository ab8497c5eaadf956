import Foundation

/// Knows which names hold secrets. Changing the defaults changes keys, so released folders depend on them.
package final class Secrets: Sendable {
  package static let placeholder: String = "REDACTED"

  /// How many links deep a secret is looked for, in a link that is another's parameter.
  static let nestingLimit: Int = 3

  private enum Verdict {
    case open
    /// Secret wherever it appears.
    case credential
    /// Secret in a URL or a header, but an ordinary word in a body.
    case parameter
    case signature
    /// Changes with every signature beside it.
    case signingDetail
    /// `key`, which is a secret only at Google.
    case key
  }

  private static let credentials: Set<String> = [
    "pwd", "passwd", "passcode", "passphrase", "jwt", "authorization", "proxyauthorization", "sessionid", "otp",
    "codeverifier", "clientassertion",
  ]
  private static let credentialEndings: [String] = [
    "password", "passwordconfirmation", "secret", "apikey", "privatekey", "secretkey", "accesskey", "accesskeyid",
    "subscriptionkey", "accesstoken", "authtoken", "refreshtoken", "sessiontoken", "apitoken",
  ]
  private static let paginationWords: [String] = [
    "page", "paging", "pagination", "next", "prev", "continu", "cursor", "skip", "sync", "delta", "scroll", "start",
    "resum", "since", "until",
  ]
  private static let parameters: Set<String> = [
    "auth", "credential", "credentials", "keypairid", "googleaccessid", "oauthnonce", "oauthtimestamp", "hdnts",
  ]
  private static let signatures: Set<String> = ["signature", "sig", "oauthsignature", "hmac"]
  private static let signingDetails: Set<String> = ["expires", "policy", "se", "st", "skt", "ske"]
  private static let memoLimit: Int = 4096

  private let extra: [String]
  private let kept: [String]
  private let memo: Synchronized<[String: Verdict]> = .init([:])

  init(redact: [String], keep: [String]) {
    extra = redact.map { $0.lowercased() }
    kept = keep.map { $0.lowercased() }
  }

  /// For a field of a JSON, form or multipart body.
  func isSecret(field name: String) -> Bool { verdict(name) == .credential }

  package func isSecret(parameter name: String, value: String?, inSignedURL: Bool) -> Bool {
    switch verdict(name) {
    case .open: false
    case .credential, .parameter, .signature: true
    case .signingDetail: inSignedURL
    case .key: value?.hasPrefix("AIza") == true || value == Self.placeholder
    }
  }

  package func isSecret(header name: String) -> Bool {
    if name.equalsIgnoringCase("Cookie") || name.equalsIgnoringCase("Set-Cookie") { return !isKept(name) }
    return verdict(name) == .credential || verdict(name) == .signature
  }

  package func isSignature(_ name: String) -> Bool { verdict(name) == .signature }

  func isKept(_ name: String) -> Bool { kept.contains { name.lowercased().matches(glob: $0) } }

  private func verdict(_ name: String) -> Verdict {
    memo.withLock { memo in
      if let known = memo[name] { return known }
      if memo.count >= Self.memoLimit { memo.removeAll() }
      let verdict: Verdict = judge(NameText.decoded(name).lowercased())
      memo[name] = verdict
      return verdict
    }
  }

  private func judge(_ name: String) -> Verdict {
    if isKept(name) { return .open }
    if extra.contains(where: name.matches(glob:)) { return .credential }
    let word = String(decoding: name.utf8.filter(\.isLetterOrDigit), as: UTF8.self)
    if Self.credentials.contains(word) || Self.credentialEndings.contains(where: word.hasSuffix) { return .credential }
    if word.hasSuffix("token") { return Self.paginationWords.contains { word.contains($0) } ? .open : .credential }
    if Self.signatures.contains(word) { return .signature }
    if Self.parameters.contains(word) || name.hasPrefix("x-amz-") || name.hasPrefix("x-goog-") { return .parameter }
    if Self.signingDetails.contains(word) { return .signingDetail }
    return word == "key" ? .key : .open
  }
}
