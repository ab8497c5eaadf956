import Foundation

/// The first release's keys and side files. `GoldenTests` holds them, with the code that they share with today's.
struct Format1: FormerRules {
  private static let words: Set<String> = [
    "pwd", "passwd", "passcode", "passphrase", "jwt", "authorization", "proxyauthorization", "sessionid", "otp",
    "codeverifier", "clientassertion",
  ]
  private static let endings: [String] = [
    "password", "passwordconfirmation", "secret", "apikey", "privatekey", "secretkey", "accesskey", "accesskeyid",
    "subscriptionkey", "accesstoken", "authtoken", "refreshtoken", "sessiontoken", "apitoken",
  ]
  private static let pagingWords: [String] = [
    "page", "paging", "pagination", "next", "prev", "continu", "cursor", "skip", "sync", "delta", "scroll", "start",
    "resum", "since", "until",
  ]

  private let rules: KeyRules
  var secrets: Secrets { rules.secrets }

  init(_ given: MatchingRules) { rules = KeyRules(given, former: [], secretNames: { Self.verdict(on: $0) }) }

  func significant(_ query: [QueryItem]) -> [QueryItem] {
    let isSigned = query.contains { secrets.isSignature($0.name) }
    return query.filter { item in
      !secrets.isSecret(parameter: item.name, value: item.value, inSignedURL: isSigned)
        && !rules.ignoresParameter(item.name)
    }.map(redact)
  }

  func selectors(for request: HTTPRequest, isRewritten: Bool) -> [BodySelector] {
    guard let typed = BodyIdentity.asForm(request, rules: rules) else {
      return isRewritten ? [selector(for: request)] : []
    }
    // Whether a POST with no type counted as a form depended on the door.
    var untyped = typed
    untyped.headers["Content-Type"] = nil
    return [typed, untyped].map(selector)
  }

  func sideFile(status: Int, kept: HTTPHeaders) -> Data {
    // It spoiled the values that were not UTF-8.
    let lines = kept.fields.map { "\($0.name): \(String(decoding: redact($0).valueBytes, as: UTF8.self))\n" }
    return Data(((status == 200 ? "" : "HTTP/1.1 \(status)\n") + lines.joined()).utf8)
  }

  private static func verdict(on name: String) -> NameVerdict {
    let word = SecretNames.lettersAndDigits(of: name)
    if words.contains(word) || endings.contains(where: word.hasSuffix) { return .credential }
    if word.hasSuffix("token") { return pagingWords.contains { word.contains($0) } ? .open : .credential }
    if ["x-amz-", "x-goog-"].contains(where: name.lowercased().hasPrefix) { return .signingParameter }
    return switch word {
    case "signature", "sig", "oauthsignature", "hmac": .signature
    case "auth", "credential", "credentials": .parameter
    case "keypairid", "googleaccessid", "oauthnonce", "oauthtimestamp", "hdnts": .signingParameter
    case "expires", "policy", "se", "st", "skt", "ske": .signingDetail
    case "key": .key
    default: .open
    }
  }

  private func redact(_ item: QueryItem) -> QueryItem {
    QueryItem(name: item.name, value: item.value.map { redact(nestedIn: $0) ?? $0 })
  }

  private func selector(for request: HTTPRequest) -> BodySelector {
    let head = BodyIdentity.head(of: request, rules: rules, redact: redact)
    guard !request.body.isEmpty else { return head.isEmpty ? .empty : .digest(Digest.of(head + "\n")) }
    let text = text(of: request.body, contentType: request.headers["Content-Type"])
    return .digest(Digest.of(Data((head + "\n").utf8) + (text ?? Data(CanonicalBody.opaque(request.body).utf8))))
  }

  /// Nil for bytes with no known structure.
  private func text(of body: Data, contentType: String?) -> Data? {
    if let parts = FormPart.all(in: body, contentType: contentType) {
      return FormPart.text(of: parts, rules: rules) {
        secrets.isSecret(field: $0.name) ? Data(Secrets.placeholder.utf8) : json($0.content)
      }
    }
    guard body.count <= CanonicalBody.parsingLimit else { return nil }
    if let json = json(body) { return json }
    if contentType.map(MediaType.essence) == "application/graphql" {
      return GraphQLDocument(String(decoding: body, as: UTF8.self), secrets: secrets).map { Data($0.text.utf8) }
    }
    let items = CanonicalBody.items(ofForm: body, contentType: contentType)?.compactMap { item -> QueryItem? in
      let name = NameText.decoded(item.name)
      if rules.ignoresField(name, path: name) { return nil }
      return secrets.isSecret(field: name) ? QueryItem(name: item.name, value: Secrets.placeholder) : redact(item)
    }
    return items.map { Data(QueryItem.text(of: QueryItem.sorted($0)).utf8) }
  }

  private func json(_ body: Data) -> Data? {
    guard body.count <= CanonicalBody.parsingLimit else { return nil }
    return LookAlikeJSON.read(body, rules: rules, redactLinks: redact(link:))?.text
  }
}
