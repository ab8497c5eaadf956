import Foundation

/// When a variant answers: the `Fixture-When` lines of its first side file.
package struct Conditions: Sendable, Hashable {
  static let headerName: String = "Fixture-When"
  private static let negotiated: [String] = ["accept", "accept-language"]
  /// These say how a reply travels or which client asks, whatever `Vary` claims.
  private static let neverDeciding: Set<String> = [
    "*", "accept-encoding", "user-agent", "host", "connection", "te", "range", "content-length", "content-encoding",
    "referer", "transfer-encoding", "cache-control", "pragma", "date",
  ]

  /// By name in lower case. An empty value stands for no such header.
  private(set) var headers: [String: String] = [:]
  /// Nil where nothing is said of credentials.
  private(set) var hasCredential: Bool?
  /// By slot. The mark is empty where any value will do.
  private(set) var marks: [String: String] = [:]
  /// How often another credential was refused before this one took its place.
  package var earlierRefusals: Int = 0

  init() {}

  /// - Parameter headers: By name in lower case, with an empty value for no such header.
  package init(headers: [String: String]) { self.headers = headers }

  /// The values of those headers that may choose a reply, as conditions hold them.
  package static func selecting(in headers: HTTPHeaders) -> [String: String] {
    let pairs = headers.joined.map { ($0.key.lowercased(), RequestTraits.spelling(of: $0.value) ?? "") }
    return Dictionary(pairs.filter { mayDecide(header: $0) && !$0.hasPrefix("sec-") && !$1.isEmpty }) { $1 }
  }

  /// What a recording notes of a request.
  /// - Parameter varying: The headers that the server has said matter, beyond those that always do.
  package init(_ request: RequestTraits, status: Int, varying: [String]) {
    for name in Self.negotiated { headers[name] = request.value(ofHeader: name) }
    for name in varying
    where !Self.negotiated.contains(name) && Self.mayDecide(header: name) && !request.isSecret(header: name) {
      headers[name] = request.value(ofHeader: name) ?? ""
    }
    headers["range"] = request.value(ofHeader: "range")
    hasCredential = !request.credentials.isEmpty
    for credential in request.credentials {
      // Four digits would help to guess a password that works.
      marks[credential.slot] =
        (credential.isPassword && !Self.isRefusal(status) ? credential.userMark : credential.mark) ?? ""
    }
  }

  /// Whether a recording wrote them, and not a person.
  package var isRecorded: Bool { hasCredential == false || !marks.isEmpty }

  package var headerNames: [String] { Array(headers.keys) }

  /// Whether a reply under these conditions refuses a credential that an app may renew and try again.
  package func refusesCredential(status: Int) -> Bool { (status == 401 || status == 403) && marksHeader }
  package var marksHeader: Bool { marks.contains { Self.isHeaderSlot($0.key) && !$0.value.isEmpty } }

  package static func mayDecide(header name: String) -> Bool { !neverDeciding.contains(name) }

  /// Whether another value asks for another resource, and not for the same one in another form or from another page.
  static func selectsResource(header name: String) -> Bool { !negotiated.contains(name) && name != "origin" }

  /// Where the value that they name stands among the request's: 0 if it is the whole header, and else from 1.
  func place(ofHeader name: String, in request: RequestTraits) -> Int? {
    let sent = request.value(ofHeader: name) ?? ""
    let wanted = headers[name] ?? ""
    // What was blanked cannot be compared.
    if sent == wanted || (!sent.isEmpty && wanted.contains(Secrets.placeholder)) { return 0 }
    return sent.pieces(separatedBy: ",").firstIndex { wanted.equalsIgnoringCase($0.cut(at: ";").head.trimmed) }.map {
      $0 + 1
    }
  }

  /// The credential that they ask for and the request does not carry, in words.
  func credential(lackedBy request: RequestTraits) -> String? {
    guard hasCredential == true else { return nil }
    // An empty value is a credential only where it may have been recorded as one.
    let sent = request.secrets.filter { !$0.value.isEmpty || marks[$0.slot] == "" }.map(\.slot)
    // Cookies come and go, and a body or a path is part of the key, so any credential stands in for those.
    let lacking: String? = marks.keys.filter { slot in
      sent.isEmpty || (!sent.contains(slot) && (slot.hasPrefix("header ") || slot.hasPrefix("query ")))
    }.min()
    return lacking.map { "a credential in its " + $0 } ?? (sent.isEmpty ? "a credential" : nil)
  }

  package static func isRefusal(_ status: Int) -> Bool {
    status == 400 || status == 401 || status == 403 || status == 422
  }

  /// The names in a reply's `Vary`, in lower case.
  package static func varying(in headers: HTTPHeaders) -> [String] {
    headers.values("Vary").flatMap { $0.lowercased().pieces(separatedBy: ",") }.map(\.trimmed)
      .filter { HTTPHeaders.isToken($0) && !$0.hasPrefix("if-") && !$0.hasPrefix("sec-") }
  }

  static func isHeaderSlot(_ slot: String) -> Bool { slot.hasPrefix("header ") || slot.hasPrefix("cookie ") }

  /// Whether a recording of `request` with this status would have noted just these conditions.
  package func fit(_ request: RequestTraits, status: Int) -> Bool {
    let own = Conditions(request, status: status, varying: headerNames)
    return own.headers == headers.filter { !$0.value.isEmpty || !Self.negotiated.contains($0.key) }
      && own.marks == marks
  }

  /// Whether only the values of tokens tell the two apart, and one of those is no stand-in, which replay is sure to have.
  func mayBeMistaken(for other: Conditions?) -> Bool {
    guard let other, headers == other.headers, Set(marks.keys) == Set(other.marks.keys) else { return false }
    return marks.contains { slot, mark in
      let pair = [mark, other.marks[slot] ?? ""]
      return pair[0] != pair[1] && !pair.contains("") && pair.contains { SecretValue.standIn(in: $0) == nil }
    }
  }

  /// Whether every request that fits `other` would be answered under these.
  func asksNoMore(than other: Conditions?) -> Bool {
    let needs = headers.filter { Self.selectsResource(header: $0.key) }
    return needs.allSatisfy { other?.headers[$0.key] == $0.value }
      && marks.allSatisfy { slot, mark in
        guard let others = other?.marks[slot] else { return false }
        return others == mark || [mark, others].contains { SecretValue.standIn(in: $0) == nil }
      }
  }

  package var lines: [String] {
    var lines = headers.sorted { $0.key < $1.key }.map { name, value in
      let spelled = name.pieces(separatedBy: "-").map(\.capitalized).joined(separator: "-")
      return value.isEmpty ? "no " + spelled : spelled + ": " + value
    }
    if let hasCredential, marks.isEmpty { lines.append(hasCredential ? "any credential" : "no credential") }
    lines += marks.sorted { $0.key < $1.key }.map { "secret " + $0.key + ($0.value.isEmpty ? "" : " = " + $0.value) }
    return earlierRefusals > 0 ? lines + ["after " + Wording.counted(earlierRefusals, "refusal")] : lines
  }

  mutating func read(_ line: String) throws {
    let words = line.split(whereSeparator: \.isWhitespace).map(String.init)
    let verb = words.first?.lowercased() ?? ""
    if let field = HTTPHeaders.Field(line: line) {
      headers[field.name.lowercased()] = RequestTraits.spelling(of: field.value) ?? ""
    } else if words.count == 2, verb == "no" || verb == "any", words[1].lowercased().hasPrefix("credential") {
      hasCredential = verb == "any"
    } else if words.count == 2, verb == "no", HTTPHeaders.isToken(words[1]) {
      headers[words[1].lowercased()] = ""
    } else if words.count == 3, verb == "after", let count = words[1].wholeNumber {
      earlierRefusals = count
    } else if verb == "secret", words.count == 3 || (words.count == 5 && words[3] == "="),
      let place = SentSecret.Place(rawValue: words[1].lowercased())
    {
      hasCredential = true
      marks[place.rawValue + " " + NameText.canonical(words[2].lowercased())] = words.count == 5 ? words[4] : ""
    } else {
      throw FixtureError(
        "\(Self.headerName) takes a header such as `Accept: text/csv`, or `no Accept`, `no credential` or `any credential`."
      )
    }
  }
}

