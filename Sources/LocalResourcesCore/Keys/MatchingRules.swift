import Foundation

/// What counts when requests are matched, and what counts as a secret.
///
/// These are the keys of `fixtures.config.json`. Rules given in code add to those in the file. In every list but
/// ``matchHeaders``, `*` stands for any run of characters.
public struct MatchingRules: Sendable, Equatable {
  /// Query parameters that do not matter, such as `_` or `utm_*`.
  public var ignoreQuery: [String]
  /// Fields of JSON, XML, form and multipart bodies that do not matter: a name at any depth, `meta.build` or `/id`.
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
  /// In the file this is `"recordings": "shared"`.
  var sharesRecordings: Bool = false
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
    sum.sharesRecordings = sharesRecordings || other.sharesRecordings
    sum.aliases = aliases.adding(other.aliases)
    sum.wildcards = wildcards + other.wildcards
    sum.usesPlaceholders = usesPlaceholders || other.usesPlaceholders
    return sum
  }
}

/// The `"aliases"` of a configuration: hosts that another host's files answer for.
struct HostAliases: Sendable, Equatable {
  private struct Alias: Equatable {
    let pattern: String
    let target: Origin
    /// The file and line, for an error.
    let place: String
  }

  /// The most literal first.
  private var aliases: [Alias] = []

  mutating func add(_ pattern: String, for target: String, at place: String) throws {
    let host = pattern.trimmed.lowercased()
    let whole = target.contains("://") ? target.trimmed : "https://" + target.trimmed
    guard !host.isEmpty, !host.contains("/"), host.utf8.allSatisfy(\.isASCII), !whole.contains("*"),
      let url = URL(string: whole).flatMap(NormalizedURL.init),
      url.path == "/", url.query.isEmpty
    else {
      throw FixtureError(
        "\(place): an alias leads from a host in ASCII, with or without a port, to one host, as in \"127.0.0.1:*\": \"api.example.com\"."
      )
    }
    self = adding(HostAliases(aliases: [Alias(pattern: host, target: url.origin, place: place)]))
  }

  func adding(_ other: HostAliases) -> HostAliases {
    func rank(_ alias: Alias) -> (Int, Int) { (alias.pattern.contains("*") ? 0 : 1, alias.pattern.utf8.count) }
    return other.aliases.isEmpty ? self : HostAliases(aliases: (aliases + other.aliases).sorted { rank($0) > rank($1) })
  }

  /// Where the aliases end that begin at `origin`. Nil if it has none.
  func target(of origin: Origin) -> Origin? { aliases.count == 0 ? nil : chain(from: origin).steps.last?.target }

  func refuseLoops() throws {
    for alias in aliases {
      let (steps, isLoop) = chain(from: alias.target)
      guard isLoop else { continue }
      let hosts = ([alias.target] + steps.map(\.target)).map(\.host).joined(separator: " -> ")
      throw FixtureError("\(steps[0].place): the aliases go round in a loop, \(hosts). Remove one of them.")
    }
  }

  /// A target that matches its own pattern, as under `*.example.com`, ends the chain.
  private func chain(from origin: Origin) -> (steps: [Alias], isLoop: Bool) {
    var steps: [Alias] = []
    var seen: Set<Origin> = [origin]
    var current = origin
    while let step = aliases.first(where: { current.matches(glob: $0.pattern) }), step.target != current {
      steps.append(step)
      guard seen.insert(step.target).inserted else { return (steps, true) }
      current = step.target
    }
    return (steps, false)
  }
}

/// One of the `"wildcards"` of a configuration: URLs that are recorded under one name, such as `/receipts/{id}.txt`.
struct WildcardRoute: Sendable, Equatable {
  /// Nil for any.
  private let host: String?
  private let segments: [String]
  private let query: [QueryItem]

  /// - Parameter place: The file and line, for an error.
  init(_ text: String, at place: String) throws {
    let (location, items) = text.trimmed.cut(at: "?")
    let (host, path) = (location.components(separatedBy: "://").last ?? "").cut(at: "/")
    self.host = host.isEmpty ? nil : host.lowercased()
    segments = (path ?? "").pieces(separatedBy: "/").map(Wildcard.canonical)
    query = (items?.pieces(separatedBy: "&") ?? []).map { QueryItem($0, isName: true) }
    guard path != nil, host.isEmpty || host == "localhost" || strpbrk(host, ".:*") != nil,
      (segments + query.compactMap(\.value)).contains(where: Wildcard.occurs)
    else {
      throw FixtureError(
        "\(place): a wildcard is a path with a word in braces, after a host or a slash, as in \"/receipts/{id}.txt\".")
    }
  }

  /// `url` with the wildcards in place of what they match. Parameters that the route does not name stay as they are.
  func applied(to url: NormalizedURL, alias: Origin?) -> NormalizedURL? {
    guard host.map({ url.origin.matches(glob: $0) || alias?.matches(glob: $0) == true }) ?? true,
      segments.elementsEqual(url.folders + [url.leaf], by: Wildcard.matches)
    else { return nil }
    var general = url
    general.folders = segments.dropLast()
    general.leaf = segments[segments.count - 1]
    general.query = url.query.map { item in query.first { Wildcard.matches([$0], [item]) } ?? item }
    return query.allSatisfy(general.query.contains) ? general : nil
  }
}
