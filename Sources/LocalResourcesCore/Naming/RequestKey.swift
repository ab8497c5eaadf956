import Foundation

/// What makes a request the same as another: normalised, with ignored parts and secrets taken out.
package struct RequestKey: Sendable, Hashable, CustomStringConvertible {
  package var method: String
  package var url: NormalizedURL
  package var body: BodyIdentity

  package init(_ request: HTTPRequest, rules: KeyRules) throws {
    try self.init(method: request.method, url: request.url, rules: rules)
    if !request.body.isEmpty || !request.isSafe || !rules.matchHeaders.isEmpty {
      body = BodyIdentity(request, rules: rules)
    }
  }

  /// The key of a file that answers any body, as prefetched files do.
  package init(method: String = "GET", url: URL, rules: KeyRules) throws {
    guard var normalized = NormalizedURL(url) else {
      let shown: String = Wording.printable(rules.secrets.redact(url))
      throw URLError(.unsupportedURL, "\(shown) is not an http or https URL with a host.")
    }
    guard method == "GET" || (method.utf8.count <= 32 && HTTPHeaders.isToken(method)) else {
      throw URLError(.badURL, "'\(Wording.printable(method))' is not an HTTP method. Use one word of up to 32 letters.")
    }
    if !normalized.query.isEmpty { normalized.query = rules.significant(normalized.query) }
    self.method = method
    self.url = normalized
    body = .any
  }

  package var description: String { "\(method) \(url)" }

  /// What a `.request` side file holds.
  var requestFile: String { description + "\n" + body.summary }

  package static func == (left: RequestKey, right: RequestKey) -> Bool {
    left.method == right.method && left.url == right.url && left.body.selector == right.body.selector
  }

  package func hash(into hasher: inout Hasher) {
    hasher.combine(method)
    hasher.combine(url)
    hasher.combine(body.selector)
  }
}

/// A request's body and matched headers. They are digested on first need, since most fixtures answer any body.
package final class BodyIdentity: Sendable {
  private struct Facts {
    var selector: BodySelector
    var label: String?
    var summary: String = ""
    /// The name that format 1 gave the same request, where that differs.
    var formerSelector: BodySelector?
  }

  private enum State {
    case unread(HTTPRequest, KeyRules)
    case read(Facts)
  }

  package static let any: BodyIdentity = .init(.read(Facts(selector: .any)))
  private static let summaryLimit: Int = 64 << 10

  private let state: Synchronized<State>

  private init(_ state: State) { self.state = Synchronized(state) }

  fileprivate convenience init(_ request: HTTPRequest, rules: KeyRules) { self.init(.unread(request, rules)) }

  /// What the writer puts in the name.
  var selector: BodySelector { facts.selector }
  var label: String? { facts.label }
  /// The redacted headers and body, for people.
  var summary: String { facts.summary }

  /// The names of the files for this very body, the best first.
  var ownSelectors: [BodySelector] {
    let facts: Facts = facts
    return [facts.selector == .any ? .empty : facts.selector] + (facts.formerSelector.map { [$0] } ?? [])
  }

  func isAnswered(by other: BodySelector) -> Bool { ownSelectors.contains(other) }

  private var facts: Facts {
    state.withLock { state in
      switch state {
      case .read(let facts): return facts
      case .unread(let request, let rules):
        let facts: Facts = Self.read(request, rules: rules)
        state = .read(facts)
        return facts
      }
    }
  }

  /// `URLSession` calls a POST with no type a form, so the two have one key. In format 1 that depended on the door.
  private static func read(_ request: HTTPRequest, rules: KeyRules) -> Facts {
    guard request.method == "POST", !request.body.isEmpty, rules.matchHeaders.contains("content-type"),
      request.headers["Content-Type"] ?? HTTPRequest.formType == HTTPRequest.formType
    else { return digest(request, rules: rules) }
    var request: HTTPRequest = request
    request.headers["Content-Type"] = HTTPRequest.formType
    var facts: Facts = digest(request, rules: rules)
    request.headers["Content-Type"] = nil
    facts.formerSelector = digest(request, rules: rules).selector
    return facts
  }

  private static func digest(_ request: HTTPRequest, rules: KeyRules) -> Facts {
    var head = ""
    for name in rules.matchHeaders {
      let values: [String] = request.headers.values(name).map {
        rules.secrets.redact(HTTPHeaders.Field(name, $0)).value
      }
      if !values.isEmpty { head += "\(name): \(values.joined(separator: ", "))\n" }
    }
    guard !head.isEmpty || !request.body.isEmpty else { return Facts(selector: .empty) }
    let body = CanonicalBody(request.body, contentType: request.headers["Content-Type"], rules: rules)
    let text: String = head + "\n" + body.text
    let summary: String = String(decoding: text.utf8.prefix(summaryLimit), as: UTF8.self) + "\n"
    return Facts(selector: .digest(Digest.of(text)), label: body.label, summary: summary)
  }
}
