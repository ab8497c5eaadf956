import Foundation

/// What counts when requests are matched, and what counts as a secret.
///
/// These are the keys of `fixtures.config.json`. Rules given in code add to those in the file. In every list but
/// ``matchHeaders``, `*` stands for any run of characters.
public struct MatchingRules: Sendable, Equatable {
  /// Query parameters that do not matter, such as `_` or `utm_*`.
  public var ignoreQuery: [String]
  /// Fields of JSON, form and multipart bodies that do not matter: a name at any depth, or a path such as `meta.sent`.
  public var ignoreBodyFields: [String]
  /// Request headers that tell fixtures apart, such as `Accept-Language`.
  public var matchHeaders: [String]
  /// More names of parameters, headers and fields that hold secrets.
  public var redact: [String]
  /// Names that look like secrets but are not. They win over ``redact`` and the defaults.
  public var keep: [String]
  /// Hosts that are left to Foundation, in every mode.
  public var passthrough: [String]
  /// Whether only the url tier answers. In the file this is `"matching": "exact"`.
  public var isExact: Bool

  /// Creates rules. With no arguments they are the defaults.
  public init(
    ignoreQuery: [String] = [], ignoreBodyFields: [String] = [], matchHeaders: [String] = [], redact: [String] = [],
    keep: [String] = [], passthrough: [String] = [], isExact: Bool = false
  ) {
    self.ignoreQuery = ignoreQuery
    self.ignoreBodyFields = ignoreBodyFields
    self.matchHeaders = matchHeaders
    self.redact = redact
    self.keep = keep
    self.passthrough = passthrough
    self.isExact = isExact
  }

  func adding(_ other: MatchingRules) -> MatchingRules {
    MatchingRules(
      ignoreQuery: ignoreQuery + other.ignoreQuery, ignoreBodyFields: ignoreBodyFields + other.ignoreBodyFields,
      matchHeaders: matchHeaders + other.matchHeaders, redact: redact + other.redact, keep: keep + other.keep,
      passthrough: passthrough + other.passthrough, isExact: isExact || other.isExact)
  }
}

/// ``MatchingRules`` made ready to apply.
package final class KeyRules: Sendable {
  package let secrets: Secrets
  /// Lower case and sorted, because they enter digests in this order.
  let matchHeaders: [String]
  let isExact: Bool
  private let ignoreQuery: [String]
  private let ignoreBodyFields: [String]
  private let passthrough: [String]

  package init(_ rules: MatchingRules = MatchingRules()) {
    secrets = Secrets(redact: rules.redact, keep: rules.keep)
    matchHeaders = Set(rules.matchHeaders.map { $0.lowercased() }).sorted()
    isExact = rules.isExact
    ignoreQuery = rules.ignoreQuery
    ignoreBodyFields = rules.ignoreBodyFields
    passthrough = rules.passthrough.map { $0.lowercased() }
  }

  /// `query` less what is ignored or secret. A secret is left out whole, so one fixture serves any value or none.
  func significant(_ query: [QueryItem]) -> [QueryItem] {
    let isSigned: Bool = query.contains { secrets.isSignature($0.name) }
    return query.compactMap { item in
      guard !secrets.isSecret(parameter: item.name, value: item.value, inSignedURL: isSigned),
        ignoreQuery.isEmpty || !ignoreQuery.contains(where: NameText.decoded(item.name).matches(glob:))
      else { return nil }
      guard let value = item.value, let clean = secrets.redact(nestedIn: value) else { return item }
      return QueryItem(name: item.name, value: clean)
    }
  }

  func ignoresField(_ name: String, path: @autoclosure () -> String) -> Bool {
    ignoreBodyFields.contains { name.matches(glob: $0) || ($0.contains(".") && path().matches(glob: $0)) }
  }

  package var hasPassthrough: Bool { !passthrough.isEmpty }

  package func isPassthrough(_ origin: Origin) -> Bool {
    passthrough.contains { origin.host.matches(glob: $0) || "\(origin.host):\(origin.port)".matches(glob: $0) }
  }
}
