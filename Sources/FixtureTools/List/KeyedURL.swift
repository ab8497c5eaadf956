import Foundation
import LocalResourcesCore

/// What a request has that a plain GET lacks.
struct Payload: Sendable {
  let method: String
  var body: RequestBody?
  /// With their variables blanked. They say how the body is read.
  let headers: HTTPHeaders

  /// Nil for a plain GET.
  init?(_ options: EntryOptions) throws {
    guard options.method != nil || options.body != nil else { return nil }
    var headers = HTTPHeaders(try options.headers.map { $0.with(value: try Variables.blanked($0.value)) })
    if let body = options.body, headers["Content-Type"] == nil { headers["Content-Type"] = body.impliedType }
    method = options.method ?? "POST"
    body = options.body
    self.headers = headers
  }

  var contentType: String? { headers["Content-Type"] }

  /// Whether sending it again changes nothing on the server.
  var isSafe: Bool {
    let headers: HTTPHeaders = contentType.map { ["Content-Type": $0] } ?? [:]
    let sent = method == "POST" ? try? body?.filled(type: contentType) : nil
    return HTTPRequest(method: method, url: URL(fileURLWithPath: "/"), headers: headers, body: sent ?? Data()).onlyReads
  }

  func key(at url: URL, rules: KeyRules) throws -> RequestKey {
    let data = try body?.filled(type: contentType) ?? Data()
    return try RequestKey(HTTPRequest(method: method, url: url, headers: headers, body: data), rules: rules)
  }
}

/// A request, and the key that it is stored and locked under.
final class KeyedURL: Sendable {
  let url: URL
  let key: RequestKey
  let payload: Payload?
  /// The lock's spelling: the URL, and for any request but a plain GET `#METHOD-DIGEST`. It holds no secret.
  let plainID: String
  /// For the request of a line whose headers choose another reply than an earlier line's do.
  let conditions: Conditions?
  /// The ``plainID``, and for a variant `#METHOD~MARK`.
  let id: String

  /// - Parameter ledger: Knows the credentials that were sent for the reply that led here.
  convenience init(
    _ url: URL, payload: Payload? = nil, rules: KeyRules, ledger: SecretLedger? = nil, isRedirect: Bool = false
  ) throws {
    var key = try payload?.key(at: url, rules: rules) ?? RequestKey(url: url, rules: rules)
    if let locked = key.lockedURL(rules: rules, isRedirect: isRedirect) {
      key.url = locked
    } else if let ledger {
      key.hide(knownTo: ledger)
    }
    self.init(url, key: key, payload: payload)
  }

  private init(_ url: URL, key: RequestKey, payload: Payload?, conditions: Conditions? = nil) {
    self.url = url
    self.key = key
    self.payload = payload
    self.conditions = conditions
    let request = payload.map { "#" + $0.method + (key.bodyDigest.map { "-" + $0 } ?? "") }
    plainID = key.url.description + (request ?? "")
    let mark = conditions.map { (request == nil ? "#GET~" : "~") + ContentHash.mark(of: $0.lines) }
    id = mark.map { [plainID] in plainID + $0 } ?? plainID
  }

  /// Nil for the ``id`` of any other request.
  static func plainID(ofVariant id: String) -> String? {
    guard case (let url, let fragment?) = id.cut(at: "#"), case (let request, _?) = fragment.cut(at: "~") else {
      return nil
    }
    return request == "GET" ? url : url + "#" + request
  }

  func under(_ conditions: Conditions?) -> KeyedURL {
    conditions == self.conditions ? self : KeyedURL(url, key: key, payload: payload, conditions: conditions)
  }

  /// Where its reply goes, unless another name is in the way.
  func likelyPath(for headers: HTTPHeaders) -> String {
    FixturePath.preferred(for: key.url, name: FixtureName(key: key, contentType: headers["Content-Type"]))
  }

  /// What a `RedirectFollower` starts from.
  var firstHop: HTTPRequest { HTTPRequest(method: key.method, url: url) }

  /// The request that a redirect has made of this one.
  func redirected(to hop: HTTPRequest, rules: KeyRules, ledger: SecretLedger? = nil) throws -> KeyedURL {
    try KeyedURL(
      hop.url, payload: hop.method == key.method ? payload : nil, rules: rules, ledger: ledger, isRedirect: true
    ).under(Origin(hop.url) == key.url.origin ? conditions : nil)
  }

  /// This request and its key, at the same URL with the secrets in it.
  func withSecrets(of live: KeyedURL) -> KeyedURL {
    KeyedURL(live.url, key: key.carrying(secretsOf: live.key), payload: payload, conditions: conditions)
  }

  /// Whether the two are one URL but for a secret, if only in the eyes of an older lock.
  func stands(for other: KeyedURL) -> Bool {
    var withoutKey = key.url
    withoutKey.query.removeAll { $0.name.equalsIgnoringCase("key") && $0.value == Wildcard.secret }
    return ([key.url, withoutKey] + key.formerURLs).contains(other.key.url)
  }

  /// Whether it came from a stored document or the list, with a secret blanked.
  var lacksSecret: Bool { url.absoluteString.holds(Secrets.placeholder) }

  /// Whether its URL or its body has a secret, blanked or not.
  var holdsSecret: Bool { lacksSecret || !key.urlSecrets.isEmpty || !key.body.secrets.isEmpty }

  var isSafe: Bool { payload?.isSafe ?? true }
}

extension RequestKey {
  /// The URL that an older lock has it under, and that it must keep.
  /// - Parameter isRedirect: No list spells out a redirect's target, so a lock may have it without a parameter that is data now.
  func lockedURL(rules: KeyRules, isRedirect: Bool = false) -> NormalizedURL? {
    guard let isLocked = rules.isLocked else { return nil }
    return formerURLs.first { former in
      let keepsAsMuch = former.path != url.path || former.query.count >= url.query.count
      return (keepsAsMuch || (isRedirect && !isLocked(url.description))) && isLocked(former.description)
    }
  }

  /// Nil if it has no body, or stands for any.
  var bodyDigest: String? {
    if case .digest(let digest) = FixtureName(key: self, contentType: nil).body { digest } else { nil }
  }
}
