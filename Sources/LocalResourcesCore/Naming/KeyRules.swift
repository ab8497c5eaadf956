import Foundation

/// ``MatchingRules`` made ready to apply.
package final class KeyRules: Sendable {
  package let secrets: Secrets
  /// The same settings as format 1 understood them. Nil in those rules themselves.
  package let format1: KeyRules?
  /// Lower case and sorted, because they enter digests in this order.
  let matchHeaders: [String]
  /// Says whether a URL, as format 1 spelled it, is in a lock and must keep that key.
  let isPinned: (@Sendable (String) -> Bool)?
  private let given: MatchingRules
  private let passthrough: [String]

  package convenience init(_ rules: MatchingRules = MatchingRules()) {
    self.init(rules, format1: KeyRules(rules, format1: nil))
  }

  private init(_ rules: MatchingRules, format1: KeyRules?, isPinned: (@Sendable (String) -> Bool)? = nil) {
    given = rules
    self.format1 = format1
    self.isPinned = isPinned
    secrets = Secrets(redact: rules.redact, keep: rules.keep, isFormat1: format1 == nil)
    matchHeaders = Set(rules.matchHeaders.map { $0.lowercased() }).sorted()
    passthrough = rules.passthrough.map { $0.lowercased() }
  }

  package func pinning(_ isPinned: @escaping @Sendable (String) -> Bool) -> KeyRules {
    KeyRules(given, format1: format1, isPinned: isPinned)
  }

  var isExact: Bool { given.isExact }
  var aliases: HostAliases { given.aliases }
  var wildcards: [WildcardRoute] { given.wildcards }
  package var usesPlaceholders: Bool { given.usesPlaceholders }
  package var recordsPerTest: Bool { given.recordsPerTest }
  package var ignoresSomeParameters: Bool { !given.ignoreQuery.isEmpty }
  var ignoresSomeFields: Bool { !given.ignoreBodyFields.isEmpty }
  package var hasPassthrough: Bool { !passthrough.isEmpty }

  /// Whether a glance shows that every format keeps all of `query` as it is, as it does for most.
  func isPlain(_ query: [QueryItem]) -> Bool {
    var index = 0
    while index < query.count {
      let name: String = query[index].name
      let value: String = query[index].value ?? ""
      guard strpbrk(value, "%+") == nil, !Secrets.mayHaveShape(value), !ignoresParameter(name),
        secrets.verdict(name) == .open, format1?.secrets.verdict(name) ?? .open == .open
      else { return false }
      index += 1
    }
    return true
  }

  /// `query` less what is ignored or secret. A secret is left out whole, so one fixture serves any value or none.
  /// - Parameter found: Is given each secret.
  func significant(_ query: [QueryItem], keepingIgnored: Bool = false, found: (QueryItem) -> Void = { _ in })
    -> [QueryItem]
  {
    let isSigned: Bool = query.contains { secrets.isSignature($0.name) }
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

  /// What counts of a query in a file's name. A parameter that only format 2 calls secret tells format 1's files apart.
  package func significant(inName query: [QueryItem]) -> [QueryItem] {
    let kept = Set((significant(query) + (format1?.significant(query) ?? [])).map(\.name))
    return query.filter { kept.contains($0.name) }
  }

  func ignoresField(_ name: String, path: @autoclosure () -> String) -> Bool {
    given.ignoreBodyFields.contains { name.matches(glob: $0) || ($0.contains(".") && path().matches(glob: $0)) }
  }

  package func isPassthrough(_ origin: Origin) -> Bool {
    hasPassthrough && passthrough.contains(where: origin.matches(glob:))
  }

  private func ignoresParameter(_ name: String) -> Bool {
    ignoresSomeParameters && given.ignoreQuery.contains(where: NameText.decoded(name).matches(glob:))
  }
}
