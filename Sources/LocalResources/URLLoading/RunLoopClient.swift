import Foundation
import LocalResourcesNetwork

/// A session as it is known on Apple's platforms, where a protocol cannot ask for its own.
final class KnownSession: Sendable {
  let configuration: URLSessionConfiguration
  private let madeTransport: Synchronized<SessionTransport?> = .init(nil)

  init(_ configuration: URLSessionConfiguration) { self.configuration = configuration }

  /// Its own, because a server's trust is judged once for each connection.
  var transport: SessionTransport {
    madeTransport.withLock { made in
      let transport = made ?? SessionTransport(like: configuration)
      made = transport
      return transport
    }
  }
}

/// Speaks to a `URLProtocolClient` as Apple documents it: on the thread and run loop that started the load.
/// The variables are touched only there.
final class RunLoopClient: LoadingClient, @unchecked Sendable {
  /// How long a session's delegate has to allow a redirect.
  private static let redirectPatience: Duration = .seconds(2)

  let settings: SessionSettings
  private let request: URLRequest
  private let runLoop: RunLoop = .current
  private let modes: [RunLoop.Mode] =
    [.default] + (RunLoop.current.currentMode.map { $0 == .default ? [] : [$0] } ?? [])
  private var urlProtocol: URLProtocol?
  private var isRedirecting: Bool = false
  private let stop: Promise<Void> = .init()

  init(_ urlProtocol: URLProtocol, session: KnownSession?) {
    let request = urlProtocol.request
    self.urlProtocol = urlProtocol
    self.request = request
    var settings =
      session.map { SessionSettings($0.configuration, session: $0, request: request) { false } }
      ?? SessionSettings(unknownSessionOf: request)
    settings.transport = { session?.transport ?? SessionTransport() }
    self.settings = settings
  }

  func upload() -> Upload { Upload(request) }
  func acceptsReplyAtOnce(sending bodySize: Int) -> Bool { true }
  var isOnlySuspended: Bool { false }
  func resumed() {}
  /// A URLProtocol has no way to report this.
  func didSend(_ sent: Int, of total: Int) {}

  func stopped() -> Stop {
    stop.fulfil(())
    return urlProtocol.take() == nil || isRedirecting ? .overAlready : .cancelled
  }

  func response(from reply: HTTPReply, for url: URL) throws -> HTTPURLResponse { try reply.response(for: url) }

  func finishAtOnce(_ response: HTTPURLResponse, body: Data) {
    guard let own = urlProtocol.take() else { return }
    own.client?.urlProtocol(own, didReceive: response, cacheStoragePolicy: .notAllowed)
    if !body.isEmpty { own.client?.urlProtocol(own, didLoad: body) }
    own.client?.urlProtocolDidFinishLoading(own)
  }

  /// URLSession follows with a new load, and stops this one a little later. If its delegate refuses, it says nothing
  /// and waits for the redirect itself as the reply. Sent too early, that reply would overtake the new load.
  func redirect(from response: HTTPURLResponse, to request: URLRequest) async throws -> URLRequest? {
    try await call { [self] own in
      isRedirecting = true
      own.client?.urlProtocol(own, wasRedirectedTo: request, redirectResponse: response)
    }
    _ = try await Polling.wait(timeout: Self.redirectPatience) { stop.isResolved }
    try await call { [self] _ in isRedirecting = false }
    return nil
  }

  func answer(_ challenge: URLAuthenticationChallenge) async throws -> ChallengeAnswer {
    guard let sender = challenge.sender as? ChallengeSender else { return (.performDefaultHandling, nil) }
    try await call { $0.client?.urlProtocol($0, didReceive: challenge) }
    return try await sender.answer.value()
  }

  func receive(_ response: HTTPURLResponse) async throws -> Bool {
    try await call { $0.client?.urlProtocol($0, didReceive: response, cacheStoragePolicy: .notAllowed) }
    return true
  }

  func receive(_ piece: Data) async throws { try await call { $0.client?.urlProtocol($0, didLoad: piece) } }

  func finish(error: URLError?) {
    perform { [self] in
      guard let own = urlProtocol.take() else { return }
      if let error {
        own.client?.urlProtocol(own, didFailWithError: error)
      } else {
        own.client?.urlProtocolDidFinishLoading(own)
      }
    }
  }

  private func call(_ body: @escaping @Sendable (URLProtocol) -> Void) async throws {
    let done = Promise<Void>()
    perform { [self] in done.resolve(urlProtocol.map(body).map(Result.success) ?? .failure(URLError(.cancelled))) }
    try await done.value()
  }

  private func perform(_ block: @escaping @Sendable () -> Void) {
    runLoop.perform(inModes: modes, block: block)
    #if canImport(Darwin)
      CFRunLoopWakeUp(runLoop.getCFRunLoop())
    #endif
  }
}
