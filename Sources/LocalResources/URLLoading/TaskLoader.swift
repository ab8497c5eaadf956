import Foundation

/// Carries one URLSession task through the pipeline and back to its client.
final class TaskLoader: Sendable {
  private let original: URLRequest
  private let route: ServiceRoute
  private let client: any LoadingClient
  private let runner: RequestRunner
  /// Takes the place of the session's cookie storage.
  private let ownCookies: CookieJar?
  private var pipeline: Pipeline { route.pipeline }

  init(_ request: URLRequest, route: ServiceRoute, client: any LoadingClient, runner: RequestRunner) {
    original = request
    self.route = route
    self.client = client
    self.runner = runner
    let keepsCookies: Bool = route.isolation == .credentialsAndCookies || !client.settings.isSessionKnown
    ownCookies = keepsCookies && request.httpShouldHandleCookies ? route.pipeline.clientStorage.cookies : nil
  }

  func start() {
    do {
      let upload: Upload = try client.upload()
      let authenticator: Authenticator = Authenticator(
        client: client, own: route.isolation == .none ? nil : pipeline.clientStorage)
      guard case .data(let body) = upload else {
        return run { [self] in
          let body: Data = try await upload.read(progress: runner.touch)
          try await deliver(follow(body: body, authenticator), sent: body.count, authenticator)
        }
      }
      let answer: Answer = try follow(body: body, authenticator)
      if case .failed(let error) = answer { throw error }
      if case .ready(let reply) = answer, case .data(let data) = reply.body,
        client.acceptsReplyAtOnce(sending: body.count)
      {
        let response: HTTPURLResponse = try route.response(from: reply, for: runner.url)
        if runner.end() { return client.finishAtOnce(response, body: data) }
      }
      run { [self] in try await deliver(answer, sent: body.count, authenticator) }
    } catch {
      fail(URLError(wrapping: error))
    }
  }

  private func run(_ work: @escaping @Sendable () async throws -> Void) {
    runner.run(timeouts: client.settings.timeouts, onFailure: { self.fail($0) }, work: work)
  }

  private func fail(_ error: URLError) {
    client.finish(error: runner.fail(error).failing(at: pipeline.store.rules.secrets.redact(runner.url)))
  }

  private func follow(body: Data, _ authenticator: Authenticator) throws -> Answer {
    var follower: RedirectFollower = RedirectFollower(
      secrets: pipeline.store.rules.secrets, cookies: ownCookies ?? client.settings.cookies
    ) {
      [self] hop in
      runner.touch()
      return pipeline.answer(hop, in: runner)
    }
    follower.redirect = { [self] request, reply, next in try await redirect(request, reply, to: next) }
    follower.authorize = { [runner] request, reply, realm in
      try await runner.paused { try await authenticator.authorization(for: request, reply, realm: realm) }
    }
    return follower.follow(try request(body: body))
  }

  private func request(body: Data) throws -> HTTPRequest {
    var request: HTTPRequest = try HTTPRequest(original)
    if ownCookies == nil && client.settings.addsCookies { client.settings.cookies?.removeStoredCookies(from: &request) }
    request.connectionLimit = client.settings.connectionLimit
    request.onProgress = { [runner, client, total = body.count] progress in
      runner.note(progress)
      if case .sent(let count) = progress { client.didSend(count, of: total) }
    }
    if !client.settings.additionalHeaders.fields.isEmpty {
      request.headers.fields += client.settings.additionalHeaders.fields.filter { request.headers[$0.name] == nil }
    }
    try request.setBodyAsSessionsDo(body)
    return request
  }

  private func redirect(_ request: HTTPRequest, _ reply: HTTPReply, to proposed: HTTPRequest) async throws
    -> HTTPRequest?
  {
    client.didSend(request.body.count, of: request.body.count)
    let response: HTTPURLResponse = try reply.response(for: request.url)
    guard let chosen = try await runner.paused({ try await client.redirect(from: response, to: proposed.urlRequest) })
    else { return nil }
    var next: HTTPRequest = try HTTPRequest(chosen)
    next.body = try await Upload(chosen).read(progress: runner.touch)
    next.onProgress = proposed.onProgress
    next.connectionLimit = proposed.connectionLimit
    return next
  }

  private func deliver(_ answer: Answer, sent: Int, _ authenticator: Authenticator) async throws {
    let reply: HTTPReply = try await answer.reply()
    let body: ReplyBody = runner.watch(reply.body)
    authenticator.conclude(status: reply.status)
    client.didSend(sent, of: sent)
    let response: HTTPURLResponse = try route.response(from: reply, for: runner.url)
    if try await runner.paused({ try await client.receive(response) }) {
      let pieces: any BodyStream = body.pieces()
      while let piece = try await pieces.next() { try await runner.paused { try await client.receive(piece) } }
    } else {
      let whole: Data = try await body.collect()
      try await runner.paused { try await client.receive(whole) }
    }
    if runner.end() { client.finish(error: nil) }
  }
}
