import Foundation

/// Knows which names hold secrets, by the defaults and by a folder's `redact` and `keep`.
package final class Secrets: Sendable {
  package static let placeholder: String = "REDACTED"

  private static let memoLimit: Int = 4096

  let filter: NameFilter
  /// Whether a value decides where its name leaves doubt. Writers do so, and keys, which may never change, do not.
  let weighsValues: Bool
  private let extra: [String]
  private let kept: [String]
  private let defaults: @Sendable (String) -> NameVerdict
  private let memo: Synchronized<[String: NameVerdict]> = .init([:])

  init(
    redact: [String], keep: [String], weighsValues: Bool = false, defaults: @escaping @Sendable (String) -> NameVerdict
  ) {
    self.weighsValues = weighsValues
    self.defaults = defaults
    extra = redact.map { $0.lowercased() }
    kept = keep.map { $0.lowercased() }
    filter = NameFilter(patterns: extra + kept)
  }

  /// For a field of a request's JSON, form or multipart body. Its value plays no part, so that a dummy matches.
  /// - Parameter inGrant: Whether the body asks an OAuth server for a token.
  package func isSecret(field name: String, inGrant: Bool = false) -> Bool {
    let verdict = verdict(name)
    return verdict.holdsSecretAnywhere || (inGrant && verdict == .code)
  }

  package func isSecret(parameter name: String, value: String?, inSignedURL: Bool) -> Bool {
    if weighsValues, let value = value.map(NameText.decoded), !SecretValue.isBlanked(value) {
      if isOftenHarmless(name) { return SecretValue.isLongAndRandom(value) }
      if holdsKey(name, value: value) { return true }
    }
    return switch verdict(name) {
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
    let verdict = verdict(name)
    // In a body such a name is often a record's, as in `game_session_id`.
    if verdict == .open { return SecretNames.lettersAndDigits(of: name).hasSuffix("sessionid") }
    return verdict.holdsSecretAnywhere || verdict == .signature
  }

  /// For a name that is a secret's only if its value is long and random.
  func isOftenHarmless(_ name: String) -> Bool {
    guard weighsValues else { return false }
    return switch verdict(name) {
    case .token: !SecretNames.isNonce(name)
    case .parameter, .password:
      ["appid", "cardnumber"].contains(where: SecretNames.lettersAndDigits(of: name).hasSuffix)
    default: false
    }
  }

  /// For an ordinary word, under which a secret may stand all the same.
  func mayHoldKey(_ name: String) -> Bool {
    SecretNames.mayHoldKey(name) || (weighsValues && SecretNames.suggestsKey(name))
  }

  package func holdsKey(_ name: String, value: String) -> Bool {
    weighsValues && mayHoldKey(name) && !isKept(name) && SecretValue.isKey(value)
  }

  /// For a field of a reply.
  func mayBeCredential(_ value: String, named name: String, verdict: NameVerdict, isInList: Bool) -> Bool {
    if weighsValues && verdict == .key { return SecretValue.isKey(value) }
    // Samples and documentation repeat the name, or a word of it.
    var repeatsName: Bool { name.lowercased().hasSuffix(value.lowercased()) }
    if weighsValues && verdict != .listed && repeatsName { return false }
    return SecretValue.mayBeCredential(value, named: name, verdict: verdict, isInList: isInList)
      && (!isOftenHarmless(name) || SecretValue.isLongAndRandom(value))
  }

  /// Whether nothing at all is a secret.
  var keepsAll: Bool { kept.contains("*") }

  package func isSignature(_ name: String) -> Bool { verdict(name) == .signature }

  package func isKept(_ name: String) -> Bool {
    !kept.isEmpty && kept.contains(where: name.lowercased().matches(glob:))
  }

  func verdict(_ name: String) -> NameVerdict {
    memo.withLock { memo in
      if let known = memo[name] { return known }
      if memo.count >= Self.memoLimit { memo.removeAll() }
      let verdict = judge(NameText.decoded(name))
      memo[name] = verdict
      return verdict
    }
  }

  private func judge(_ name: String) -> NameVerdict {
    if isKept(name) { return .kept }
    if extra.contains(where: name.lowercased().matches(glob:)) { return .listed }
    return defaults(name)
  }
}

// Blanking with no memory of what was sent, for messages and for `verify`. Writers use a `SecretLedger`.
extension Secrets {
  /// Where a secret was found, for a person to look.
  package struct Sighting {
    package let name: String
    package let line: Int
  }

  /// The URL without its user and password, and with its secrets blanked.
  package func redact(_ url: URL) -> String { redact(requested: url.absoluteString) }

  /// In a request a secret's name is enough, whatever its value looks like.
  package func redact(requested link: String) -> String { SecretSearch(secrets: self, isRequest: true).redact(link) }

  package func redact(link: String) -> String { SecretSearch(secrets: self).redact(link) }

  package func redact(_ field: HTTPHeaders.Field) -> HTTPHeaders.Field {
    redact(field, value: { _, value in SecretValue.isBlanked(value) ? value : Self.placeholder }, text: redact(link:))
  }

  /// For a key: a stand-in becomes what any other value would.
  func redactWholly(_ field: HTTPHeaders.Field) -> HTTPHeaders.Field {
    redact(field, value: { _, _ in Self.placeholder }, text: redact(link:))
  }

  /// - Parameters:
  ///   - value: Gives what a secret becomes, from its name and its value.
  ///   - text: Redacts any other header.
  func redact(_ field: HTTPHeaders.Field, value: (String, String) -> String, text: (String) -> String)
    -> HTTPHeaders.Field
  {
    if isSecret(header: field.name) || holdsKey(field.name, value: field.value) { return blank(field, with: value) }
    return isKept(field.name) ? field : field.with(value: text(field.value))
  }

  /// A secret header, with its scheme and its cookies' names and attributes left in place.
  func blank(_ field: HTTPHeaders.Field, with blank: (_ name: String, _ value: String) -> String) -> HTTPHeaders.Field {
    // An empty value deletes the cookie, and must go on doing so.
    func redact(cookie: String) -> String {
      let (name, value) = cookie.cut(at: "=")
      guard let value else { return cookie.trimmed.isEmpty ? cookie : Self.placeholder }
      return value.isEmpty || isKept(name.trimmed) ? cookie : name + "=" + blank(name.trimmed, value)
    }
    var parts = field.value.pieces(separatedBy: ";")
    switch field.name.lowercased() {
    case "cookie": parts = parts.map(redact(cookie:))
    case "set-cookie": parts[0] = redact(cookie: parts[0])
    case "authorization", "proxy-authorization":
      let (scheme, credential) = field.value.cut(at: " ")
      parts = [credential.map { scheme + " " + blank(field.name, $0) } ?? blank(field.name, field.value)]
    default: parts = [blank(field.name, field.value)]
    }
    return field.with(value: parts.joined(separator: ";"))
  }

  /// Whether a body is text to search for secrets.
  package static func isText(contentType: String?, urlExtension: String?, start: Data) -> Bool {
    if isDocument(contentType: contentType, urlExtension: urlExtension, start: start) { return true }
    let hasNoControls = start.prefix(512).allSatisfy { $0 >= .space || $0.isSpace }
    let ext = MediaType.fileExtension(for: contentType)
    return hasNoControls && ["bin", "js", "svg", "yaml"].contains(ext)
      && MediaType.kind(ofExtension: urlExtension) != .video
  }

  /// Whether a body is data or markup by its type. A script is not: what looks like a parameter in one is code.
  static func isDocument(contentType: String?, urlExtension: String?, start: Data) -> Bool {
    guard !start.prefix(512).contains(0) else { return false }
    guard let type = contentType.map(MediaType.essence) else { return true }
    let stated = MediaType.fileExtension(for: type)
    let guessed = MediaType.documentExtension(contentType: contentType, urlExtension: urlExtension, start: start)
    return ["json", "xml", "m3u8", "mpd", "ndjson", "jsonl", "rss", "atom", "xhtml"].contains(stated)
      || ["json", "webmanifest", "m3u8", "html", "htm", "xhtml", "css"].contains(guessed)
      || type == HTTPRequest.formType || (type.hasPrefix("text/") && stated != "js")
  }

  /// Nil for a body that is not searched.
  func search(for body: Data, contentType: String?, urlExtension: String?) -> SecretSearch? {
    guard Self.isText(contentType: contentType, urlExtension: urlExtension, start: body) else { return nil }
    let ext = MediaType.documentExtension(contentType: contentType, urlExtension: urlExtension, start: body)
    return SecretSearch(secrets: self, readsNames: MediaType.kind(ofExtension: ext) != .script)
  }

  package func redact(body: Data, contentType: String?, urlExtension: String? = nil) -> Data {
    search(for: body, contentType: contentType, urlExtension: urlExtension)?.redact(body) ?? body
  }

  /// The first secret that is still in a body.
  package func firstSecret(in body: Data, contentType: String?, urlExtension: String?) -> Sighting? {
    guard let search = search(for: body, contentType: contentType, urlExtension: urlExtension) else { return nil }
    var first: (name: String, place: Int)?
    _ = ScannedText.edit(body, find: search.findings) { finding, value, place in
      let claims = SecretValue.claims(ofJWT: value) != nil ? JWT.claims(in: Data(value.utf8)) : nil
      let isOpen = !SecretValue.isBlanked(value) || claims.map { search.redact($0) != $0 } == true
      if first == nil && isOpen { first = (finding.name, place) }
      return nil
    }
    return first.map { Sighting(name: $0.name, line: body.prefix($0.place).count { $0 == .lineFeed } + 1) }
  }

  /// A parameter's value in a request can be a link or JSON with secrets of its own. Nil if it has none; else it is in
  /// canonical text.
  func redact(nestedIn value: String) -> String? {
    SecretSearch(secrets: self, isRequest: true).redact(escaped: value)?.clean
  }

  /// Replaces each secret that its looks give away.
  package func replacingShapes(in text: String, with replacement: (String) -> String) -> String {
    SecretSearch(secrets: self, isRequest: true, readsNames: false).redact(text) { replacement($1) }
  }

  /// Replaces each secret in a request's body.
  package func replacingSecrets(inBody text: String, with replacement: (_ name: String, _ value: String) -> String)
    -> String
  {
    SecretSearch(secrets: self, isRequest: true).redact(text) { replacement($0.name, $1) }
  }

  /// A quick test of a path segment, which most fail.
  static func mayHaveShape(_ segment: String) -> Bool {
    let length = segment.utf8.count
    return length >= SecretShapes.shortest || (length >= placeholder.utf8.count && segment.holds(placeholder))
  }

  /// A path or a parameter's value with a wildcard for each secret that its looks give away or that has been blanked, and those secrets.
  package func withWildcards(_ text: String) -> (text: String, secrets: [String]) {
    var found: [String] = []
    let result = replacingShapes(in: text) { value in
      found.append(value)
      return "{secret}"
    }
    guard text.hasPrefix("/") || text == Self.placeholder, result.holds(Self.placeholder),
      SecretValue.standIn(in: result) == nil
    else { return (result, found) }
    return (result.replacingAll(Self.placeholder, with: "{secret}"), found + [""])
  }
}
