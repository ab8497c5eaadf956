import Foundation
import LocalResourcesCore

/// A list entry, made ready to fetch. Its key does not depend on any variable, so that `verify` needs no secrets.
final class ListedURL: Sendable {
  let entry: ListEntry
  let address: KeyedURL
  /// Its host's, and then its own.
  let options: EntryOptions
  private let hosts: HostOptions
  private let rules: KeyRules

  init(_ entry: ListEntry, hosts: HostOptions = .none, rules: KeyRules, conditions: Conditions? = nil) throws {
    self.entry = entry
    self.hosts = hosts
    self.rules = rules
    let text = entry.url.holds("@") ? URLTemplate(entry.url).withoutUser : entry.url
    let url = try URL(typed: Variables.blanked(text))
    options = try hosts.options(for: entry, at: url)
    try options.refuseIdleOptions(among: entry.options)
    address = try KeyedURL(url, payload: Payload(options), rules: rules).under(conditions)
    if Variables.occur(in: text) && address.id.uppercased().contains(Secrets.placeholder) {
      throw UsageError.misplacedVariable
    }
    for field in options.headers { _ = try Variables.blanked(field.value) }
  }

  /// The entry that `add` was given, with its secrets taken out.
  static func concealing(_ entry: ListEntry, hosts: HostOptions, with concealer: inout Concealer) throws -> ListedURL {
    let plain = try ListedURL(entry, hosts: hosts, rules: concealer.rules)
    let mayHoldSecret =
      strpbrk(entry.url, "?@#") != nil || !entry.options.headers.isEmpty || entry.url != plain.address.id
      || concealer.knowsValue(in: entry.url)
    return mayHoldSecret ? try ListedURL(concealer.conceal(plain), hosts: hosts, rules: concealer.rules) : plain
  }

  /// The lines, with each made a variant if its headers choose another reply than those of the first with its key.
  static func withVariants(_ lines: [ListedURL]) throws -> [ListedURL] {
    var firsts: [String: ListedURL] = [:]
    return try lines.map { line in
      guard let first = firsts[line.address.plainID] else {
        firsts[line.address.plainID] = line
        return try line.under(nil)
      }
      let (own, usual) = (line.selectingHeaders, first.selectingHeaders)
      let differing = usual.mapValues { _ in "" }.merging(own) { $1 }.filter { usual[$0] != $1 }
      return try line.under(differing.isEmpty ? nil : Conditions(headers: differing))
    }
  }

  func under(_ conditions: Conditions?) throws -> ListedURL {
    try conditions == address.conditions ? self : ListedURL(entry, hosts: hosts, rules: rules, conditions: conditions)
  }

  /// What it leads to is a variant too, wherever its headers go.
  func variant(of link: KeyedURL) -> KeyedURL {
    link.under(link.key.url.origin == address.key.url.origin ? address.conditions : nil)
  }

  /// Those that may choose the reply, and are no credentials.
  var selectingHeaders: [String: String] {
    let open = options.headers.filter { !isCredential($0) && !$0.name.equalsIgnoringCase("Content-Type") }
    return open.isEmpty ? [:] : Conditions.selecting(in: HTTPHeaders(open))
  }

  /// Tells the lock whether those have been edited. Nil if there are none.
  var headerMark: String? {
    let headers = selectingHeaders
    return headers.isEmpty ? nil : ContentHash.mark(of: Conditions(headers: headers).lines)
  }

  private func isCredential(_ field: HTTPHeaders.Field) -> Bool {
    Variables.occur(in: field.value) || Concealer.namesSession(field.name) || rules.finder.redact(field) != field
  }

  /// Whether the request for this URL, or for one that it leads to, holds anything that a stranger could not send.
  func sendsCredential(with hop: KeyedURL) -> Bool {
    if hop.holdsSecret || Variables.occur(in: entry.text) { return true }
    let (headers, login) = credentials(for: hop.key.url.origin)
    return login != nil || headers.contains(where: isCredential)
  }

  /// The values of its line's variables that are named like secrets, or look like them.
  func values(environment: Environment) -> [SentSecret] {
    var values: [String: String] = [:]
    let body = if case .text(let text) = options.body { text } else { "" }
    for text in [entry.url, body] + options.headers.map(\.value) where Variables.occur(in: text) {
      _ = try? Variables.expand(text) { name, _ in
        values[name] = try? value(of: name, environment)
        return ""
      }
    }
    return values.isEmpty ? [] : SentSecret.all(in: Environment(values), orLookingLikeOne: true)
  }