/// What can tell apart the requests that share a key: some of their headers, and their credentials.
package struct RequestTraits: Sendable {
  /// A credential as a side file knows it.
  package struct Credential: Sendable, Hashable {
    /// Where it stands: `header authorization`.
    let slot: String
    /// Nil for an empty value or a signature, which tell nobody apart.
    let mark: String?
    /// What a recording has in its place if another credential had the same mark.
    var longMark: String?
    /// For Basic authentication.
    var userMark: String?
    var isPassword: Bool = false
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
    let host = key.url.origin.host
    let inHeaders = SentSecret.all(in: key.headers, secrets: rules.secrets) { standIn($0, $1) != nil }
    self.rules = rules
    self.ledger = ledger
    headers = key.headers
    secrets = inHeaders + key.urlSecrets + key.body.secrets
    credentials = Dictionary(grouping: secrets, by: \.slot).sorted { $0.key < $1.key }.map { slot, group in
      let marks = group.filter { $0.kind != .signature && !$0.value.isEmpty }.map { secret in
        standIn(secret.name, secret.value) ?? Digest.mark(of: "\(host) \(slot) \(secret.value)")
      }
      let mark = marks.count > 1 ? Digest.mark(of: marks.joined()) : marks.first
      guard case .password(let user) = group[0].kind, mark.flatMap(SecretValue.standIn(in:)) == nil else {
        guard let mark, SecretValue.standIn(in: mark) == nil else { return Credential(slot: slot, mark: mark) }
        let longMark = Digest.mark(of: "\(host) \(slot) \(group.map(\.value).joined(separator: " "))", digits: 8)
        return Credential(
          slot: slot, mark: ledger?.distinct(mark, in: host + slot, or: longMark) ?? mark, longMark: longMark)
      }
      return Credential(
        slot: slot, mark: mark, userMark: user.map { Digest.mark(of: "\(host) user \($0)") }, isPassword: true)
    }
  }

  /// A parameter that keys leave out for its name, though its value shows it to be data, as in `?appid=440`.
  var disguisedParameter: SentSecret? {
    secrets.first { secret in
      secret.place == .query && rules.finder.isOftenHarmless(secret.name) && !SecretValue.isBlanked(secret.value)
        && !SecretValue.isLongAndRandom(secret.value)
    }
  }

  package var hasPassword: Bool { credentials.contains(where: \.isPassword) }

  /// In the one spelling that conditions are compared in. Nil for a header that is absent, or asks for anything.
  func value(ofHeader name: String) -> String? {
    if name == "range" && headers["Range"].map(ByteRange.isInBytes) == true { return nil }
    let values = headers.values(name).map { rules.secrets.redactWholly(HTTPHeaders.Field(name, $0)).value }
    let text = values.joined(separator: ",")
    return Self.spelling(of: ledger?.withoutKnownValues(text) ?? text)
  }

  static func spelling(of value: String) -> String? {
    let text = value.pieces(separatedBy: ",").map(\.trimmed).joined(separator: ", ")
    return text.isEmpty || text == "*/*" ? nil : text
  }

  func isSecret(header name: String) -> Bool { rules.secrets.isSecret(header: name) }
}
