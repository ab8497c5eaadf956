import Foundation

/// Picks out requests for a stub, a fault or an assertion.
///
/// Write it as a string: an optional method, then a URL or a part of one.
///
/// ```swift
/// "GET https://api.example.com/users/:id"   // `:id` is one segment, and is passed to a closure
/// "POST /login"                             // on any host
/// "*.example.com/img/**"                    // `*` stays within a segment; `**` is any number of them
/// "/search?q=cat*"                          // other parameters may be present too
/// "*.png"                                   // one word: the last component, or the host
/// "*"                                       // everything
/// ```
public struct RequestPattern: Sendable, ExpressibleByStringInterpolation, CustomStringConvertible {
  private enum Segment {
    case glob(String)
    case parameter(String)
    case anyDepth
  }

  /// The pattern as it was written, with secrets blanked.
  public var description: String { Wording.printable(KeyRules().secrets.redact(link: text)) }

  fileprivate var text: String
  private var method: String?
  private var isSecure: Bool?
  private var host: String?
  private var port: Int?
  private var segments: [Segment]?
  private var word: String?
  private var query: [QueryItem] = []
  fileprivate var hasExactQuery: Bool = false
  private var isForPictures: Bool = false
  fileprivate(set) var predicate: (@Sendable (URLRequest) -> Bool)?

  /// Reads a pattern.
  public init(_ pattern: String) {
    text = pattern
    var target = pattern.trimmed
    let (first, rest) = target.cut(at: " ")
    if !first.isEmpty && first.utf8.allSatisfy({ $0.isCapital || ($0.isLetter && rest != nil) }) {
      method = first.uppercased()
      target = rest?.trimmed ?? "*"
    }
    if let handshake = target.handshakeURL { (method, target) = (HTTPRequest.socketMethod, handshake) }
    let (location, items) = target.cut(at: "#").head.cut(at: "?")
    query = (items?.pieces(separatedBy: "&") ?? []).filter { !$0.isEmpty }.map { QueryItem($0).withSpaces }
      .map { QueryItem(name: $0.name, value: $0.value.map(Self.glob(canonical:))) }
    read(location)
  }

  /// Reads a pattern.
  public init(stringLiteral pattern: String) { self.init(pattern) }

  /// The literal parts that every request that it matches has among its ``words(of:key:)``, the most telling first.
  var words: [String] {
    let names = [host, word].compactMap { $0 }.filter { $0 == $0.lowercased() }
    let parameters = query.compactMap { item in item.value.map { item.name + "=" + $0 } }
    return (parameters + globs.reversed() + names).filter { !$0.isEmpty && !$0.contains("*") }
  }

  static func words(of request: HTTPRequest, key: RequestKey) -> Set<String> {
    var words = Set(key.url.folders + ["", key.url.leaf, key.url.origin.host, key.alias?.host ?? ""])
    guard request.url.query != nil else { return words }
    for item in sentQuery(of: request.url) { words.insert(item.name + "=" + (item.value ?? "")) }
    return words
  }

  private var globs: [String] { (segments ?? []).compactMap { if case .glob(let text) = $0 { text } else { nil } } }

  /// The segments that every path that nearly matches has, or an empty one if all those that it names have a `*`.
  /// There is none if it names no path, as `*.png` and `/**` do not.
  var landmarks: [String] {
    let named = isForPictures ? [] : globs.filter { $0.contains { $0 != "*" } }
    let literal = named.filter { !$0.contains("*") }
    return literal.isEmpty && !named.isEmpty ? [""] : literal
  }

  /// Whether the request has its method, and a path that ends in its own, give or take a trailing slash.
  func nearlyMatches(_ key: RequestKey) -> Bool {
    guard method == nil || method == key.method, let segments else { return false }
    let path = key.url.folders + (key.url.leaf.isEmpty ? [] : [key.url.leaf])
    return [path, path + [""]].contains { Self.match([.anyDepth] + segments, to: $0) != nil }
  }

  /// The same, less the requests for data.
  var forPictures: RequestPattern {
    var pattern = self
    pattern.isForPictures = true
    return pattern
  }

  /// The values of the `:name` segments, or nil if the request does not match.
  func match(_ request: HTTPRequest, key: RequestKey) -> [String: String]? {
    let url = key.url
    guard method == nil || method == key.method, isMet(by: url.origin) || key.alias.map(isMet(by:)) == true,
      isWordMet(by: key), isQueryMet(by: request.url), !isForPictures || Placeholder.isWanted(by: key) ?? namesAPlace
    else { return nil }
    var parameters: [String: String] = [:]
    if let segments {
      guard let found = Self.match(segments, to: url.folders + [url.leaf]) else { return nil }
      parameters = found
    }
    return predicate?(request.urlRequest) ?? true ? parameters : nil
  }