  func liveAddress(environment: Environment) throws -> KeyedURL {
    guard Variables.occur(in: entry.url) else { return address }
    let text = try Variables.expand(URLTemplate(entry.url).withoutUser) { name, _ in
      try value(of: name, environment).replacingAll("&", with: "%26").replacingAll("#", with: "%23")
    }
    let ledger = SecretLedger(knowing: values(environment: environment))
    let sent = try headers(for: address.key.url.origin, environment: environment)
    ledger.learn(RequestTraits(address.key.carrying(secretsOf: address.key, headers: sent), rules: rules).secrets)
    // Its line has no `?key=` in its key, whatever the value is like.
    let hasKey = address.key.urlSecrets.contains { $0.name.equalsIgnoringCase("key") }
    guard
      let live = try? KeyedURL(
        URL(typed: text), rules: rules, ledger: Wildcard.occurs(in: address.id) || hasKey ? ledger : nil),
      live.stands(for: address)
    else {
      throw UsageError.misplacedVariable
    }
    return address.withSecrets(of: live)
  }

  /// What to send for this URL or for one that it leads to, with the variables filled in.
  func request(for hop: KeyedURL, environment: Environment) throws -> HTTPRequest {
    let origin = hop.key.url.origin
    var request = HTTPRequest(
      method: hop.key.method, url: hop.url, headers: try headers(for: origin, environment: environment))
    guard let payload = hop.payload, let body = payload.body else {
      if address.payload?.body != nil { request.headers["Content-Type"] = nil }
      return request
    }
    guard origin == address.key.url.origin || hop.key.body.secrets.isEmpty else {
      throw FixtureError("it redirects to \(origin), and its body holds a credential. List the URL that it leads to.")
    }
    if request.headers["Content-Type"] == nil { request.headers["Content-Type"] = payload.contentType }
    // A `${` in a value that was taken from the body is literal.
    request.body = try body.filled(type: payload.contentType) { try entry.secrets[$0] ?? value(of: $0, environment) }
    let keyed = HTTPRequest(method: request.method, url: hop.url, headers: payload.headers, body: request.body)
    guard try RequestKey(keyed, rules: rules).bodyDigest == hop.key.bodyDigest else {
      throw UsageError.misplacedVariable
    }
    return request
  }

  /// What decides, besides the URL, which request goes to an origin and which files its reply becomes.
  func identity(at origin: Origin) -> [String] {
    let (headers, login) = credentials(for: origin)
    return headers.map { $0.name + ": " + $0.value } + (login.map { [$0] } ?? []) + options.storageWords
  }

  /// For two lines with one key.
  func fetchesTheSame(as other: ListedURL) -> Bool {
    let origin = address.key.url.origin
    guard identity(at: origin) == other.identity(at: origin), options.isFlat == other.options.isFlat else {
      return false
    }
    return !Variables.occur(in: entry.text) || (entry.url == other.entry.url && options.body == other.options.body)
  }

  /// The headers and the login for an origin, as they are listed. The line's own go to the origin that it names alone.
  private func credentials(for origin: Origin) -> (headers: [HTTPHeaders.Field], login: String?) {
    guard origin == address.key.url.origin else { return (hosts.headers(forLinkTo: origin), nil) }
    return (options.headers, entry.url.holds("@") ? URLTemplate(entry.url).user : nil)
  }

  private func headers(for origin: Origin, environment: Environment) throws -> HTTPHeaders {
    let (fields, user) = credentials(for: origin)
    let expand: (String) throws -> String = { text in
      try Variables.expand(text) { name, _ in try self.value(of: name, environment) }
    }
    var headers = HTTPHeaders(try fields.map { $0.with(value: try expand($0.value)) })
    if let user, headers["Authorization"] == nil {
      let login = NameText.decoded(try expand(user))
      headers.append(
        "Authorization", "Basic " + Data((login.contains(":") ? login : login + ":").utf8).base64EncodedString())
    }
    return headers
  }

  private func value(of name: String, _ environment: Environment) throws -> String {
    guard let known = entry.secrets[name] ?? hosts.secrets[name] else { return try Self.variable(name, environment) }
    return try Variables.expand(known) { name, _ in try Self.variable(name, environment) }
  }

  private static func variable(_ name: String, _ environment: Environment) throws -> String {
    guard let value = environment[name] else { throw FixtureError("it needs a secret. Set the variable \(name).") }
    return value.trimmed
  }
}

extension UsageError {
  static let misplacedVariable: UsageError = .init(
    "A variable's value would end up in a file name and the lock. Use variables only for a login, a header, or a "
      + "secret parameter or field; \"redact\" in \(FixturePath.configuration) names more secrets.")
}

extension URLList {
  /// - Parameter make: Its errors are given the entry's line.
  func targets(_ make: (ListEntry) throws -> ListedURL) throws -> [ListedURL] {
    try entries.map { entry in
      do {
        return try make(entry)
      } catch let error as UsageError {
        throw FixtureError("\(Wording.printable(name)), line \(entry.line): \(error)")
      }
    }
  }

  func targets(rules: KeyRules) throws -> [ListedURL] {
    let hosts = HostOptions(hostLines)
    return try ListedURL.withVariants(targets { try ListedURL($0, hosts: hosts, rules: rules) })
  }
}
