import Foundation

/// A request's body and matched headers. They are digested on first need, since most fixtures answer any body.
package final class BodyIdentity: Sendable {
  private struct Facts {
    var selector: BodySelector
    var label: String?
    var summary: String = ""
    var textLength: Int = 0
    var secrets: [SentSecret] = []
    var isRewritten: Bool = false
    var onlyLooksLikeJSON: Bool = false
    var formerSelectors: [BodySelector]?
  }

  package static let any: BodyIdentity = .init(source: nil)
  private static let summaryLimit: Int = 64 << 10

  private let source: (request: HTTPRequest, rules: KeyRules)?
  private let digested: Synchronized<Facts?> = .init(nil)

  private init(source: (HTTPRequest, KeyRules)?) { self.source = source }

  convenience init(_ request: HTTPRequest, rules: KeyRules) { self.init(source: (request, rules)) }

  /// For the name of a fixture that its `.request` file describes.
  convenience init(_ selector: BodySelector, label: String? = nil, summary: String = "") {
    self.init(source: nil)
    digested.withLock { $0 = Facts(selector: selector, label: label, summary: summary) }
  }

  /// Of its canonical text, in bytes.
  var textLength: Int { facts.textLength }
  /// What the writer puts in the name.
  var selector: BodySelector { facts.selector }
  var label: String? { facts.label }
  /// The redacted headers and body, for people.
  package var summary: String { facts.summary }
  package var secrets: [SentSecret] { facts.secrets }

  /// The names of the files for this very body, the best first. Older names come first, since they keep more of it.
  var ownSelectors: [BodySelector] {
    guard let (request, rules) = source else { return [selector == .any ? .empty : selector] }
    let facts = facts
    let former =
      facts.formerSelectors
      ?? (rules.former.flatMap { $0.selectors(for: request, isRewritten: facts.isRewritten) }
      + [forgiven?.selector].compactMap { $0 }).filter { $0 != facts.selector }
    digested.withLock { $0?.formerSelectors = former }
    return former + [facts.selector]
  }

  /// What older files and locks have it as, if it only looks like JSON.
  var forgiven: BodyIdentity? {
    guard let (request, rules) = source, facts.onlyLooksLikeJSON else { return nil }
    return rules.forgiving.map { BodyIdentity(request, rules: $0) }
  }

  func isAnswered(by other: BodySelector) -> Bool { other == .any || ownSelectors.contains(other) }

  private var facts: Facts {
    guard let (request, rules) = source else { return digested.current ?? Facts(selector: .any) }
    return digested.withLock { known in
      let facts = known ?? Self.digest(Self.asForm(request, rules: rules) ?? request, rules: rules)
      known = facts
      return facts
    }
  }

  /// `URLSession` calls a POST with no type a form, so the two have one key.
  static func asForm(_ request: HTTPRequest, rules: KeyRules) -> HTTPRequest? {
    guard request.method == "POST", !request.body.isEmpty, rules.matchHeaders.contains("content-type"),
      request.headers["Content-Type"] ?? HTTPRequest.formType == HTTPRequest.formType
    else { return nil }
    var typed = request
    typed.headers["Content-Type"] = HTTPRequest.formType
    return typed
  }

  /// A line for each of the headers that tell requests apart.
  static func head(of request: HTTPRequest, rules: KeyRules, redact: (HTTPHeaders.Field) -> HTTPHeaders.Field) -> String
  {
    rules.matchHeaders.reduce(into: "") { head, name in
      let values = request.headers.values(name).map { redact(HTTPHeaders.Field(name, $0)).value }
      if !values.isEmpty { head += "\(name): \(values.joined(separator: ", "))\n" }
    }
  }

  private static func digest(_ request: HTTPRequest, rules: KeyRules) -> Facts {
    let head = head(of: request, rules: rules, redact: rules.secrets.redactWholly)
    guard !head.isEmpty || !request.body.isEmpty else { return Facts(selector: .empty) }
    let body = CanonicalBody(request.body, headers: request.headers, rules: rules)
    let text = Data((head + "\n").utf8) + body.text
    return Facts(
      selector: .digest(Digest.of(text)), label: body.label,
      summary: String(decoding: text.prefix(summaryLimit), as: UTF8.self) + "\n",
      textLength: text.count, secrets: body.secrets,
      isRewritten: body.isRewritten || body.onlyLooksLikeJSON || !head.isEmpty,
      onlyLooksLikeJSON: body.onlyLooksLikeJSON)
  }
}
