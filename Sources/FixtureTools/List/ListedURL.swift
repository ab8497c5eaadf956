import Foundation
import LocalResourcesCore

/// A URL, and the key that it is stored and locked under.
final class KeyedURL: Sendable {
  let url: URL
  let key: RequestKey
  /// The lock's spelling. It holds no secret.
  let id: String

  /// - Parameter ledger: Knows the credentials that were sent for the reply that led here.
  convenience init(_ url: URL, rules: KeyRules, ledger: SecretLedger? = nil, isRedirect: Bool = false) throws {
    var key = try RequestKey(url: url, rules: rules)
    if isRedirect { key.keepFormat1URLIfLocked(rules: rules) }
    if let ledger { key.hide(knownTo: ledger) }
    self.init(url, key: key)
  }

  init(_ url: URL, key: RequestKey) {
    self.url = url
    self.key = key
    id = key.url.description
  }

  /// Whether the two are one URL but for a secret, if only in the eyes of format 1.
  func stands(for other: KeyedURL) -> Bool { id == other.id || key.format1URL?.description == other.id }

  /// Whether it came from a stored document or the list, with a secret blanked.
  var lacksSecret: Bool { strstr(url.absoluteString, Secrets.placeholder) != nil }
}

/// A list entry, made ready to fetch. Its key does not depend on any variable, so that `verify` needs no secrets.
final class ListedURL: Sendable {
  let entry: ListEntry
  let address: KeyedURL
  private let rules: KeyRules
  var options: EntryOptions { entry.options }

  init(_ entry: ListEntry, rules: KeyRules) throws {
    self.entry = entry
    self.rules = rules
    let text: String = strchr(entry.url, .atSign) == nil ? entry.url : URLTemplate(entry.url).withoutUser
    address = try KeyedURL(URL(typed: Variables.blanked(text)), rules: rules)
    if Variables.occur(in: text) && address.id.uppercased().contains(Secrets.placeholder) {
      throw Self.misplacedVariable
    }
    for field in entry.options.headers { _ = try Variables.blanked(field.value) }
  }

  /// The entry that `add` was given, with its secrets taken out.
  convenience init(concealing entry: ListEntry, rules: KeyRules, given: inout [String: String]) throws {
    let plain = try ListedURL(entry, rules: rules)
    guard strpbrk(entry.url, "?@#") != nil || !entry.options.headers.isEmpty || entry.url != plain.address.id else {
      self.init(plain)
      return
    }
    try self.init(entry.concealing(rules.secrets, host: plain.address.key.url.origin.host, given: &given), rules: rules)
  }

  private init(_ other: ListedURL) {
    entry = other.entry
    address = other.address
    rules = other.rules
  }

  func liveAddress(environment: Environment) throws -> KeyedURL {
    guard Variables.occur(in: entry.url) else { return address }
    let text: String = try Variables.expand(URLTemplate(entry.url).withoutUser) { name in
      try value(of: name, environment).replacingOccurrences(of: "&", with: "%26").replacingOccurrences(
        of: "#", with: "%23")
    }
    let ledger = SecretLedger()
    let sent: HTTPHeaders = try headers(for: address.key.url.origin, environment: environment)
    ledger.learn(RequestTraits(address.key.carrying(secretsOf: address.key, headers: sent), rules: rules).secrets)
    guard
      let live = try? KeyedURL(URL(typed: text), rules: rules, ledger: Wildcard.occurs(in: address.id) ? ledger : nil),
      live.stands(for: address)
    else {
      throw Self.misplacedVariable
    }
    return KeyedURL(live.url, key: address.key.carrying(secretsOf: live.key))
  }

  /// Nothing for any origin but the one that the entry names.
  func headers(for origin: Origin, environment: Environment) throws -> HTTPHeaders {
    guard origin == address.key.url.origin else { return HTTPHeaders() }
    let expand: (String) throws -> String = { try Variables.expand($0) { try self.value(of: $0, environment) } }
    var headers = HTTPHeaders(try options.headers.map { HTTPHeaders.Field($0.name, try expand($0.value)) })
    if strchr(entry.url, .atSign) != nil, headers["Authorization"] == nil, let user = URLTemplate(entry.url).user {
      let login: String = NameText.decoded(try expand(user))
      headers.append(
        "Authorization", "Basic " + Data((login.contains(":") ? login : login + ":").utf8).base64EncodedString())
    }
    return headers
  }

  private func value(of name: String, _ environment: Environment) throws -> String {
    if let known = entry.secrets[name] { return try Variables.expand(known) { try Self.variable($0, environment) } }
    return try Self.variable(name, environment)
  }

  private static func variable(_ name: String, _ environment: Environment) throws -> String {
    guard let value = environment[name] else { throw FixtureError("it needs a secret. Set the variable \(name).") }
    return value.trimmed
  }

  private static let misplacedVariable: UsageError = .init(
    "A variable's value would end up in a file name and the lock. Use variables only for a login, a header or a "
      + "secret parameter; \"redact\" in \(FixturePath.configuration) names more secret parameters.")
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
}
