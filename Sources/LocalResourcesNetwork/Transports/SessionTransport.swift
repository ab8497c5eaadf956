import Foundation
import LocalResourcesCore

/// The network through `URLSession`: where the SDK has no libcurl, and for `passthrough` hosts.
package final class SessionTransport: Transport {
  package static let shared: SessionTransport = .init()

  /// The caller keeps the time. The odd figure also tells our own requests from the app's.
  private static let timeout: TimeInterval = 604_817

  private let relay: SessionRelay = .init(canPause: Platform.canPauseTransfers)
  private let session: URLSession

  private init() {
    let configuration: URLSessionConfiguration = .ephemeral
    configuration.httpShouldSetCookies = false
    configuration.httpCookieStorage = nil
    configuration.urlCredentialStorage = nil
    configuration.urlCache = nil
    session = URLSession(configuration: configuration, delegate: relay, delegateQueue: nil)
  }

  package static func isOwn(_ request: URLRequest) -> Bool { request.timeoutInterval == timeout }

  package func send(_ request: HTTPRequest) async throws -> HTTPReply {
    var outgoing: URLRequest = request.urlRequest
    outgoing.timeoutInterval = Self.timeout
    outgoing.cachePolicy = .useProtocolCachePolicy
    let task: URLSessionDataTask = session.dataTask(with: outgoing)
    return try await relay.start(task)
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

  init(canPause: Bool) { self.canPause = canPause }

  func start(_ task: some RelayedTask) async throws -> HTTPReply {
    // `stop` can come from the queue that `cancel` waits for.
    let incoming = IncomingReply(
      pause: { task.suspend() }, resume: { task.resume() }, abort: { DispatchQueue.global().async { task.cancel() } })
    replies.withLock { $0[task.taskIdentifier] = incoming }
    task.resume()
    var reply: HTTPReply = try await incoming.reply()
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
    // Linux raises the challenge after the whole 401, and default handling would then wait for ever.
    guard let incoming = incoming(task), incoming.hasHead else {
      return completionHandler(.performDefaultHandling, nil)
    }
    incoming.finish(.success(()))
    completionHandler(.cancelAuthenticationChallenge, nil)
  }

  private func incoming(_ task: some RelayedTask) -> IncomingReply? { replies.withLock { $0[task.taskIdentifier] } }
}

extension HTTPReply {
  fileprivate init(_ response: HTTPURLResponse) {
    self.init(status: response.statusCode, headers: HTTPHeaders(response.allHeaderFields as? [String: String] ?? [:]))
    // Foundation joins repeats with commas. Only a comma before `name=` starts a cookie; the one in a date does not.
    guard let cookies = headers["Set-Cookie"] else { return }
    headers["Set-Cookie"] = nil
    let lines: String = cookies.replacingOccurrences(of: ", (?=[^ ;,=]+=)", with: "\n", options: .regularExpression)
    for line in lines.pieces(separatedBy: "\n") { headers.append("Set-Cookie", line) }
  }
}
