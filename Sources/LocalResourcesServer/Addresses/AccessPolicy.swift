import Foundation
import LocalResources
import LocalResourcesNetwork

/// Who may ask the server, and who may give it orders.
struct AccessPolicy: Sendable {
  private static let tokenName: String = "fixture-token"

  let token: String = (UUID().uuidString + UUID().uuidString).filter { $0 != "-" }.lowercased()
  /// Off loopback, anyone on the network could ask.
  let needsToken: Bool
  private let hosts: [String]

  init(address: String, allowedHosts: [String]) throws {
    guard address.pieces(separatedBy: ".").count == 4, address == "255.255.255.255" || inet_addr(address) != .max else {
      throw FixtureError(
        "'\(Wording.printable(address))' is no address to listen on. Give an IPv4 address, such as 0.0.0.0.")
    }
    if let odd = allowedHosts.first(where: { Origin(isSecure: false, authority: $0)?.host != $0.lowercased() }) {
      throw FixtureError(
        "'\(Wording.printable(odd))' is no host. Give a name alone, such as 10.0.2.2, with no scheme or port.")
    }
    needsToken = !address.hasPrefix("127.")
    hosts = allowedHosts.map { $0.lowercased() } + [address]
  }

  func admits(hostHeader host: String) -> Bool {
    needsToken || AddressBook.isLoopback(hostHeader: host)
      || Origin(isSecure: false, authority: host).map { hosts.contains($0.host) } == true
  }

  func hasToken(_ request: IncomingRequest) -> Bool {
    isToken(request.headers[Relay.tokenHeader])
      || Self.cookies(in: request.headers).contains { isToken(Self.value(in: $0)) }
  }

  /// Also for a token in the URL, which must go no further.
  func challenges(_ request: IncomingRequest) -> Bool {
    needsToken && (!hasToken(request) || request.target.contains(Self.tokenName + "="))
  }

  /// What a request with no token gets. A browser brings it in a URL once, and is given a cookie.
  func challenge(_ request: IncomingRequest) -> HTTPReply {
    let (path, query) = request.target.cut(at: "?")
    guard isToken(query.flatMap(Self.value(in:))), path.hasPrefix("/"), !path.hasPrefix("//") else {
      return Refusal(
        403,
        "This server needs its token. Send it as \(Relay.tokenHeader), or open a page with ?\(Self.tokenName)=TOKEN."
      ).reply
    }
    return HTTPReply(
      status: 307,
      headers: ["Location": path, "Set-Cookie": "\(Self.tokenName)=\(token); Path=/; HttpOnly; SameSite=Strict"])
  }

  /// The token is for this server alone, and must reach neither the journal nor an origin.
  func removeToken(from headers: inout HTTPHeaders) {
    headers[Relay.tokenHeader] = nil
    guard needsToken else { return }
    let others = Self.cookies(in: headers).filter { Self.value(in: $0) == nil }
    headers["Cookie"] = others.isEmpty ? nil : others.joined(separator: "; ")
  }

  private static func cookies(in headers: HTTPHeaders) -> [String] {
    headers.values("Cookie").flatMap { $0.pieces(separatedBy: ";") }.map(\.trimmed)
  }

  /// Whether a browser has sent it on behalf of a page that is not the server's own.
  static func isFromAnotherOrigin(_ request: IncomingRequest) -> Bool {
    if let site = request.headers["Sec-Fetch-Site"], site != "same-origin" && site != "none" { return true }
    return request.headers["Origin"].map { !$0.equalsIgnoringCase("http://" + (request.headers["Host"] ?? "")) }
      ?? false
  }

  private static func value(in item: String) -> String? {
    item.hasPrefix(tokenName + "=") ? item.cut(at: "=").tail : nil
  }

  /// It takes as long wherever the two differ.
  private func isToken(_ given: String?) -> Bool {
    guard let given, given.utf8.count == token.utf8.count else { return false }
    return zip(given.utf8, token.utf8).reduce(0) { $0 | ($1.0 ^ $1.1) } == 0
  }
}

/// Which other web pages may read replies: none, unless they were named.
struct CrossOriginPolicy: Sendable {
  private let allowed: Set<String>

  init(origins: [String]) throws {
    allowed = Set(
      try origins.map { text in
        // A web view's page may have a scheme of its own, as in capacitor://localhost.
        let hasOwnScheme = text.contains("://") && !text.lowercased().hasPrefix("http")
        return text == "*" || hasOwnScheme ? text : try AddressBook.origin(named: text).description
      })
  }

  /// The answer to a browser's question whether it may send a request, if it may.
  func preflight(_ request: IncomingRequest) -> HTTPReply? {
    guard request.method == "OPTIONS", let method = request.headers["Access-Control-Request-Method"],
      allowedOrigin(of: request.headers) != nil
    else { return nil }
    var headers: HTTPHeaders = ["Access-Control-Allow-Methods": method]
    headers["Access-Control-Allow-Headers"] = request.headers["Access-Control-Request-Headers"]
    return HTTPReply(status: 204, headers: headers)
  }

  /// - Parameter keepsStored: For a proxy request, where the browser believes that it talks to the real origin.
  ///   Otherwise a recorded `Access-Control-Allow-Origin: *` would open the fixture to every site that the user visits.
  func apply(to headers: inout HTTPHeaders, for request: HTTPHeaders, keepsStored: Bool) {
    guard let origin = allowedOrigin(of: request) else {
      if !keepsStored { headers["Access-Control-Allow-Origin"] = nil }
      return
    }
    headers["Access-Control-Expose-Headers"] = headers.fields.map(\.name).joined(separator: ", ")
    headers["Access-Control-Allow-Origin"] = origin
    headers["Access-Control-Allow-Credentials"] = "true"
    headers.append("Vary", "Origin")
  }

  func allowedOrigin(of request: HTTPHeaders) -> String? {
    request["Origin"].flatMap { allowed.isDisjoint(with: ["*", $0]) ? nil : $0 }
  }
}
