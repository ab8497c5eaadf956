import Foundation

/// The network through `URLSession`: where the SDK has no libcurl, and for `passthrough` hosts.
package final class SessionTransport: Transport {
  package static let shared: SessionTransport = SessionTransport()

  private let relay: Relay = Relay()
  private let session: URLSession

  private init() {
    // Registered protocols reach only the shared session, so this one cannot lead back to us.
    let configuration: URLSessionConfiguration = .ephemeral
    configuration.httpShouldSetCookies = false
    configuration.httpCookieStorage = nil
    configuration.urlCredentialStorage = nil
    configuration.urlCache = nil
    session = URLSession(configuration: configuration, delegate: relay, delegateQueue: nil)
  }

  package func send(_ request: HTTPRequest) async throws -> HTTPReply {
    var outgoing: URLRequest = request.urlRequest
    // The caller keeps the time.
    outgoing.timeoutInterval = 7 * 24 * 3600
    let task: URLSessionDataTask = session.dataTask(with: outgoing)
    // `stop` can come from the queue that `cancel` waits for.
    let incoming: IncomingReply = IncomingReply(
      resume: { task.resume() }, abort: { DispatchQueue.global().async { task.cancel() } })
    relay.replies.withLock { $0[task.taskIdentifier] = incoming }
    task.resume()
    return try await incoming.reply()
  }
}

private final class Relay: NSObject, URLSessionDataDelegate, Sendable {
  let replies: Locked<[Int: IncomingReply]> = Locked([:])

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    if let response = response as? HTTPURLResponse { incoming(dataTask)?.receive(head: HTTPReply(response)) }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    guard let incoming = incoming(dataTask) else { return }
    data.withUnsafeBytes(incoming.append)
    // Foundation on Linux cannot pause a transfer.
    #if canImport(Darwin)
      if !incoming.hasRoom() { dataTask.suspend() }
    #endif
    incoming.flush()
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

  private func incoming(_ task: URLSessionTask) -> IncomingReply? { replies.withLock { $0[task.taskIdentifier] } }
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
