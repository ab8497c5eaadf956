import Foundation

/// A credential in a request.
package struct SentSecret: Sendable, Hashable {
  enum Place: String, CaseIterable {
    case header, cookie, query, body, path
  }

  enum Kind: Hashable {
    case token
    /// It may be short enough to guess from its mark. In Basic authentication the user comes with it.
    case password(user: String?)
    /// It is new for every request, and tells nobody apart.
    case signature
  }

  private static let signingSchemes: [String] = [
    "digest", "oauth", "aws", "hawk", "hmac", "signature", "sharedkey", "ntlm", "negotiate",
  ]
  private static let sessionWords: [String] = ["sess", "sid", "auth", "login", "user", "account", "remember"]

  let place: Place
  let name: String
  package var value: String
  var kind: Kind = .token

  /// Where in a request it stands, as a side file says it: `header authorization`.
  var slot: String { place.rawValue + " " + NameText.canonical(name.lowercased()) }

  /// Nil for a nonce.
  init?(_ value: String, named name: String, in place: Place, secrets: Secrets) {
    guard !SecretNames.isNonce(name) else { return nil }
    self.place = place
    self.name = name
    self.value = value
    let verdict: NameVerdict = secrets.verdict(name)
    if verdict == .password || (verdict == .listed && value.utf8.count < 16 && !SecretValue.isBlanked(value)) {
      kind = .password(user: nil)
    }
  }

  init(inPath value: String) {
    place = .path
    name = "secret"
    self.value = value
  }

  /// - Parameter isHandedOut: Whether a recorded reply set the cookie. Other cookies count only if their names suggest a
  ///   session, since a browser sends many that change all the time.
  static func all(in headers: HTTPHeaders, secrets: Secrets, isHandedOut: (String, String) -> Bool) -> [SentSecret] {
    headers.fields.flatMap { field -> [SentSecret] in
      guard secrets.isSecret(header: field.name), !secrets.isSignature(field.name) else { return [] }
      switch field.name.lowercased() {
      case "proxy-authorization": return []
      case "authorization": return authorization(field.value, secrets: secrets).map { [$0] } ?? []
      case "cookie":
        return field.value.pieces(separatedBy: ";").map { $0.trimmed.cut(at: "=") }.compactMap { name, value in
          let isSession: Bool =
            secrets.isSecret(field: name) || sessionWords.contains { name.lowercased().contains($0) }
          guard let value, !secrets.isKept(name), isSession || isHandedOut(name, value) else { return nil }
          return SentSecret(SecretValue.unescaped(value), named: name, in: .cookie, secrets: secrets)
        }
      default: return SentSecret(field.value, named: field.name, in: .header, secrets: secrets).map { [$0] } ?? []
      }
    }
  }

  /// The ways in which it may come back in a reply.
  package var spellings: [String] {
    var plain: [String] = [value]
    if case .password(_?) = kind, let password = Self.basicLogin(value)?.password { plain.append(password) }
    let unreserved: CharacterSet = .alphanumerics.union(["-", "_", ".", "~"])
    return plain
      + plain.flatMap {
        [
          $0.replacingOccurrences(of: "/", with: "\\/"),
          $0.addingPercentEncoding(withAllowedCharacters: unreserved) ?? $0,
        ]
      }
  }

  private static func authorization(_ header: String, secrets: Secrets) -> SentSecret? {
    let (scheme, credential): (String, String?) = header.cut(at: " ")
    let isBare: Bool = credential == nil && !["bearer", "basic", "token"].contains(scheme.lowercased())
    var secret = SentSecret(
      isBare ? header : credential?.trimmed ?? "", named: "Authorization", in: .header, secrets: secrets)
    if scheme.equalsIgnoringCase("Basic") {
      let login: (user: String, password: String?)? = basicLogin(credential?.trimmed ?? "")
      secret?.kind = .password(user: login?.user ?? "")
    } else if credential?.contains("=\"") == true
      || (!isBare && signingSchemes.contains(where: scheme.lowercased().hasPrefix)
        && credential?.dropLast(2).contains { "=:".contains($0) } == true)
    {
      secret?.kind = .signature
    }
    return secret
  }

  private static func basicLogin(_ text: String) -> (user: String, password: String?)? {
    Data(base64Encoded: text).map { String(decoding: $0, as: UTF8.self).cut(at: ":") }.map { ($0.head, $0.tail) }
  }
}
