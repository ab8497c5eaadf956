import Foundation

/// A client's part in HTTP: redirects, cookies and challenges. Each hop is asked for afresh, so it may be a fixture
/// or the network.
package struct RedirectFollower: Sendable {
  /// As many as browsers allow.
  package static let hopLimit: Int = 20

  package var answer: @Sendable (HTTPRequest) -> Answer
  package var cookies: CookieJar?
  /// Sees each redirect (the request, its reply, the next request), and may change the next request or refuse with nil.
  package var redirect: (@Sendable (HTTPRequest, HTTPReply, HTTPRequest) async throws -> HTTPRequest?)?
  /// Gives the Authorization to try after a Basic challenge, or nil to let the 401 stand.
  var authorize: (@Sendable (HTTPRequest, HTTPReply, _ realm: String) async throws -> String?)?
  /// More headers that must not leave their origin.
  private let secrets: Secrets

  package init(secrets: Secrets, cookies: CookieJar? = nil, answer: @escaping @Sendable (HTTPRequest) -> Answer) {
    self.secrets = secrets
    self.cookies = cookies
    self.answer = answer
  }

  /// The last hop's reply. It is ready at once if the first hop is, and leads nowhere.
  package func follow(_ request: HTTPRequest) -> Answer {
    let first: Answer = answer(cookies?.addingCookies(to: request) ?? request)
    if case .ready(let reply) = first, reply.status < 300 || reply.status > 401 {
      cookies?.store(from: reply, for: request.url)
      return first
    }
    if case .failed = first { return first }
    return .pending { try await follow(request, from: first) }
  }

  private func follow(_ original: HTTPRequest, from first: Answer) async throws -> HTTPReply {
    var request: HTTPRequest = original
    var reply: HTTPReply = try await first.reply()
    var hops: Int = 0
    while true {
      cookies?.store(from: reply, for: request.url)
      if hops > 0 { reply.redirectedURL = request.url }
      do {
        guard let next = try await nextHop(after: reply, to: request, hops: hops) else { return reply }
        request = next
      } catch {
        reply.body.discard()
        throw error
      }
      reply.body.discard()
      hops += 1
      reply = try await answer(cookies?.addingCookies(to: request) ?? request).reply()
    }
  }

  private func nextHop(after reply: HTTPReply, to request: HTTPRequest, hops: Int) async throws -> HTTPRequest? {
    if let proposed = try Self.redirected(request, by: reply, secrets: secrets) {
      guard hops < Self.hopLimit else {
        throw URLError(.httpTooManyRedirects, "There were more than \(Self.hopLimit) redirects. Look for a loop.")
      }
      guard let redirect else { return proposed }
      return try await redirect(request, reply, proposed)
    }
    guard reply.status == 401, hops < Self.hopLimit, let realm = Self.basicRealm(in: reply.headers),
      let authorization = try await authorize?(request, reply, realm)
    else { return nil }
    var next: HTTPRequest = request
    next.headers["Authorization"] = authorization
    return next
  }

  /// The request that a redirect asks for (RFC 9110, section 15.4), or nil if `reply` is none.
  package static func redirected(_ request: HTTPRequest, by reply: HTTPReply, secrets: Secrets) throws -> HTTPRequest? {
    guard [301, 302, 303, 307, 308].contains(reply.status), let location = reply.headers["Location"] else { return nil }
    guard let url = URL(string: location, relativeTo: request.url)?.absoluteURL, let origin = Origin(url) else {
      let shown: String = Wording.printable(secrets.redact(link: location))
      throw URLError(.unsupportedURL, "A redirect leads to \(shown), which is not an http or https URL.")
    }
    var next: HTTPRequest = request
    next.url = url
    if reply.status == 303 ? request.method != "HEAD" : reply.status <= 302 && request.method == "POST" {
      (next.method, next.body) = ("GET", Data())
      next.headers.fields.removeAll { $0.name.lowercased().hasPrefix("content-") }
    }
    if origin != Origin(request.url) {
      next.headers.fields.removeAll { field in
        ["authorization", "proxy-authorization", "cookie", "host"].contains(field.name.lowercased())
          || secrets.isSecret(header: field.name)
      }
    }
    return next
  }

  private static func basicRealm(in headers: HTTPHeaders) -> String? {
    let offers: String = ", " + headers.values("WWW-Authenticate").joined(separator: ", ")
    guard let basic = offers.range(of: #",\s*Basic\b"#, options: [.regularExpression, .caseInsensitive]) else {
      return nil
    }
    return HTTPHeaders.parameter("realm", in: String(offers[basic.upperBound...])) ?? ""
  }
}
