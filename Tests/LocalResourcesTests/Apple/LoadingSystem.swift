import Foundation
import TestSupport

@testable import LocalResources
@testable import LocalResourcesCore

/// Drives a URLProtocol as Apple's URL loading system does. It asks `canInit` several times, turns a body into a
/// stream, wants every call on the thread that started the load, and stops a redirected load only some time later.
final class LoadingSystem: NSObject, URLProtocolClient, @unchecked Sendable {
  var followsRedirects = true
  var cancelsAfterResponse = false
  var trustsServers = true

  private let type: URLProtocol.Type
  private let events = Synchronized<[String]>([])
  // These belong to the loading thread.
  private var thread: pthread_t?
  private var current: URLProtocol?
  private var pending: [(due: Date, work: () -> Void)] = []
  private var isDone = false

  init(_ type: AnyClass?) { self.type = type as? URLProtocol.Type ?? URLProtocol.self }

  /// As on Apple's platforms, the class knows its session's configuration.
  convenience init(_ fixtures: FixtureService, configuration: URLSessionConfiguration = .ephemeral) {
    Bindings.attach(fixtures.client, to: configuration, isKnown: true)
    self.init(configuration.protocolClasses?.first)
  }

  /// What the client was told.
  func load(_ request: URLRequest) async throws -> [String] {
    let done = Promise<Void>()
    Thread.detachNewThread { [self] in
      (thread, isDone) = (pthread_self(), false)
      RunLoop.current.add(Timer(timeInterval: 0.002, repeats: true) { _ in }, forMode: .default)
      start(request)
      while !isDone {
        _ = RunLoop.current.run(mode: .default, before: Date() + 0.002)
        if let first = pending.first, first.due <= Date() { pending.removeFirst().work() }
      }
      current.take()?.stopLoading()
      done.fulfil(())
    }
    try await done.value()
    return events.withLock { events in
      defer { events = [] }
      return events
    }
  }

  private func start(_ original: URLRequest) {
    var request = original
    if let body = request.httpBody {
      request.httpBody = nil
      request.httpBodyStream = InputStream(data: body)
    }
    guard (0..<3).allSatisfy({ _ in type.canInit(with: request) }) else { return note("declined", isLast: true) }
    current = type.init(request: type.canonicalRequest(for: request), cachedResponse: nil, client: self)
    current?.startLoading()
  }

  private func note(_ event: String, isLast: Bool = false) {
    events.withLock { $0.append(thread == pthread_self() ? event : "on the wrong thread") }
    isDone = isDone || isLast
  }

  func urlProtocol(_ old: URLProtocol, wasRedirectedTo request: URLRequest, redirectResponse: URLResponse) {
    note("redirect \(request.url?.path ?? "") in \(Int(request.timeoutInterval)) s")
    guard followsRedirects else { return }
    pending.append(
      (
        Date() + 0.1,
        { [self] in
          old.stopLoading()
          start(request)
        }
      ))
  }

  func urlProtocol(_: URLProtocol, didReceive response: URLResponse, cacheStoragePolicy: URLCache.StoragePolicy) {
    note("status \((response as? HTTPURLResponse)?.statusCode ?? 0)", isLast: cancelsAfterResponse)
  }

  func urlProtocol(_: URLProtocol, didReceive challenge: URLAuthenticationChallenge) {
    if challenge.protectionSpace.authenticationMethod == serverTrust {
      note("trust \(challenge.protectionSpace.host)?")
      let sender = challenge.sender
      if trustsServers { sender?.continueWithoutCredential(for: challenge) } else { sender?.cancel(challenge) }
      return
    }
    note("challenge, proposing \(challenge.proposedCredential?.user ?? "nobody")")
    challenge.sender?.use(URLCredential(user: "u", password: "p", persistence: .forSession), for: challenge)
  }

  func urlProtocol(_: URLProtocol, didLoad data: Data) { note(data.text) }
  func urlProtocolDidFinishLoading(_: URLProtocol) { note("end", isLast: true) }
  func urlProtocol(_: URLProtocol, didFailWithError error: any Error) { note("error", isLast: true) }
  func urlProtocol(_: URLProtocol, cachedResponseIsValid: CachedURLResponse) {}
  func urlProtocol(_: URLProtocol, didCancel: URLAuthenticationChallenge) {}
}

private let serverTrust = "NSURLAuthenticationMethodServerTrust"

#if os(Linux)
  /// Stands for Apple's HTTPS, which asks the session's delegate about the server before it sends anything.
  final class SecureOrigin: URLProtocol {
    override class func canInit(with request: URLRequest) -> Bool { true }
    override func stopLoading() {}

    override func startLoading() {
      guard let task, let url = request.url, let session = try? Internals.shared.essentials.get().session(of: task)
      else { return }
      let space = URLProtectionSpace(
        host: url.host ?? "", port: 443, protocol: "https", realm: nil, authenticationMethod: serverTrust)
      let challenge = URLAuthenticationChallenge(
        protectionSpace: space, proposedCredential: nil, previousFailureCount: 0, failureResponse: nil, error: nil,
        sender: ChallengeSender())
      let guarded = try? TaskGuard(self, task: task, internals: .shared)
      task.delegate?.urlSession(session, task: task, didReceive: challenge) { disposition, _ in
        guarded?.enqueue { own in
          guard let own, disposition == .useCredential, let response = try? HTTPReply(status: 200).response(for: url)
          else { return guarded?.finish(error: URLError(.cancelled)) ?? () }
          own.client?.urlProtocol(own, didReceive: response, cacheStoragePolicy: .notAllowed)
          own.client?.urlProtocol(own, didLoad: Data("secure".utf8))
          guarded?.finish(error: nil)
        }
      }
    }
  }
#endif
