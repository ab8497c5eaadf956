import Foundation
import LocalResourcesCore

package typealias ChallengeAnswer = (disposition: URLSession.AuthChallengeDisposition, credential: URLCredential?)
package typealias ChallengeHandler = @Sendable (URLAuthenticationChallenge) async throws -> ChallengeAnswer

/// The network through `URLSession`: for an app's sessions on Apple's platforms, where the SDK has no libcurl, and for
/// `passthrough` hosts.
package final class SessionTransport: Transport {
  package static let shared: SessionTransport = .init()

  /// The caller keeps the time. The odd figure also tells our own requests from the app's.
  package static let timeout: TimeInterval = 604_817

  let session: URLSession
  private let relay: SessionRelay = .init(canPause: Platform.canPauseTransfers)

  /// - Parameter original: An app's configuration, whose proxy and TLS settings are to apply.
  package init(like original: URLSessionConfiguration? = nil) {
    let configuration = original?.copy() as? URLSessionConfiguration ?? .ephemeral
    configuration.protocolClasses = URLSessionConfiguration.ephemeral.protocolClasses
    configuration.httpAdditionalHeaders = nil
    configuration.httpShouldSetCookies = false
    configuration.httpCookieStorage = nil
    configuration.urlCredentialStorage = nil
    configuration.urlCache = nil
    session = URLSession(configuration: configuration, delegate: relay, delegateQueue: nil)
  }

  deinit { session.finishTasksAndInvalidate() }

  package static func isOwn(_ request: URLRequest) -> Bool { request.timeoutInterval == timeout }

  package func send(_ request: HTTPRequest) async throws -> HTTPReply { try await send(request, asking: nil) }

  /// - Parameter handler: Answers the challenges of the connection, such as the one about the server's trust.
  package func send(_ request: HTTPRequest, asking handler: ChallengeHandler?) async throws -> HTTPReply {
    var outgoing = request.urlRequest
    outgoing.timeoutInterval = Self.timeout
    outgoing.cachePolicy = .useProtocolCachePolicy
    return try await relay.start(session.dataTask(with: outgoing), asking: handler)
  }
}

/// What the relay needs of a `URLSessionTask`. Suspends nest: each takes a resume of its own.
protocol RelayedTask: Sendable {
  var taskIdentifier: Int { get }
  func resume()
  func suspend()
  func cancel()
}

extension URLSessionTask: RelayedTask {}

/// Turns a session's callbacks into replies.
final class SessionRelay: NSObject, URLSessionDataDelegate, Sendable {
  private let canPause: Bool
  private let replies: Synchronized<[Int: IncomingReply]> = .init([:])
  private let handlers: Synchronized<[Int: ChallengeHandler]> = .init([:])

  init(canPause: Bool) { self.canPause = canPause }

  func start(_ task: some RelayedTask, asking handler: ChallengeHandler? = nil) async throws -> HTTPReply {
    // `stop` can come from the queue that `cancel` waits for.
    let incoming = IncomingReply(
      pause: { task.suspend() }, resume: { task.resume() }, abort: { DispatchQueue.global().async { task.cancel() } })
    replies.withLock { $0[task.taskIdentifier] = incoming }
    handlers.withLock { $0[task.taskIdentifier] = handler }
    defer { handlers.withLock { $0[task.taskIdentifier] = nil } }
    task.resume()
    var reply = try await incoming.reply()
    reply.forgetEncoding()
    return reply
  }

  func receive(_ response: HTTPURLResponse, for task: some RelayedTask) {
    incoming(task)?.receive(head: HTTPReply(response))
  }

  func receive(_ data: Data, for task: some RelayedTask) {
    guard let incoming = incoming(task) else { return }
    data.withUnsafeBytes(incoming.append)
    if canPause { incoming.pauseIfFull() }
    incoming.flush()
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    if let response = response as? HTTPURLResponse { receive(response, for: dataTask) }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    receive(data, for: dataTask)
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    guard let incoming = replies.withLock({ $0.removeValue(forKey: task.taskIdentifier) }) else { return }
    if let error { return incoming.finish(.failure(URLError(wrapping: error))) }
    guard let response = task.response as? HTTPURLResponse else {
      return incoming.finish(.failure(URLError(.badServerResponse)))
    }
    incoming.finish(.success(()))
    incoming.receive(head: HTTPReply(response))
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    completionHandler(nil)
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
  ) {
    Background.run { [self] in
      let answer = await answer(challenge, for: task)
      completionHandler(answer.disposition, answer.credential)
    }
  }

  func answer(_ challenge: URLAuthenticationChallenge, for task: some RelayedTask) async -> ChallengeAnswer {
    // Linux raises the challenge after the whole 401, and default handling would then wait for ever.
    if let incoming = incoming(task), incoming.hasHead {
      incoming.finish(.success(()))
      return (.cancelAuthenticationChallenge, nil)
    }
    // A server's Basic challenge comes back as a 401, which may be recorded, and is raised from there.
    let space = challenge.protectionSpace
    let isBasic = space.authenticationMethod == NSURLAuthenticationMethodHTTPBasic && !space.isProxy()
    guard !isBasic, let handler = handlers.current[task.taskIdentifier] else { return (.performDefaultHandling, nil) }
    return (try? await handler(challenge)) ?? (.cancelAuthenticationChallenge, nil)
  }

  private func incoming(_ task: some RelayedTask) -> IncomingReply? { replies.withLock { $0[task.taskIdentifier] } }
}

extension HTTPReply {
  fileprivate init(_ response: HTTPURLResponse) {
    self.init(status: response.statusCode, headers: HTTPHeaders(response.allHeaderFields as? [String: String] ?? [:]))
    // Foundation joins repeats with commas. Only a comma before `name=` starts a cookie; the one in a date does not.
    guard let cookies = headers["Set-Cookie"] else { return }
    headers["Set-Cookie"] = nil
    let lines = cookies.replacingOccurrences(of: ", (?=[^ ;,=]+=)", with: "\n", options: .regularExpression)
    for line in lines.pieces(separatedBy: "\n") { headers.append("Set-Cookie", line) }
  }
}
