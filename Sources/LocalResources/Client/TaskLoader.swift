import Foundation
import LocalResourcesNetwork

/// Carries one `URLSession` task through the pipeline and back to its caller.
final class TaskLoader: Sendable {
  private let original: URLRequest
  private let service: PipelineClient
  private let client: any LoadingClient
  private let runner: RequestRunner
  private let authenticator: Authenticator
  private let cookies: CookieJar?
  private let bodySize: Synchronized<Int> = .init(0)

  init(
    _ request: URLRequest, service: PipelineClient, isolation: Isolation, client: any LoadingClient,
    runner: RequestRunner
  ) {
    original = request
    self.service = service
    self.client = client
    self.runner = runner
    let settings = client.settings
    let keepsCredentials = isolation != .none && settings.credentials === URLCredentialStorage.shared
    authenticator = Authenticator(client: client, own: keepsCredentials ? service : nil)
    if !settings.isSessionKnown {
      cookies = request.httpShouldHandleCookies ? service.cookies : nil
    } else if isolation == .credentialsAndCookies && settings.sharesCookies {
      cookies = settings.cookies?.storing(in: service.cookies)
    } else {
      cookies = settings.cookies
    }
  }

  func start() {
    let answer = Answer {
      service.answer(
        sending: try client.upload(), in: runner, cookies: cookies, delegate: self,
        prepare: { try self.firstRequest(body: $0) })
    }
    runner.run(answer, for: self, timeouts: client.settings.timeouts)
  }

  private func firstRequest(body: Data) throws -> HTTPRequest {
    let settings = client.settings
    var request = try HTTPRequest(original)
    if settings.addsCookies { cookies?.removeStoredCookies(from: &request) }
    if !settings.additionalHeaders.fields.isEmpty {
      request.headers.fields += settings.additionalHeaders.fields.filter { request.headers[$0.name] == nil }
    }
    request.connectionLimit = settings.connectionLimit
    request.onProgress = { [runner, client, total = body.count] progress in
      runner.note(progress)
      if case .sent(let count) = progress { client.didSend(count, of: total) }
    }
    if let transport = settings.transport {
      request.sendAsItsSession = { [runner, client] hop in
        try await transport().send(hop) { challenge in
          let asked = URLAuthenticationChallenge(authenticationChallenge: challenge, sender: ChallengeSender())
          return try await runner.paused { try await client.answer(asked) }
        }
      }
    }
    try request.setBodyAsSessionsDo(body)
    if !body.isEmpty { bodySize.withLock { $0 = body.count } }
    return request
  }
}

extension TaskLoader: RedirectFollower.Delegate {
  func request(after reply: HTTPReply, to request: HTTPRequest, proposing proposed: HTTPRequest) async throws
    -> HTTPRequest?
  {
    client.didSend(request.body.count, of: request.body.count)
    let response = try client.response(from: reply, for: request.url)
    guard let chosen = try await runner.paused({ try await client.redirect(from: response, to: proposed.urlRequest) })
    else { return nil }
    var next = try HTTPRequest(chosen)
    next.body = try await Upload(chosen).read(progress: runner.touch)
    next.onProgress = proposed.onProgress
    next.sendAsItsSession = proposed.sendAsItsSession
    next.connectionLimit = proposed.connectionLimit
    return next
  }

  func authorization(after reply: HTTPReply, to request: HTTPRequest, realm: String) async throws -> String? {
    try await runner.paused { try await authenticator.authorization(for: request, reply, realm: realm) }
  }
}

extension TaskLoader: ReplyReceiver {
  func takeAtOnce(_ reply: HTTPReply) throws -> Bool {
    guard case .data(let data) = reply.body, client.acceptsReplyAtOnce(sending: bodySize.current) else { return false }
    let response = try client.response(from: reply, for: runner.url)
    if runner.end() { client.finishAtOnce(response, body: data) }
    return true
  }

  func take(_ reply: HTTPReply) async throws {
    authenticator.conclude(status: reply.status)
    client.didSend(bodySize.current, of: bodySize.current)
    let response = try client.response(from: reply, for: runner.url)
    if try await runner.paused({ try await client.receive(response) }) {
      let pieces = reply.body.pieces()
      while let piece = try await pieces.next() { try await runner.paused { try await client.receive(piece) } }
    } else {
      let whole = try await reply.body.collect()
      try await runner.paused { try await client.receive(whole) }
    }
    if runner.end() { client.finish(error: nil) }
  }

  func fail(_ error: URLError) { client.finish(error: error.failing(at: service.secrets.redact(runner.url))) }
}
