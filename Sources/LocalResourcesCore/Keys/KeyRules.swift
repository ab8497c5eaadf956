import Foundation

/// How an earlier format keyed requests, so that the files which it wrote are still found.
protocol FormerRules: Sendable {
  /// What counted of a query.
  func significant(_ query: [QueryItem]) -> [QueryItem]

  /// The names that it may have given to a request's body and headers.
  /// - Parameter isRewritten: Whether today's key has headers in it, or a body that was blanked, unpacked or respelled.
  func selectors(for request: HTTPRequest, isRewritten: Bool) -> [BodySelector]
}

/// ``MatchingRules`` made ready to apply.
package final class KeyRules: Sendable {
  package let secrets: Secrets
  /// Says whether a URL is in the folder's lock. Only the command knows.
  package let isLocked: (@Sendable (String) -> Bool)?
  package let given: MatchingRules
  /// The same settings as earlier formats understood them, the latest first.
  let former: [any FormerRules]
  /// The rules under which older files hold a body that only looks like JSON.
  let forgiving: KeyRules?
  let readJSON: @Sendable (Data, KeyRules) -> CanonicalJSON?
  /// Lower case and sorted, because they enter digests in this order.
  let matchHeaders: [String]
  private let passthrough: [String]
  private let derived: Synchronized<(literal: KeyRules?, finder: Secrets?)> = .init((nil, nil))

  init(
    _ rules: MatchingRules, former: [any FormerRules], forgiving: KeyRules? = nil,
    readJSON: @escaping @Sendable (Data, KeyRules) -> CanonicalJSON? = { CanonicalJSON($0, rules: $1) },
    secretNames: @escaping @Sendable (String) -> NameVerdict = { SecretNames.verdict(on: $0) },
    isLocked: (@Sendable (String) -> Bool)? = nil
  ) {
    given = rules
    self.former = former
    self.forgiving = forgiving
    self.readJSON = readJSON
    self.isLocked = isLocked
    secrets = Secrets(redact: rules.redact, keep: rules.keep, defaults: secretNames)
    matchHeaders = Set(rules.matchHeaders.map { $0.lowercased() }).sorted()
    passthrough = rules.passthrough.map { $0.lowercased() }
  }

  /// These rules with no secrets, under which a request is compared with a `.request` file.
  var literal: KeyRules {
    derived.withLock { derived in
      var open = given
      (open.keep, open.redact) = (["*"], [])
      let rules = derived.literal ?? KeyRules(open, former: [])
      derived.literal = rules
      return rules
    }
  }

  /// What a writer takes for secrets. Unlike ``secrets``, on which names depend, it may get better in any release.
  package var finder: Secrets {
    derived.withLock { derived in
      let finder =
        derived.finder
        ?? Secrets(redact: given.redact, keep: given.keep, weighsValues: true) { SecretNames.verdict(on: $0) }
      derived.finder = finder
      return finder
    }
  }

  /// For a message or a log: without what may be a secret by its name, its looks or the environment.
  package func shown(_ url: URL) -> String {
    SecretLedger.environment.withoutKnownValues(finder.redact(requested: secrets.redact(url)))
  }

  var isExact: Bool { given.isExact }
  var aliases: HostAliases { given.aliases }
  var wildcards: [WildcardRoute] { given.wildcards }
  package var usesPlaceholders: Bool { given.usesPlaceholders }
  var sharesRecordings: Bool { given.sharesRecordings }
  package var ignoresSomeParameters: Bool { !given.ignoreQuery.isEmpty }
  var ignoresSomeFields: Bool { !given.ignoreBodyFields.isEmpty }
  package var hasPassthrough: Bool { !passthrough.isEmpty }

  /// Whether a glance shows that every format keeps all of `query` as it is, as it does for most.
  func isPlain(_ query: [QueryItem]) -> Bool {
    query.allSatisfy { item in
      let value = item.value ?? ""
      let hasOneSpelling = strpbrk(value, "%+") == nil
      let mayBeSecret = Secrets.mayHaveShape(value) || secrets.verdict(item.name) != .open
      return hasOneSpelling && !mayBeSecret && !ignoresParameter(item.name)
    }
  }

  /// `query` less what is ignored or secret. A secret is left out whole, so one fixture serves any value or none.
  /// - Parameter found: Is given each secret.
  func significant(_ query: [QueryItem], keepingIgnored: Bool = false, found: (QueryItem) -> Void = { _ in })
    -> [QueryItem]
  {
    let isSigned = query.contains { secrets.isSignature($0.name) }
    return query.compactMap { item in
      if secrets.isSecret(parameter: item.name, value: item.value, inSignedURL: isSigned) {
        if (!isSigned || secrets.isSecret(field: item.name)) && !ignoresParameter(item.name) { found(item) }
        return nil
      }
      guard keepingIgnored || !ignoresParameter(item.name) else { return nil }
      guard let value = item.value, let clean = secrets.redact(nestedIn: value) else { return item }
      return QueryItem(name: item.name, value: clean)
    }
  }

  /// What counts of a query in a file's name. A parameter that has become a secret tells older files apart.
  package func significant(inName query: [QueryItem]) -> [QueryItem] {
    let kept = Set((significant(query) + former.flatMap { $0.significant(query) }).map(\.name))
    return query.filter { kept.contains($0.name) }
  }

  func ignoresField(_ name: String, path: @autoclosure () -> String) -> Bool {
    given.ignoreBodyFields.contains { pattern in
      let isPointer = pattern.hasPrefix("/")
      let dotted = isPointer ? String(pattern.dropFirst()).replacingAll("/", with: ".") : pattern
      return name.matches(glob: pattern) || ((isPointer || pattern.contains(".")) && path().matches(glob: dotted))
    }
  }

  package func isPassthrough(_ origin: Origin) -> Bool {
    hasPassthrough && passthrough.contains(where: origin.matches(glob:))
  }

  func ignoresParameter(_ name: String) -> Bool {
    ignoresSomeParameters && given.ignoreQuery.contains(where: NameText.decoded(name).matches(glob:))
  }
}
