import Foundation

/// Carries one URLSession task through the pipeline and back to its client.
final class Load: Sendable {
  private let original: URLRequest
  private let pipeline: Pipeline
  private let client: any LoadingClient
  private let flight: Flight
  /// Takes the place of the session's cookie storage.
  private let ownCookies: CookieJar?

  init(_ request: URLRequest, pipeline: Pipeline, client: any LoadingClient, flight: Flight, ownCookies: CookieJar?) {
    original = request
    self.pipeline = pipeline
    self.client = client
    self.flight = flight
    self.ownCookies = ownCookies != nil && request.httpShouldHandleCookies ? ownCookies : nil
  }

  func start() {
    do {
      let upload: Upload = try client.upload()
      let authenticator: Authenticator = Authenticator(client: client)
      guard case .data(let body) = upload else {
        return run { [self] in
          let body: Data = try await upload.read(progress: flight.touch)
          try await deliver(follow(body: body, authenticator), sent: body.count, authenticator)
        }
      }
      let answer: Answer = try follow(body: body, authenticator)
      if case .failed(let error) = answer { throw error }
      if case .ready(let reply) = answer, case .data(let data) = reply.body,
        client.acceptsReplyAtOnce(sending: body.count)
      {
        let response: HTTPURLResponse = try reply.response(for: flight.url)
        if flight.end() { return client.finishAtOnce(response, body: data) }
      }
      run { [self] in try await deliver(answer, sent: body.count, authenticator) }
    } catch {
      flight.end()
      fail(URLError(wrapping: error))
    }
  }

  private func run(_ work: @escaping @Sendable () async throws -> Void) {
    flight.run(timeouts: client.settings.timeouts, onFailure: { self.fail($0) }, work: work)
  }

  private func fail(_ error: URLError) {
    client.finish(error: error.failing(at: pipeline.store.rules.secrets.redact(flight.url)))
  }

  private func follow(body: Data, _ authenticator: Authenticator) throws -> Answer {
    var follower: Follower = Follower(
      secrets: pipeline.store.rules.secrets, cookies: ownCookies ?? client.settings.cookies
    ) {
      [self] hop in
      flight.touch()
      return pipeline.answer(hop)
    }
    follower.redirect = { [self] request, reply, next in try await redirect(request, reply, to: next) }
    follower.authorize = { [flight] request, reply, realm in
      try await flight.paused { try await authenticator.authorization(for: request, reply, realm: realm) }
    }
    return follower.follow(try request(body: body))
  }

  private func request(body: Data) throws -> HTTPRequest {
    var request: HTTPRequest = try HTTPRequest(original)
    if ownCookies == nil && client.settings.addsCookies { client.settings.cookies?.removeStoredCookies(from: &request) }
    request.onProgress = flight.touch
    if !client.settings.additionalHeaders.fields.isEmpty {
      request.headers.fields += client.settings.additionalHeaders.fields.filter { request.headers[$0.name] == nil }
    }
    guard !body.isEmpty else { return request }
    // Both as URLSession itself does.
    guard request.method != "GET" else {
      throw URLError(.dataLengthExceedsMaximum, "A GET cannot have a body. Set httpMethod.")
    }
    if request.method == "POST" && request.headers["Content-Type"] == nil {
      request.headers["Content-Type"] = CanonicalBody.formType
    }
    request.body = body
    request.onUpload = { [flight, client] sent in
      flight.touch()
      client.didSend(sent, of: body.count)
    }
    return request
  }

  private func redirect(_ request: HTTPRequest, _ reply: HTTPReply, to proposed: HTTPRequest) async throws
    -> HTTPRequest?
  {
    client.didSend(request.body.count, of: request.body.count)
    let response: HTTPURLResponse = try reply.response(for: request.url)
    guard let chosen = try await flight.paused({ try await client.redirect(from: response, to: proposed.urlRequest) })
    else { return nil }
    var next: HTTPRequest = try HTTPRequest(chosen)
    next.body = try await Upload(chosen).read(progress: flight.touch)
    (next.onUpload, next.onProgress) = (proposed.onUpload, proposed.onProgress)
    return next
  }

  private func deliver(_ answer: Answer, sent: Int, _ authenticator: Authenticator) async throws {
    let reply: HTTPReply = try await answer.reply()
    let body: ReplyBody = flight.watch(reply.body)
    authenticator.conclude(status: reply.status)
    client.didSend(sent, of: sent)
    let response: HTTPURLResponse = try reply.response(for: flight.url)
    if try await flight.paused({ try await client.receive(response) }) {
      let pieces: any BodyStream = body.pieces()
      while let piece = try await pieces.next() { try await flight.paused { try await client.receive(piece) } }
    } else {
      let whole: Data = try await body.collect()
      try await flight.paused { try await client.receive(whole) }
    }
    if flight.end() { client.finish(error: nil) }
  }
}
