import Foundation
import LocalResourcesNetwork

/// One service as the app meets it: the pipeline, what is loading, and the service's own cookies and credentials. Those
/// are for requests that have no session, or must not share their session's.
final class PipelineClient: Sendable {
  let pipeline: Pipeline
  let running: RunningRequests = .init()
  let cookies: CookieJar = .init()
  private let madeCredentials: Synchronized<URLCredentialStorage?> = .init(nil)

  init(_ pipeline: Pipeline) { self.pipeline = pipeline }

  var rules: KeyRules { pipeline.store.rules }
  var secrets: Secrets { rules.secrets }

  var credentials: URLCredentialStorage? {
    madeCredentials.withLock { storage in
      storage = storage ?? URLSessionConfiguration.ephemeral.urlCredentialStorage
      return storage
    }
  }

  func forgetCookiesAndCredentials() {
    cookies.forgetAll()
    madeCredentials.withLock { $0 = nil }
  }

  /// In another run the cancel may come a moment later, so the request takes its turn in a test's recording either way.
  func noteCancelledAtStart(_ request: URLRequest, in runner: RequestRunner) {
    guard pipeline.recorder?.test != nil || pipeline.store.hasOwnRecording, var http = try? HTTPRequest(request),
      (try? http.setBodyAsSessionsDo(request.httpBody ?? Data())) != nil
    else { return }
    _ = pipeline.answer(http, in: runner)
    runner.abort(URLError(.cancelled))
  }

  /// The last hop's reply. A body that is a stream or a file is read whole first.
  /// - Parameter prepare: Makes the first hop's request, given the body.
  func answer(
    sending upload: Upload, in runner: RequestRunner, cookies: CookieJar?,
    delegate: (any RedirectFollower.Delegate)? = nil,
    prepare: @escaping @Sendable (Data) throws -> HTTPRequest
  ) -> Answer {
    let follower = RedirectFollower(secrets: secrets, cookies: cookies, delegate: delegate) { [pipeline] hop in
      runner.touch()
      return pipeline.answer(hop, in: runner)
    }
    if case .data(let body) = upload { return Answer { follower.follow(try prepare(body)) } }
    return .pending { try await follower.follow(prepare(upload.read(progress: runner.touch))).reply() }
  }
}

/// What a request must keep to its service, and out of the storage that all sessions share.
enum Isolation {
  case none, credentials, credentialsAndCookies
}

extension HTTPReply {
  func response(for url: URL) throws -> HTTPURLResponse {
    let response = HTTPURLResponse(
      url: redirectedURL ?? url, statusCode: status, httpVersion: "HTTP/1.1", headerFields: headers.joined)
    guard let response else { throw URLError(.badServerResponse, "Foundation refused a reply with status \(status).") }
    return response
  }
}

/// Carries a request that has no `URLSession` through the pipeline, and collects the reply.
final class DirectLoader: ReplyReceiver {
  typealias Loaded = (body: Data, head: HTTPReply)

  private let runner: RequestRunner
  private let result: Promise<Loaded> = .init()

  private init(runner: RequestRunner) { self.runner = runner }

  static func load(_ request: URLRequest, by client: PipelineClient) async throws -> Loaded {
    let head = try HTTPRequest(request)
    let runner = RequestRunner(method: head.method, url: head.url, running: client.running)
    let loader = DirectLoader(runner: runner)
    do {
      try Task.checkCancellation()
      let answer = client.answer(sending: Upload(request), in: runner, cookies: client.cookies) { body in
        var whole = head
        try whole.setBodyAsSessionsDo(body)
        whole.onProgress = runner.note
        return whole
      }
      runner.run(answer, for: loader, timeouts: RequestRunner.Timeouts(idle: request.timeoutInterval))
      if let loaded = loader.result.current { return try loaded.get() }
      return try await loader.result.value()
    } catch {
      let error = URLError(wrapping: error)
      runner.abort(error)
      runner.noteCallerGot(error)
      throw error.failing(at: client.secrets.redact(head.url))
    }
  }

  func takeAtOnce(_ reply: HTTPReply) -> Bool {
    guard case .data(let body) = reply.body else { return false }
    if runner.end() { result.fulfil((body, reply)) }
    return true
  }

  func take(_ reply: HTTPReply) async throws {
    let body = try await reply.body.collect()
    if runner.end() { result.fulfil((body, reply)) }
  }

  func fail(_ error: URLError) { result.resolve(.failure(error)) }
}
