import Foundation

/// What counts when requests are matched, and what counts as a secret.
///
/// These are the keys of `fixtures.config.json`. Rules given in code add to those in the file. In every list but
/// ``matchHeaders``, `*` stands for any run of characters.
public struct MatchingRules: Sendable, Equatable {
  /// Query parameters that do not matter, such as `_` or `utm_*`.
  public var ignoreQuery: [String]
  /// Fields of JSON, XML, form and multipart bodies that do not matter: a name at any depth, or a path like `meta.sent`.
  public var ignoreBodyFields: [String]
  /// Request headers that tell fixtures apart, such as `Accept-Language`.
  public var matchHeaders: [String]
  /// More names of parameters, headers and fields that hold secrets.
  public var redact: [String]
  /// Names that look like secrets but are not. They win over ``redact`` and the defaults.
  public var keep: [String]
  /// Hosts that are left to Foundation, in every mode.
  public var passthrough: [String]
  /// Whether only stubs, the url tier, wildcards and placeholders answer. In the file this is `"matching": "exact"`.
  public var isExact: Bool
  /// In the file this is `"recordings": "per-test"`.
  var recordsPerTest: Bool = false
  var aliases: HostAliases = .init()
  var wildcards: [WildcardRoute] = []
  /// In the file this is `"placeholders": true`.
  package var usesPlaceholders: Bool = false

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
    var sum = MatchingRules(
      ignoreQuery: ignoreQuery + other.ignoreQuery, ignoreBodyFields: ignoreBodyFields + other.ignoreBodyFields,
      matchHeaders: matchHeaders + other.matchHeaders, redact: redact + other.redact, keep: keep + other.keep,
      passthrough: passthrough + other.passthrough, isExact: isExact || other.isExact)
    sum.recordsPerTest = recordsPerTest || other.recordsPerTest
    sum.aliases = aliases.adding(other.aliases)
    sum.wildcards = wildcards + other.wildcards
    sum.usesPlaceholders = usesPlaceholders || other.usesPlaceholders
    return sum
  }
}
