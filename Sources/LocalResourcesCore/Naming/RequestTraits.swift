import Foundation

/// What can tell apart the requests that share a key: some of their headers, and their credentials.
package struct RequestTraits: Sendable {
  /// A credential as a side file knows it.
  package struct Credential: Sendable, Hashable {
    /// Where it stands: `header authorization`.
    let slot: String
    /// Nil for an empty value or a signature, which tell nobody apart.
    let mark: String?
    /// For Basic authentication.
    let userMark: String?
    let isPassword: Bool
  }

  package let secrets: [SentSecret]
  let credentials: [Credential]
  private let headers: HTTPHeaders
  private let rules: KeyRules
  private let ledger: SecretLedger?

  /// - Parameter ledger: While recording, it knows which values the app will hold as stand-ins on replay.
  package init(_ key: RequestKey, rules: KeyRules, ledger: SecretLedger? = nil) {
    func standIn(_ name: String, _ value: String) -> String? {
      SecretValue.standIn(in: ledger?.standIn(for: SecretValue.unescaped(value), named: name) ?? value)
    }
    let host: String = key.url.origin.host
    let inHeaders: [SentSecret] = SentSecret.all(in: key.headers, secrets: rules.secrets) { standIn($0, $1) != nil }
    self.rules = rules
    self.ledger = ledger
    headers = key.headers
    secrets = inHeaders + key.urlSecrets + key.body.secrets
    credentials = Dictionary(grouping: secrets, by: \.slot).sorted { $0.key < $1.key }.map { slot, group in
      let marks: [String] = group.filter { $0.kind != .signature && !$0.value.isEmpty }.map { secret in
        standIn(secret.name, secret.value) ?? Digest.mark(of: "\(host) \(slot) \(secret.value)")
      }
      let mark: String? = marks.count > 1 ? Digest.mark(of: marks.joined()) : marks.first
      guard case .password(let user) = group[0].kind, mark.flatMap(SecretValue.standIn(in:)) == nil else {
        return Credential(slot: slot, mark: mark, userMark: nil, isPassword: false)
      }
      return Credential(
        slot: slot, mark: mark, userMark: user.map { Digest.mark(of: "\(host) user \($0)") }, isPassword: true)
    }
  }

  /// What a recording cannot recognise, since it keeps no mark of a password that works.
  package var passwords: [Credential] { credentials.filter(\.isPassword) }

  /// In the one spelling that conditions are compared in. Nil for a header that is absent, or asks for anything.
  func value(ofHeader name: String) -> String? {
    let values: [String] = headers.values(name).map { rules.secrets.redactWholly(HTTPHeaders.Field(name, $0)).value }
    let text: String = values.joined(separator: ",")
    return Self.spelling(of: ledger?.withoutKnownValues(text) ?? text)
  }

  static func spelling(of value: String) -> String? {
    let text: String = value.pieces(separatedBy: ",").map(\.trimmed).joined(separator: ", ")
    return text.isEmpty || text == "*/*" ? nil : text
  }

  func isSecret(header name: String) -> Bool { rules.secrets.isSecret(header: name) }
}
