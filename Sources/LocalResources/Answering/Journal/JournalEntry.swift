import Foundation

/// One request that a service has seen. Each hop of a redirect is an entry of its own.
public struct JournalEntry: Sendable, CustomStringConvertible {
  /// How a request ended.
  public enum Outcome: Sendable, Equatable {
    /// It has not ended yet.
    case loading
    /// The whole reply was given.
    case replied(status: Int)
    /// No fixture answered, and the mode forbade the network.
    case missed
    /// It failed or was cancelled, perhaps half way through the body.
    case failed(URLError.Code)
  }

  /// The request as it was sent, secrets included, with the body in `httpBody`. A body over 32 MiB is left out.
  public var request: URLRequest { sent.urlRequest }
  /// What answered. Nil if nothing has.
  public internal(set) var tier: FixtureTier?
  /// The fixture that answered.
  public var file: URL? { path.map { URL(fileURLWithPath: $0, isDirectory: false) } }
  /// How it ended.
  public internal(set) var outcome: Outcome = .loading

  /// Whether the ``file`` has a wildcard in its path. Its ``tier`` is then `path`.
  public var isWildcard: Bool { features.contains(.wildcard) }
  /// Whether a made-up picture answered. Its ``tier`` is then `stub`.
  public var isPlaceholder: Bool { features.contains(.placeholder) }

  var features: [Feature] = []
  package internal(set) var sent: HTTPRequest
  package let key: RequestKey
  let rules: KeyRules
  var path: String?
  /// Whether the outcome is the caller's own, which nothing that happens later in the pipeline may replace.
  var isFinal: Bool = false

  /// The URL with secrets blanked.
  package var shownURL: String { Wording.printable(rules.secrets.redact(sent.url)) }

  /// The headers with secrets blanked.
  package var shownHeaders: HTTPHeaders { HTTPHeaders(sent.headers.fields.map { rules.secrets.redact($0) }) }

  /// A JSON body with secrets blanked.
  package var shownJSON: JSONTree? {
    try? JSONTree(rules.secrets.redact(body: sent.body, contentType: "application/json"), name: "")
  }

  /// The body as it is matched, with secrets blanked: text with no known structure is only described.
  package var shownBody: String {
    var bare: HTTPRequest = sent
    bare.headers.fields.removeAll { !$0.name.lowercased().hasPrefix("content-") }
    // The summary starts with the matched headers, if any, and a blank line.
    let lines: [String] = ((try? RequestKey(bare, rules: rules).body.summary) ?? "").pieces(separatedBy: "\n")
    return lines.drop { !$0.isEmpty }.joined(separator: "\n").trimmed
  }

  /// One line, with secrets blanked.
  public var description: String {
    let end: String =
      switch outcome {
      case .loading: "loading"
      case .replied(let status): String(status)
      case .missed: "miss"
      case .failed(let code): "failed with URLError \(code.rawValue)"
      }
    let source: [String] = [how(), path.map(Wording.printable)].compactMap { $0 }
    return "\(sent.method) \(shownURL) -> \(end)" + (source.isEmpty ? "" : " (\(source.joined(separator: ": ")))")
  }

  /// The tier, and what else went into the reply.
  package func how(afterTier words: String = "") -> String? {
    tier.map { ([$0.rawValue + words] + features.map(\.rawValue)).joined(separator: ", ") }
  }

  /// Decodes the request's JSON body.
  public func decode<Value: Decodable>(_ type: Value.Type, decoder: JSONDecoder = JSONDecoder()) throws -> Value {
    try decoder.decode(type, from: sent.body, name: "The body of \(sent.method) \(shownURL)")
  }

  package func matches(_ pattern: RequestPattern) -> Bool { pattern.match(sent, key: key) != nil }
}