  private mutating func read(_ location: String) {
    var rest = location
    for scheme in ["https://", "http://"] where rest.lowercased().hasPrefix(scheme) {
      isSecure = scheme == "https://"
      rest = String(rest.dropFirst(scheme.count))
    }
    let (authority, path) = rest.cut(at: "/")
    guard path != nil || isSecure != nil || authority.contains(":") else {
      word = authority.isEmpty ? nil : Self.glob(canonical: NameText.canonical(authority))
      return
    }
    let isAnyPort = authority.hasSuffix(":*")
    let named = isAnyPort ? String(authority.dropLast(2)) : authority
    if let origin = Origin(isSecure: isSecure ?? true, authority: named) {
      host = Self.glob(canonical: origin.host)
      if !isAnyPort && (isSecure != nil || named.hasSuffix(":\(origin.port)")) { port = origin.port }
    } else if !authority.isEmpty {
      host = authority
    }
    guard path != nil || isSecure != nil else { return }
    let pieces = (path ?? "").pieces(separatedBy: "/")
    segments = pieces.map { piece in
      if piece == "**" { return .anyDepth }
      return piece.hasPrefix(":")
        ? .parameter(String(piece.dropFirst())) : .glob(Self.glob(canonical: NameText.canonical(piece)))
    }
  }

  private static func glob(canonical text: String) -> String {
    text.replacingAll("%2A", with: "*")
  }

  /// Where a request does not say that it wants a picture, a pattern that names its place does.
  private var namesAPlace: Bool {
    predicate != nil || text.dropFirst(method?.count ?? 0).contains { $0.isLetter || $0.isNumber }
  }

  private func isWordMet(by key: RequestKey) -> Bool {
    guard let word, !key.url.leaf.matches(glob: word) else { return true }
    return [key.url.origin, key.alias].contains { $0?.host.matches(glob: word.lowercased()) == true }
  }

  private func isMet(by origin: Origin) -> Bool {
    (isSecure == nil || isSecure == origin.isSecure) && (port == nil || port == origin.port)
      && host.map(origin.host.matches(glob:)) ?? true
  }

  /// The key has lost its secret and ignored parameters, and a pattern may ask for those.
  private static func sentQuery(of url: URL) -> [QueryItem] { NormalizedURL(url)?.query.map(\.withSpaces) ?? [] }

  private func isQueryMet(by url: URL) -> Bool {
    guard hasExactQuery || !query.isEmpty else { return true }
    let sent = Self.sentQuery(of: url)
    func fits(_ item: QueryItem, _ wanted: QueryItem) -> Bool {
      item.name == wanted.name && wanted.value.map((item.value ?? "").matches(glob:)) ?? true
    }
    guard query.allSatisfy({ wanted in sent.contains { fits($0, wanted) } }) else { return false }
    guard hasExactQuery else { return true }
    return sent.count == query.count && sent.allSatisfy { item in query.contains { fits(item, $0) } }
  }

  /// On a mismatch only the latest `**` takes more, which finds every match without exponential backtracking.
  private static func match(_ pattern: [Segment], to path: [String]) -> [String: String]? {
    var parameters: [String: String] = [:]
    var next = 0
    var position = 0
    var retry: (next: Int, position: Int)?
    while position < path.count || next < pattern.count {
      switch next < pattern.count ? pattern[next] : nil {
      case .anyDepth:
        next += 1
        retry = (next, position + 1)
        continue
      case .glob(let glob) where position < path.count && path[position].matches(glob: glob): break
      case .parameter(let name) where position < path.count && !path[position].isEmpty:
        parameters[name] = NameText.decoded(path[position])
      default:
        guard let point = retry, point.position <= path.count else { return nil }
        next = point.next
        position = point.position
        retry = (point.next, point.position + 1)
        continue
      }
      next = next + 1
      position = position + 1
    }
    return parameters
  }
}

/// A ``RequestPattern``, or a `String` that spells one.
public protocol RequestPatternConvertible: Sendable {
  /// The pattern.
  var requestPattern: RequestPattern { get }
}

extension String: RequestPatternConvertible {
  /// The pattern that this string spells.
  public var requestPattern: RequestPattern { RequestPattern(self) }
}

extension RequestPattern: RequestPatternConvertible {
  /// The pattern itself.
  public var requestPattern: RequestPattern { self }
}

extension RequestPatternConvertible where Self == RequestPattern {
  /// Matches the requests for which `predicate` is true. It sees the whole body in `httpBody`, however it was sent.
  public static func matching(_ predicate: @escaping @Sendable (URLRequest) -> Bool) -> RequestPattern {
    var pattern = RequestPattern("*")
    pattern.text = "a predicate"
    pattern.predicate = predicate
    return pattern
  }

  /// Like the pattern, but a request with a query parameter that it does not name is no match.
  public static func exactly(_ pattern: String) -> RequestPattern {
    var exact = RequestPattern(pattern)
    exact.hasExactQuery = true
    return exact
  }
}
