import Foundation
import LocalResourcesCore

/// Makes lines fit to be written down: each credential gives way to a variable, whose value is kept in memory.
/// The host is part of the variable's name, so that one server's credential is never sent to another.
struct Concealer {
  /// How many places in one body are tried for a secret whose place the search has not found.
  private static let trialLimit: Int = 64

  /// Any other first word of `Authorization` may be part of the credential.
  private static let schemes: Set<String> = [
    "bearer", "basic", "token", "digest", "oauth", "negotiate", "ntlm", "dpop", "jwt", "apikey", "api-key", "key",
    "bot",
    "client-id", "hawk", "aws4-hmac-sha256",
  ]
  /// A header whose name ends in one of these words signs a person in, though a field of that name need not.
  private static let sessionWords: [String] = [
    "session", "sessionid", "session-id", "sid", "auth", "authentication", "authorization", "credential", "credentials",
  ]

  let rules: KeyRules
  /// The credentials that have stood in headers so far, by host.
  private var inHeaders: [String: Set<String>] = [:]
  /// The values given so far in this run, by variable. Another value gets another name.
  private var given: [String: String] = [:]
  /// These three are of the line at hand.
  private var host: String = ""
  private var placeMark: String = ""
  private var found: [String: String] = [:]

  /// The longest first.
  private let variables: [SentSecret]

  init(rules: KeyRules, environment: Environment = Environment([:])) {
    self.rules = rules
    variables = SentSecret.all(in: environment).sorted { $0.value.utf8.count > $1.value.utf8.count }
  }

  func knowsValue(in text: String) -> Bool { replacingVariablesValues(in: text) != text }

  /// A secret that the shell has put in is written as the variable that it came from.
  private func replacingVariablesValues(in text: String) -> String {
    variables.reduce(text) { text, variable in
      [variable.value, variable.value.asURLComponent].reduce(text) { $0.replacingAll($1, with: "${\(variable.name)}") }
    }
  }

  /// Learns a line's credentials ahead of its turn, since an earlier line may repeat one under a harmless name.
  mutating func foresee(_ headers: [HTTPHeaders.Field], host: String) {
    var trial = Concealer(rules: rules)
    trial.host = host
    for field in headers { _ = try? trial.conceal(field) }
    inHeaders[host, default: []].formUnion(trial.inHeaders[host] ?? [])
  }

  mutating func conceal(_ line: HostLine) throws -> HostLine {
    var line = line
    begin(host: line.origin.host, place: line.name)
    line.options.headers = try line.options.headers.map { try conceal($0) }
    line.options.headers = line.options.headers.map { concealRepeats(in: $0) }
    line.secrets = found
    return line
  }

  mutating func conceal(_ listed: ListedURL) throws -> ListEntry {
    var entry = listed.entry
    let template = URLTemplate(entry.url.trimmed)
    begin(host: listed.address.key.url.origin.host, place: rules.secrets.redact(link: template.location))
    entry.url = conceal(template)
    entry.options.headers = try entry.options.headers.map { try conceal($0) }
    if let payload = listed.address.payload { entry.options.body = try conceal(payload, of: listed.address) }
    try GraphQLCredentials.refuse(in: entry, contentType: listed.address.payload?.contentType, secrets: rules.secrets)
    entry.options.headers = entry.options.headers.map { concealRepeats(in: $0) }
    entry.url = replacingVariablesValues(in: replacingFoundValues(in: entry.url))
    entry.secrets.merge(found) { _, new in new }
    return entry
  }

  private mutating func begin(host: String, place: String) {
    self.host = host
    placeMark = "_" + ContentHash.of(Data(place.utf8)).prefix(8).uppercased()
    found = [:]
  }

  private mutating func hide(_ value: String, as label: String, suffix: String = "") -> String {
    let spelled: [UInt8] = (label + "_" + host + suffix).uppercased().utf8.map { $0.isLetterOrDigit ? $0 : .underscore }
    var name = (spelled.first?.isDigit == true ? "_" : "") + String(decoding: spelled, as: UTF8.self)
    guard value != Secrets.placeholder else { return "${\(name)}" }
    if given[name] != nil && given[name] != value { name += placeMark }
    while given[name] != nil && given[name] != value { name += "_" }
    found[name] = value
    given[name] = value
    return "${\(name)}"
  }

  private func replacingFoundValues(in text: String) -> String {
    found.filter { $0.value.utf8.count >= 12 && !Variables.occur(in: $0.value) }.sorted { $0.key < $1.key }.reduce(text)
    { text, secret in
      text.replacingAll(secret.value, with: "${\(secret.key)}")
    }
  }

  private mutating func conceal(_ original: URLTemplate) -> String {
    let secrets = rules.secrets
    var template = original
    if let user = template.user, !Variables.occur(in: user.cut(at: ":").tail ?? user) {
      template.user = hide(user, as: "login")
    }
    template.location = secrets.replacingShapes(in: template.location) { hide($0, as: "secret") }
    if let items = template.query?.pieces(separatedBy: "&").map({ $0.cut(at: "=") }) {
      let isSigned = items.contains { secrets.isSignature($0.head) }
      template.query = items.map { name, value in
        guard let value else { return name }
        guard !value.isEmpty, !Variables.occur(in: value) else { return name + "=" + value }
        if secrets.isSecret(parameter: name, value: value, inSignedURL: isSigned) {
          // A signature is good for one URL only.
          return name + "=" + hide(value, as: name, suffix: isSigned ? placeMark : "")
        }
        let hasShape =
          !secrets.isKept(name) && secrets.withWildcards(value).text == Wildcard.secret
          || rules.finder.holdsKey(name, value: NameText.decoded(value))
        return name + "=" + (hasShape ? hide(value, as: name) : value)
      }
      .joined(separator: "&")
    }
    return template.text.unicodeScalars.map { ShellText.isBlank($0) ? String($0).asURLComponent : String($0) }.joined()
  }

