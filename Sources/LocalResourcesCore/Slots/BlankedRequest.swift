import Foundation

/// A request's fields as they may be written down or shown.
struct BlankedRequest {
  let text: RequestText
  /// One for each field, with `REDACTED` for each secret.
  let values: [String]
  /// Whether a request's key tells it from others no more and no less than these values do.
  let agreesWithKey: Bool
  var fields: [RequestText.Field] { text.fields }

  /// Nil if the body is too large to describe.
  init?(_ key: RequestKey, ledger: SecretLedger) {
    guard let sent = key.sent, key.body.textLength <= RequestText.sizeLimit, let text = sent.text(isIndented: true)
    else { return nil }
    let finder = sent.rules.finder
    let url = key.url.mappingValues { $0.replacingAll(Wildcard.secret, with: Secrets.placeholder) }
    let keyed = Dictionary(RequestText(sent.request, url: url, rules: sent.rules).fields.map { ($0.place, $0.value) }) {
      $1
    }
    let known = Set(ledger.knownValues(in: text.fields.map(\.value).joined(separator: "\n")))
    var agreesWithKey = true
    values = text.fields.map { field in
      let inKey = keyed[field.place] ?? Secrets.placeholder
      let isHarmless =
        inKey != field.value && finder.isOftenHarmless(field.name) && !field.place.hasPrefix("header ")
        && !SecretValue.isBlanked(field.value) && !known.contains(field.value)
      let open = isHarmless ? finder.redact(link: field.value) : inKey
      let value = known.isEmpty ? open : ledger.withoutKnownValues(open)
      // A key leaves out `?key=` only for some values, and so not for a dummy.
      let dependsOnValue = keyed[field.place] == nil && sent.rules.secrets.verdict(field.name) == .key
      if value != inKey || dependsOnValue { agreesWithKey = false }
      return value
    }
    self.text = text
    self.agreesWithKey = agreesWithKey
  }

  /// The text of its `.request` file.
  func written(with madeUp: MadeUpValues) -> String {
    let edits = zip(fields, values).compactMap { field, value -> ByteEdit? in
      let slots = madeUp.slots(in: value, at: field.place)
      guard value != field.value || !slots.isEmpty else { return nil }
      guard field.kind != .bare || !slots.isEmpty else { return ByteEdit(field.range, JSONScanner.quoted(value)) }
      let spell: (String) -> String = { part in
        switch field.kind {
        case .escaped, .flag: part.asURLComponent
        case .string: String(JSONScanner.quoted(part).unicodeScalars.dropFirst().dropLast())
        case .plain, .bare, .container: part
        }
      }
      return ByteEdit(field.range, SlotText.writing(slots, in: Array(value.utf8), spell: spell))
    }
    return Formats.requestLine + "\n" + SlotText.writing(edits, in: text.bytes)
  }
}

extension RequestKey {
  /// The key that a recording stores it under, with the text of its `.request` file. Where the usual key would not do, its
  /// name has a wildcard for each slot, and the digest of that text.
  package func described(with madeUp: MadeUpValues, ledger: SecretLedger) -> RequestKey {
    guard let sent, let request = BlankedRequest(self, ledger: ledger), case let text = request.written(with: madeUp),
      let description = try? RequestDescription(text, name: "", rules: sent.rules),
      let (signature, fields) = sent.text?.split(at: description.mask), signature == description.signature,
      let fit = description.fit(fields, of: sent, bindings: sent.bindings.state.current)
    else { return self }
    var key = self
    key.requestFile = text
    guard description.selector == nil || !request.agreesWithKey else { return key }
    let lasting = RequestDescription.lastingText(text)
    key.identify(
      as: BodyIdentity(.digest(Digest.of(lasting)), label: body.label, summary: lasting),
      secrets: fit.secrets(of: self, rules: sent.rules))
    key.url.folders = description.patterns.filter(\.field.isInPath).map(\.inName)
    key.url.leaf = key.url.folders.removeLast()
    key.url.query = zip(description.url.query, description.patterns.filter(\.field.isInQuery)).compactMap {
      $1.text == Secrets.placeholder ? nil : QueryItem(name: $0.name, value: $0.value == nil ? nil : $1.inName)
    }
    // A digest of the URL would hide the file from the requests that fit it.
    let path = FixturePath.preferred(
      for: key.url, name: FixtureName(key: key, variant: 100, position: 100, contentType: nil))
    if path.holds(FixturePath.long + "/") { key.url.query = [] }
    return key
  }
}

extension ValuePattern {
  /// In canonical text, with a wildcard for each slot.
  fileprivate var inName: String {
    let parts = texts.map { NameText.canonical($0.replacingAll("%", with: "%25").replacingAll("+", with: plus)) }
    return zip(slots, parts.dropFirst()).reduce(parts[0]) { name, pair in
      let word = if case .secret = pair.0.kind { "secret" } else { String(pair.0.text.dropFirst(2).prefix(3)) }
      return name + "{\(word)}" + pair.1
    }
  }

  private var plus: String { field.isInPath ? "+" : "%2B" }
}

extension SecretLedger {
  /// The credentials in a request. Its values decide where its names leave doubt, and an id that it made up is none.
  package static func credentials(in key: RequestKey, rules: KeyRules, ledger: SecretLedger? = nil) -> [SentSecret] {
    let finder = rules.finder
    func isMadeUp(_ value: String, _ name: String) -> Bool { key.sent?.isNew(value, named: name) == true }
    var found = RequestTraits(key, rules: rules, ledger: ledger).secrets.filter { secret in
      guard secret.place == .query || secret.place == .body, finder.isOftenHarmless(secret.name) else { return true }
      return SecretValue.isLongAndRandom(secret.value) && !isMadeUp(secret.value, secret.name)
    }
    // A browser can give a WebSocket no other header for its token.
    let offered = key.headers.values("Sec-WebSocket-Protocol").flatMap { $0.pieces(separatedBy: ",") }.map(\.trimmed)
    found += offered.filter(SecretValue.isKey).compactMap {
      SentSecret($0, named: "Sec-WebSocket-Protocol", in: .header, secrets: finder)
    }
    let named = Set(found.map(\.value))
    let text = key.body.textLength <= RequestText.sizeLimit ? key.sent?.text?.bytes : nil
    let headers = key.headers.fields.map { "\($0.name): \($0.value)\n" }.joined()
    for (place, bytes) in [
      (SentSecret.Place.body, text ?? Array("\(key)\n\(key.body.summary)".utf8)), (.header, Array(headers.utf8)),
    ] {
      _ = SecretSearch(secrets: finder).redact(Data(bytes)) { finding, spelled in
        let value = SecretValue.unescaped(spelled)
        let isNews = finding.kind == .text && !named.contains(value) && SecretValue.isLongAndRandom(value)
        guard isNews, place == .header || !isMadeUp(value, finding.name) else { return spelled }
        found += SentSecret(value, named: finding.name, in: place, secrets: finder).map { [$0] } ?? []
        return spelled
      }
    }
    return found
  }
}
