import Foundation

/// What makes a request the same as another: normalised, with ignored parts and secrets taken out.
package struct RequestKey: Sendable, Hashable, CustomStringConvertible {
  package var method: String
  package var url: NormalizedURL
  package var body: BodyIdentity = .any
  /// The other URLs that older files and locks may have it under.
  package private(set) var formerURLs: [NormalizedURL] = []
  /// The URL with its ignored parameters, if it has any.
  private(set) var fullURL: NormalizedURL?
  /// Whether its query has no other spelling, and holds nothing secret or ignored.
  private(set) var hasPlainQuery: Bool = false
  /// These two are no part of the key, but choose among its variants.
  package private(set) var headers: HTTPHeaders = .init()
  package private(set) var urlSecrets: [SentSecret] = []
  /// The origin whose files answer where its own has none.
  package private(set) var alias: Origin?
  /// Files that have turned out to be patches, so that the reply under them is looked for.
  package var patchPaths: [String] = []
  /// Without it, files answer by their names alone.
  package var sent: SentRequest?
  /// What a recording writes in the `.request` file, if the request can be described.
  package var requestFile: String?

  package init(_ request: HTTPRequest, rules: KeyRules) throws {
    try self.init(method: request.method, url: request.url, headers: request.headers, rules: rules)
    let mayHaveBody = !request.body.isEmpty || !(request.isSafe || request.opensSocket)
    if mayHaveBody || !rules.matchHeaders.isEmpty {
      body = BodyIdentity(request, rules: rules)
    }
    guard let isLocked = rules.isLocked, let former = body.forgiven, case .digest(let digest) = former.selector else {
      return
    }
    if isLocked("\(url)#\(method)-\(digest)") { body = former }
  }

  /// The key of a file that answers any body, as prefetched files do.
  package init(method: String = "GET", url: URL, headers: HTTPHeaders = HTTPHeaders(), rules: KeyRules) throws {
    guard let normalized = NormalizedURL(url) else {
      let shown = Wording.printable(rules.secrets.redact(url))
      throw URLError(.unsupportedURL, "\(shown) is not an http or https URL with a host.")
    }
    guard method == "GET" || (method.utf8.count <= 32 && HTTPHeaders.isToken(method)) else {
      throw URLError(.badURL, "'\(Wording.printable(method))' is not an HTTP method. Use one word of up to 32 letters.")
    }
    self.method = method
    self.url = normalized
    self.headers = headers
    alias = rules.aliases.target(of: normalized.origin)
    let hidesPath = hideSecretsInPath(rules.secrets)
    hasPlainQuery = normalized.query.isEmpty || rules.isPlain(normalized.query)
    guard hidesPath || !hasPlainQuery else { return }
    reduceQuery(by: rules)
    formerURLs = rules.former.map { normalized.with(query: $0.significant(normalized.query)) }.filter { $0 != self.url }
  }

  package var description: String { "\(method) \(url)" }

  /// Whether a file that answers it is named as an earlier format would name it.
  package func hasNewerName(than name: FixtureName) -> Bool {
    let isOtherBody = name.body != .any && name.body != body.selector
    return isOtherBody
      || (!formerURLs.isEmpty && (name.query != url.query || name.text != url.leaf || !urlSecrets.isEmpty))
  }

  /// The key of the same request to the ``alias``.
  package var aliased: RequestKey? {
    guard let alias else { return nil }
    var key = self
    key.alias = nil
    key.url.origin = alias
    for index in formerURLs.indices { key.formerURLs[index].origin = alias }
    key.fullURL?.origin = alias
    return key
  }

  /// The key of the files with wildcards that the configuration records it under, if it names any.
  package func generalized(by rules: KeyRules) -> RequestKey? {
    guard let general = rules.wildcards.lazy.compactMap({ $0.applied(to: url, alias: alias) }).first else { return nil }
    var key = self
    key.url = general
    key.formerURLs = []
    key.fullURL = nil
    return key
  }

  /// This key, for a request that has another's secrets in its URL, and these headers.
  package func carrying(secretsOf other: RequestKey, headers: HTTPHeaders = HTTPHeaders()) -> RequestKey {
    var key = self
    key.urlSecrets = other.urlSecrets
    key.headers = headers
    return key
  }

  /// What the stand-ins in a variant's replies are named after, so that they are the same in every run.
  package func standInLabel(for conditions: Conditions) -> String {
    ([description, body.summary.isEmpty ? "" : Digest.of(body.summary)] + conditions.lines).joined(separator: " ")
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

  /// Makes it the key of a fixture that its `.request` file describes.
  /// - Parameter secrets: All that are in its URL and its body.
  mutating func identify(as body: BodyIdentity, secrets: [SentSecret]) {
    self.body = body
    urlSecrets = secrets
    formerURLs = []
    fullURL = nil
  }

  /// Puts a wildcard in place of each credential that is known by its value alone.
  package mutating func hide(knownTo ledger: SecretLedger) {
    for value in ledger.knownValues(in: NameText.decoded(url.description)) {
      let spelled = NameText.canonical(value)
      let before = url
      url = url.mappingValues {
        $0.replacingAll(spelled, with: Wildcard.secret).replacingAll(
          spelled.replacingAll("+", with: "%2B"), with: Wildcard.secret)
      }
      if url.path != before.path { urlSecrets.append(SentSecret(inURL: value)) }
      urlSecrets += zip(before.query, url.query).filter(!=).map {
        SentSecret(inURL: value, parameter: NameText.decoded($1.name))
      }
      if url != before && formerURLs.isEmpty { formerURLs = [before] }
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
    guard Secrets.mayHaveShape(url.leaf) || url.folders.contains(where: Secrets.mayHaveShape) else { return false }
    let (path, found) = secrets.withWildcards(url.path)
    guard !found.isEmpty else { return false }
    url.folders = Array(path.pieces(separatedBy: "/").dropFirst())
    url.leaf = url.folders.removeLast()
    urlSecrets = found.map { SentSecret(inURL: NameText.decoded($0)) }
    return true
  }

  private mutating func reduceQuery(by rules: KeyRules) {
    let sent = url.query
    var found: [QueryItem] = []
    func withWildcards(_ item: QueryItem) -> QueryItem {
      guard let value = item.value, Secrets.mayHaveShape(value), !rules.secrets.isKept(item.name) else { return item }
      let (text, values) = rules.secrets.withWildcards(value)
      found += values.map { QueryItem(name: item.name, value: $0) }
      return QueryItem(name: item.name, value: text)
    }
    url.query = rules.significant(sent) { found.append($0) }.map(withWildcards)
    urlSecrets += found.compactMap {
      SentSecret(NameText.decoded($0.value ?? ""), named: NameText.decoded($0.name), in: .query, secrets: rules.secrets)
    }
    guard rules.ignoresSomeParameters else { return }
    let full = url.with(query: rules.significant(sent, keepingIgnored: true))
    if full.query.count > url.query.count { fullURL = full }
  }
}