  static func namesSession(_ header: String) -> Bool {
    let name = "-" + header.lowercased().replacingAll("_", with: "-")
    return sessionWords.contains { name.hasSuffix("-" + $0) }
  }

  private mutating func conceal(_ field: HTTPHeaders.Field) throws -> HTTPHeaders.Field {
    let blank = field.with(value: try Variables.blanked(field.value))
    let name = field.name.lowercased()
    let isSession =
      Self.namesSession(name) && !rules.secrets.isKept(field.name)
      && !["", "true", "false", Secrets.placeholder].contains(field.value) && name != "authorization"
    let (first, rest) = field.value.cut(at: " ")
    let isAuthorization = name == "authorization" && rest != nil
    let startsWithLogin =
      isAuthorization && first.dropLast().contains(":") && !Variables.occur(in: first)
      && !rules.secrets.isKept(field.name)
    let isSafe = Variables.occur(in: field.value) && name != "cookie"
    guard startsWithLogin || (!isSafe && (isSession || holdsSecret(blank))) else { return field }
    if isAuthorization, let rest, Self.schemes.contains(first.lowercased()) {
      inHeaders[host, default: []].insert(rest)
      return field.with(value: first + " " + hide(rest, as: field.name))
    }
    inHeaders[host, default: []].formUnion([field.value] + (isAuthorization ? [rest ?? ""] : []))
    for cookie in name == "cookie" ? field.value.pieces(separatedBy: ";") : [] {
      guard case (let key, let value?) = cookie.trimmed.cut(at: "="), !rules.secrets.isKept(key),
        SentSecret.isWorthSearching(value, named: key, secrets: rules.secrets)
      else { continue }
      inHeaders[host, default: []].insert(value)
    }
    return field.with(value: hide(field.value, as: field.name))
  }

  /// A long random value in a header that someone has taken the trouble to give is one, whatever its name.
  private func holdsSecret(_ field: HTTPHeaders.Field) -> Bool {
    let isValidator = field.name.lowercased().hasPrefix("if-") || field.name.lowercased().hasPrefix("content-")
    let isKey = !isValidator && !rules.secrets.isKept(field.name) && SecretValue.isKey(field.value)
    return isKey || rules.secrets.redact(field) != field || knowsValue(in: field.value)
  }

  /// A credential may stand once more in a header whose name says nothing. A short one counts only as a whole word.
  private mutating func concealRepeats(in field: HTTPHeaders.Field) -> HTTPHeaders.Field {
    guard !rules.secrets.isKept(field.name) else { return field }
    var text = field.value
    let words = text.pieces(separatedBy: " ")
    let repeats = inHeaders[host, default: []].union(found.values).filter { value in
      value.utf8.count >= 12 ? text.holds(value) : value.utf8.count >= 6 && words.contains(value)
    }
    for value in repeats.sorted(by: { ($1.utf8.count, $0) < ($0.utf8.count, $1) }) {
      guard !Variables.occur(in: value), (try? Variables.blanked(text))?.contains(value) == true else { continue }
      let known: String? = found.filter { $0.value == value }.keys.min()
      text = text.replacingAll(value, with: known.map { "${\($0)}" } ?? hide(value, as: field.name))
    }
    return field.with(value: text)
  }

  /// The body must keep its key, or the app's request would miss the file.
  private mutating func conceal(_ payload: Payload, of address: KeyedURL) throws -> RequestBody? {
    func key(with body: RequestBody) throws -> RequestKey {
      var changed = payload
      changed.body = body
      return try changed.key(at: address.url, rules: rules)
    }
    func openSecrets(in key: RequestKey) -> [SentSecret] {
      key.body.secrets.filter { !$0.value.isEmpty && $0.value != "0" && !$0.value.contains(Secrets.placeholder) }
    }
    guard var body = payload.body else { return nil }
    if case .text(var text) = body {
      let syntax = body.syntax(type: payload.contentType)
      text = rules.secrets.replacingSecrets(inBody: text) { name, value in
        // The search ends an unquoted value at a variable's brace.
        value.isEmpty || value == "$" || Variables.occur(in: value)
          ? value : hide(syntax.unescape(value), as: name)
      }
      text = replacingFoundValues(in: text)
      var trials = Self.trialLimit
      for secret in openSecrets(in: try key(with: .text(text))) {
        var start = 0
        while trials > 0, let range = text.range(of: syntax.escape(secret.value), fromByte: start) {
          trials -= 1
          start = text.utf8.distance(from: text.startIndex, to: range.upperBound)
          let trial = text.replacingCharacters(in: range, with: "${TRIAL}")
          guard (try? key(with: .text(trial)))?.bodyDigest == address.key.bodyDigest else { continue }
          text.replaceSubrange(range, with: hide(secret.value, as: secret.name))
          break
        }
      }
      body = .text(text)
    }
    let result = try key(with: body)
    let hasOpenKey = SecretLedger.credentials(in: result, rules: rules).contains {
      $0.isInBody && rules.finder.holdsKey($0.name, value: $0.value)
    }
    guard openSecrets(in: result).isEmpty, !hasOpenKey, result.bodyDigest == address.key.bodyDigest else {
      throw UsageError(
        "The body holds a credential where no variable can stand for it. In \(FixturePath.configuration), list its field under "
          + "\"redact\", or under \"keep\" if it is none. Or record the request with FIXTURES_MODE=record.")
    }
    return body
  }
}

extension String {
  fileprivate func range(of text: String, fromByte offset: Int) -> Range<Index>? {
    range(of: text, options: .literal, range: utf8.index(startIndex, offsetBy: offset)..<endIndex)
  }
}
