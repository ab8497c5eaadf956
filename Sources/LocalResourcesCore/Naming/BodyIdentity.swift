import Foundation

/// A request's body and matched headers. They are digested on first need, since most fixtures answer any body.
package final class BodyIdentity: Sendable {
  private struct Facts {
    var selector: BodySelector
    var label: String?
    var summary: String = ""
    var secrets: [SentSecret] = []
    var mayDifferFromFormat1: Bool = false
  }

  private struct State {
    var facts: Facts?
    var format1Selectors: [BodySelector]?
  }

  package static let any: BodyIdentity = .init(source: nil)
  private static let summaryLimit: Int = 64 << 10

  private let source: (request: HTTPRequest, rules: KeyRules)?
  private let state: Synchronized<State> = .init(State())

  private init(source: (HTTPRequest, KeyRules)?) { self.source = source }

  convenience init(_ request: HTTPRequest, rules: KeyRules) { self.init(source: (request, rules)) }

  /// What the writer puts in the name.
  var selector: BodySelector { facts.selector }
  var label: String? { facts.label }
  /// The redacted headers and body, for people.
  package var summary: String { facts.summary }
  package var secrets: [SentSecret] { facts.secrets }

  /// The names of the files for this very body, the best first. Format 1's come first, since they keep more of it.
  var ownSelectors: [BodySelector] { format1Selectors + [selector == .any ? .empty : selector] }

  func isAnswered(by other: BodySelector) -> Bool { ownSelectors.contains(other) }

  private var facts: Facts {
    guard let (request, rules) = source else { return Facts(selector: .any) }
    return state.withLock { state in
      let facts: Facts = state.facts ?? Self.digest(Self.asForm(request, rules: rules) ?? request, rules: rules)
      state.facts = facts
      return facts
    }
  }

  private var format1Selectors: [BodySelector] {
    guard let (request, rules) = source, let former = rules.format1 else { return [] }
    let facts: Facts = facts
    return state.withLock { state in
      if let known = state.format1Selectors { return known }
      var spellings: [HTTPRequest] = facts.mayDifferFromFormat1 ? [request] : []
      if let typed = Self.asForm(request, rules: rules) {
        spellings = [typed, typed]
        spellings[1].headers["Content-Type"] = nil
      }
      let selectors: [BodySelector] = spellings.map { Self.digest($0, rules: former).selector }.filter {
        $0 != facts.selector
      }
      state.format1Selectors = selectors
      return selectors
    }
  }

  /// `URLSession` calls a POST with no type a form, so the two have one key. In format 1 that depended on the door.
  private static func asForm(_ request: HTTPRequest, rules: KeyRules) -> HTTPRequest? {
    guard request.method == "POST", !request.body.isEmpty, rules.matchHeaders.contains("content-type"),
      request.headers["Content-Type"] ?? HTTPRequest.formType == HTTPRequest.formType
    else { return nil }
    var typed: HTTPRequest = request
    typed.headers["Content-Type"] = HTTPRequest.formType
    return typed
  }

  private static func digest(_ request: HTTPRequest, rules: KeyRules) -> Facts {
    var head = ""
    for name in rules.matchHeaders {
      let values: [String] = request.headers.values(name).map {
        rules.secrets.redactWholly(HTTPHeaders.Field(name, $0)).value
      }
      if !values.isEmpty { head += "\(name): \(values.joined(separator: ", "))\n" }
    }
    guard !head.isEmpty || !request.body.isEmpty else { return Facts(selector: .empty) }
    let body = CanonicalBody(request.body, headers: request.headers, rules: rules)
    let text = Data((head + "\n").utf8) + body.text
    return Facts(
      selector: .digest(Digest.of(text)), label: body.label,
      summary: String(decoding: text.prefix(summaryLimit), as: UTF8.self) + "\n",
      secrets: body.secrets, mayDifferFromFormat1: body.mayDifferFromFormat1 || !head.isEmpty)
  }
}
