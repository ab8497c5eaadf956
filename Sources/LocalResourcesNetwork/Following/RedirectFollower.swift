import Foundation
import LocalResourcesCore

/// The one loop that follows redirects, with the cookies and challenges that come on the way. Each hop is asked for
/// afresh, so it may be a fixture or the network. It changes thread only where an answer or the app makes it wait.
package final class RedirectFollower: Sendable {
  /// The app's say in where a request goes next.
  package protocol Delegate: Sendable {
    /// May change the request that a redirect proposes, or refuse it with nil.
    func request(after reply: HTTPReply, to request: HTTPRequest, proposing next: HTTPRequest) async throws
      -> HTTPRequest?
    /// The Authorization to try after a Basic challenge, or nil to let the 401 stand.
    func authorization(after reply: HTTPReply, to request: HTTPRequest, realm: String) async throws -> String?
  }

  /// As many as browsers allow.
  package static let hopLimit: Int = 20

  private let answer: @Sendable (HTTPRequest) throws -> Answer
  private let cookies: CookieJar?
  private let delegate: (any Delegate)?
  /// More headers that must not leave their origin.
  private let secrets: Secrets

  package init(
    secrets: Secrets, cookies: CookieJar? = nil, delegate: (any Delegate)? = nil,
    answer: @escaping @Sendable (HTTPRequest) throws -> Answer
  ) {
    self.secrets = secrets
    self.cookies = cookies
    self.delegate = delegate
    self.answer = answer
  }

  /// The last hop's reply.
  package func follow(_ request: HTTPRequest) -> Answer { follow(request, hops: 0) }

  private func follow(_ request: HTTPRequest, hops: Int) -> Answer {
    Answer { try answer(cookies?.addingCookies(to: request) ?? request) }.then { [self] reply in
      cookies?.store(from: reply, for: request.url)
      var reply = reply
      if hops > 0 { reply.redirectedURL = request.url }
      guard reply.status >= 300 && reply.status <= 401 else { return .ready(reply) }
      do {
        return try goOn(from: reply, to: request, hops: hops)
      } catch {
        reply.body.discard()
        throw error
      }
    }
  }

  private func goOn(from reply: HTTPReply, to request: HTTPRequest, hops: Int) throws -> Answer {
    if let proposed = try Self.redirected(request, by: reply, secrets: secrets) {
      guard hops < Self.hopLimit else {
        throw URLError(.httpTooManyRedirects, "There were more than \(Self.hopLimit) redirects. Look for a loop.")
      }
      guard let delegate else { return follow(proposed, leaving: reply, hops: hops) }
      return asking(after: reply, hops: hops) {
        try await delegate.request(after: reply, to: request, proposing: proposed)
      }
    }
    guard let delegate, reply.status == 401, hops < Self.hopLimit, let realm = Self.basicRealm(in: reply.headers) else {
      return .ready(reply)
    }
    return asking(after: reply, hops: hops) {
      var next = request
      guard let authorization = try await delegate.authorization(after: reply, to: request, realm: realm) else {
        return nil
      }
      next.headers["Authorization"] = authorization
      return next
    }
  }

  private func asking(after reply: HTTPReply, hops: Int, _ ask: @escaping @Sendable () async throws -> HTTPRequest?)
    -> Answer
  {
    .pending { [self] in
      do {
        guard let next = try await ask() else { return reply }
        return try await follow(next, leaving: reply, hops: hops).reply()
      } catch {
        reply.body.discard()
        throw error
      }
    }
  }

  private func follow(_ next: HTTPRequest, leaving reply: HTTPReply, hops: Int) -> Answer {
    reply.body.discard()
    guard Origin(next.url) != nil else { return .failed(Self.refusal(of: next.url.absoluteString, secrets: secrets)) }
    return follow(next, hops: hops + 1)
  }

  /// The request that a redirect asks for (RFC 9110, section 15.4), or nil if `reply` is none.
  private static func redirected(_ request: HTTPRequest, by reply: HTTPReply, secrets: Secrets) throws -> HTTPRequest? {
    guard let location = reply.redirectLocation else { return nil }
    guard let url = URL(reference: location, at: request.url) else { throw refusal(of: location, secrets: secrets) }
    var next = request
    next.url = url
    if reply.status == 303 ? request.method != "HEAD" : reply.status <= 302 && request.method == "POST" {
      next.method = "GET"
      next.body = Data()
      next.headers.fields.removeAll { $0.name.lowercased().hasPrefix("content-") }
    }
    if Origin(url) != Origin(request.url) {
      next.headers.fields.removeAll { field in
        ["authorization", "proxy-authorization", "cookie", "host"].contains(field.name.lowercased())
          || secrets.isSecret(header: field.name)
      }
    }
    return next
  }

  private static func refusal(of location: String, secrets: Secrets) -> URLError {
    let shown = Wording.printable(secrets.redact(link: location))
    return URLError(.unsupportedURL, "A redirect leads to \(shown), which is not an http or https URL.")
  }

  private static func basicRealm(in headers: HTTPHeaders) -> String? {
    let offers = ", " + headers.values("WWW-Authenticate").joined(separator: ", ")
    guard let basic = offers.range(of: #",\s*Basic\b"#, options: [.regularExpression, .caseInsensitive]) else {
      return nil
    }
    return HTTPHeaders.parameter("realm", in: String(offers[basic.upperBound...])) ?? ""
  }
}
