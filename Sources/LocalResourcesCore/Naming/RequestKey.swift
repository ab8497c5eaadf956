import Foundation

/// What makes a request the same as another: normalised, with ignored parts and secrets taken out.
package struct RequestKey: Sendable, Hashable, CustomStringConvertible {
  /// Few keys have these, and a key is copied many times for each request.
  private final class OtherURLs: Sendable {
    let format1: NormalizedURL?
    let full: NormalizedURL?

    init(format1: NormalizedURL?, full: NormalizedURL?) {
      self.format1 = format1
      self.full = full
    }
  }

  package var method: String
  package var url: NormalizedURL
  package var body: BodyIdentity = .any
  /// The URL as format 1 keyed it, where that differs.
  package private(set) var format1URL: NormalizedURL? {
    get { others?.format1 }
    set { others = OtherURLs(format1: newValue, full: fullURL) }
  }
  /// The URL with its ignored parameters, if it has any.
  private(set) var fullURL: NormalizedURL? {
    get { others?.full }
    set { others = OtherURLs(format1: format1URL, full: newValue) }
  }
  private var others: OtherURLs?
  private var isPinned: Bool = false
  /// Whether its query has no other spelling, and holds nothing secret or ignored.
  private(set) var hasPlainQuery: Bool = false
  /// These two are no part of the key, but choose among its variants.
  package private(set) var headers: HTTPHeaders = .init()
  package private(set) var urlSecrets: [SentSecret] = []
  /// The origin whose files answer where its own has none.
  package private(set) var alias: Origin?
  /// Files that have turned out to be patches, so that the reply under them is looked for.
  package var patchPaths: [String] = []

  package init(_ request: HTTPRequest, rules: KeyRules) throws {
    try self.init(method: request.method, url: request.url, headers: request.headers, rules: rules)
    if !request.body.isEmpty || !request.isSafe || !rules.matchHeaders.isEmpty {
      body = BodyIdentity(request, rules: rules)
    }
  }

  /// The key of a file that answers any body, as prefetched files do.
  package init(method: String = "GET", url: URL, headers: HTTPHeaders = HTTPHeaders(), rules: KeyRules) throws {
    guard let normalized = NormalizedURL(url) else {
      let shown: String = Wording.printable(rules.secrets.redact(url))
      throw URLError(.unsupportedURL, "\(shown) is not an http or https URL with a host.")
    }
    guard method == "GET" || (method.utf8.count <= 32 && HTTPHeaders.isToken(method)) else {
      throw URLError(.badURL, "'\(Wording.printable(method))' is not an HTTP method. Use one word of up to 32 letters.")
    }
    self.method = method
    self.url = normalized
    self.headers = headers
    alias = rules.aliases.target(of: normalized.origin)
    let hidesPath: Bool = hideSecretsInPath(rules.secrets)
    hasPlainQuery = rules.isPlain(normalized.query)
    guard hidesPath || !hasPlainQuery else { return }
    var former: NormalizedURL = normalized
    former.query = (rules.format1 ?? rules).significant(normalized.query)
    reduceQuery(by: rules)
    guard former != self.url else { return }
    if (hidesPath || former.query.count >= self.url.query.count) && rules.isPinned?(former.description) == true {
      self.url = former
      isPinned = true
    } else {
      format1URL = former
    }
  }

  package var description: String { "\(method) \(url)" }

  /// The key of the same request to the ``alias``.
  package var aliased: RequestKey? {
    guard let alias else { return nil }
    var key: RequestKey = self
    key.alias = nil
    key.url.origin = alias
    key.format1URL?.origin = alias
    key.fullURL?.origin = alias
    return key
  }

  /// The key of the files with wildcards that the configuration records it under, if it names any.
  package func generalized(by rules: KeyRules) -> RequestKey? {
    guard let general = rules.wildcards.lazy.compactMap({ $0.applied(to: url, alias: alias) }).first else { return nil }
    var key: RequestKey = self
    key.url = general
    key.others = nil
    return key
  }

  /// Whether the first release would look for it under another name.
  package var differsFromFormat1: Bool { format1URL != nil || body.ownSelectors.count > 1 }

  /// This key, for a request that has another's secrets in its URL, and these headers.
  package func carrying(secretsOf other: RequestKey, headers: HTTPHeaders = HTTPHeaders()) -> RequestKey {
    var key: RequestKey = self
    key.urlSecrets = other.urlSecrets
    key.headers = headers
    return key
  }

  /// What the stand-ins in a variant's replies are named after, so that they are the same in every run.
  package func standInLabel(for conditions: Conditions) -> String {
    ([description, body.summary.isEmpty ? "" : Digest.of(body.summary)] + conditions.lines).joined(separator: " ")
  }

  /// For the target of a redirect, which no list spells out: a lock may have it without a parameter that is data now.
  package mutating func keepFormat1URLIfLocked(rules: KeyRules) {
    guard let former = format1URL, let isLocked = rules.isPinned, isLocked(former.description),
      !isLocked(url.description)
    else { return }
    url = former
    format1URL = nil
    isPinned = true
  }

  /// Takes what a file's `{secret}` has matched for a credential, though its looks did not give it away.
  mutating func noteSecrets(matchedBy name: FixtureName, inFolder folder: String) {
    let folders: [String] = folder.pieces(separatedBy: "/").suffix(url.folders.count)
    for (pattern, segment) in zip(folders + [name.text], url.folders + [url.leaf])
    where pattern.contains(Wildcard.secret) && !Wildcard.occurs(in: segment) {
      urlSecrets.append(SentSecret(inURL: NameText.decoded(segment)))
    }
    for (pattern, item) in zip(name.query, url.query)
    where pattern.value?.contains(Wildcard.secret) == true && pattern != item {
      urlSecrets.append(SentSecret(inURL: NameText.decoded(item.value ?? ""), parameter: NameText.decoded(item.name)))
    }
  }

  /// Puts a wildcard in place of each credential that is known by its value alone.
  package mutating func hide(knownTo ledger: SecretLedger) {
    for value in isPinned ? [] : ledger.knownValues(in: NameText.decoded(url.description)) {
      let spelled: String = NameText.canonical(value)
      func hidden(_ text: String) -> String { text.replacingAll(spelled, with: Wildcard.secret) }
      let before: NormalizedURL = url
      url.folders = url.folders.map(hidden)
      url.leaf = hidden(url.leaf)
      url.query = url.query.map { QueryItem(name: $0.name, value: $0.value.map(hidden)) }
      if url.path != before.path { urlSecrets.append(SentSecret(inURL: value)) }
      urlSecrets += zip(before.query, url.query).filter(!=).map {
        SentSecret(inURL: value, parameter: NameText.decoded($1.name))
      }
      if url != before { format1URL = format1URL ?? before }
    }
  }

  package static func == (left: RequestKey, right: RequestKey) -> Bool {
    left.method == right.method && left.url == right.url && left.body.selector == right.body.selector
  }

  package func hash(into hasher: inout Hasher) {
    hasher.combine(method)
    hasher.combine(url)
    hasher.combine(body.selector)
  }

  /// Returns whether there were any.
  private mutating func hideSecretsInPath(_ secrets: Secrets) -> Bool {
    var index = 0
    while index < url.folders.count && !Secrets.mayHaveShape(url.folders[index]) { index += 1 }
    guard index < url.folders.count || Secrets.mayHaveShape(url.leaf) else { return false }
    let (path, found): (String, [String]) = secrets.withWildcards(url.path)
    guard !found.isEmpty else { return false }
    url.folders = Array(path.pieces(separatedBy: "/").dropFirst())
    url.leaf = url.folders.removeLast()
    urlSecrets = found.map { SentSecret(inURL: NameText.decoded($0)) }
    return true
  }

  private mutating func reduceQuery(by rules: KeyRules) {
    let sent: [QueryItem] = url.query
    var found: [QueryItem] = []
    func withWildcards(_ item: QueryItem) -> QueryItem {
      guard let value = item.value, Secrets.mayHaveShape(value), !rules.secrets.isKept(item.name) else { return item }
      let (text, values): (String, [String]) = rules.secrets.withWildcards(value)
      found += values.map { QueryItem(name: item.name, value: $0) }
      return QueryItem(name: item.name, value: text)
    }
    url.query = rules.significant(sent) { found.append($0) }.map(withWildcards)
    urlSecrets += found.compactMap {
      SentSecret(NameText.decoded($0.value ?? ""), named: NameText.decoded($0.name), in: .query, secrets: rules.secrets)
    }
    guard rules.ignoresSomeParameters else { return }
    var full: NormalizedURL = url
    full.query = rules.significant(sent, keepingIgnored: true)
    if full.query.count > url.query.count { fullURL = full }
  }
}
