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
  package let name: String
  package var value: String
  var kind: Kind = .token
  /// Whether its value is looked for in other places.
  var isSearched: Bool = true

  package var isInBody: Bool { place == .body }

  /// Where in a request it stands, as a side file says it: `header authorization`.
  var slot: String { place.rawValue + " " + NameText.canonical(name.lowercased()) }
}

extension SentSecret {
  /// Nil for a nonce.
  init?(_ value: String, named name: String, in place: Place, secrets: Secrets) {
    guard !SecretNames.isNonce(name) else { return nil }
    self.init(place: place, name: name, value: value)
    isSearched = place != .cookie || Self.isWorthSearching(value, named: name, secrets: secrets)
    let verdict = secrets.verdict(name)
    let isGuessable = value.utf8.count < 16 && !SecretValue.isBlanked(value)
    if verdict == .password || (verdict == .listed && isGuessable) { kind = .password(user: nil) }
  }

  /// For one that stands where a name has `{secret}`.
  /// - Parameter parameter: Nil in the path.
  init(inURL value: String, parameter: String? = nil) {
    self.init(place: parameter == nil ? .path : .query, name: parameter ?? "secret", value: value)
  }

  /// The variables that are named like secrets, by their names. A path or a URL is none.
  package static func all(in environment: Environment, orLookingLikeOne: Bool = false) -> [SentSecret] {
    environment.all.sorted { $0.key < $1.key }.compactMap { name, text in
      let value = text.trimmed
      let isSecret =
        SecretNames.isSecret(variable: name) || (orLookingLikeOne && SecretValue.isKey(NameText.decoded(value)))
      let isPlace =
        value.holds("://") || (["/", "./", "~/"].contains(where: value.hasPrefix) && !SecretValue.isKey(value))
      guard value.utf8.count >= SecretValue.searchedLength, isSecret, !isPlace else {
        return nil
      }
      return SentSecret(place: .header, name: name, value: value)
    }
  }

  /// A cookie may well hold a time zone or a user's name, which must stay as it is elsewhere.
  package static func isWorthSearching(_ value: String, named name: String, secrets: Secrets) -> Bool {
    secrets.isSecret(field: name) || ["sess", "sid", "auth"].contains { name.lowercased().contains($0) }
      || (SecretValue.looksRandom(value) && !value.contains("@"))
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
          let isSession = secrets.isSecret(field: name) || sessionWords.contains { name.lowercased().contains($0) }
          guard let value, !secrets.isKept(name), isSession || isHandedOut(name, value) else { return nil }
          return SentSecret(SecretValue.unescaped(value), named: name, in: .cookie, secrets: secrets)
        }
      default: return SentSecret(field.value, named: field.name, in: .header, secrets: secrets).map { [$0] } ?? []
      }
    }
  }

  /// The ways in which it may come back in a reply.
  package var spellings: [String] {
    var plain = [value]
    if case .password(_?) = kind, let (user, password) = Self.basicLogin(value) {
      // Some APIs take their key as the user.
      plain += (password.map { [$0] } ?? []) + (SecretValue.looksRandom(user) && !user.contains("@") ? [user] : [])
    }
    if value.holds("%") { plain.append(NameText.decoded(value)) }
    if UUID(uuidString: value) != nil { plain += [value.lowercased(), value.uppercased()] }
    return plain + plain.flatMap(Escapings.of)
  }

  private static func authorization(_ header: String, secrets: Secrets) -> SentSecret? {
    let (scheme, credential) = header.cut(at: " ")
    let isBare = credential == nil && !["bearer", "basic", "token"].contains(scheme.lowercased())
    var secret = SentSecret(
      isBare ? header : credential?.trimmed ?? "", named: "Authorization", in: .header, secrets: secrets)
    if scheme.equalsIgnoringCase("Basic") {
      let login = basicLogin(credential?.trimmed ?? "")
      secret?.kind = .password(user: login?.user ?? "")
    } else if !isBare && signingSchemes.contains(where: scheme.lowercased().hasPrefix)
      && credential?.dropLast(2).contains(where: "=:".contains) == true
    {
      secret?.kind = .signature
    } else if let quoted = credential?.pieces(separatedBy: "\""), quoted.count > 2 {
      // `Token token="…"`
      secret?.value = quoted[1]
    }
    return secret
  }

  private static func basicLogin(_ text: String) -> (user: String, password: String?)? {
    Data(base64Encoded: text).map { String(decoding: $0, as: UTF8.self).cut(at: ":") }.map { ($0.head, $0.tail) }
  }
}

/// The ways in which common encoders of URLs, JSON and XML write a value.
private enum Escapings {
  private static let unreserved: CharacterSet = .alphanumerics.union(["-", "_", ".", "~"])
  private static let entities: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;"]

  static func of(_ value: String) -> [String] {
    guard !value.utf8.allSatisfy({ $0.isLetterOrDigit || "-_.~".utf8.contains($0) }) else { return [] }
    let inURL = value.addingPercentEncoding(withAllowedCharacters: unreserved) ?? value
    let inLowerCase = inURL.pieces(separatedBy: "%").enumerated().map { index, piece in
      index == 0 ? piece : "%" + piece.prefix(2).lowercased() + piece.dropFirst(2)
    }
    let inXML = value.unicodeScalars.map { entities[$0] ?? String($0) }.joined()
    let inJSON = json(value) { _ in false }
    let inASCII = json(value) { $0 > 127 }
    return [
      inURL, inLowerCase.joined(), inURL.replacingAll("%20", with: "+"), inURL.replacingAll("%2F", with: "/"),
      inXML, inXML.replacingAll("\"", with: "&quot;"),
      inJSON, inASCII, json(inJSON) { _ in false },
      value.replacingAll("/", with: "\\/"), inJSON.replacingAll("/", with: "\\/"),
      inASCII.replacingAll("/", with: "\\/"),
      // As Go, Gson and .NET write it.
      json(value) { "<>&".utf16.contains($0) }, json(value) { "<>&='".utf16.contains($0) },
      json(value, format: "\\u%04X") { $0 > 127 || "<>&'\"+`".utf16.contains($0) },
    ]
  }

  private static func json(_ value: String, format: String = "\\u%04x", isNumbered: (UInt16) -> Bool) -> String {
    value.unicodeScalars.map { scalar in
      let numbered = scalar.utf16.filter(isNumbered).map { String(format: format, $0) }.joined()
      return numbered.isEmpty ? (scalar == "\"" || scalar == "\\" ? "\\" : "") + String(scalar) : numbered
    }.joined()
  }
}
