import Foundation
import TestSupport

@testable import LocalResources
@testable import LocalResourcesCore

/// Drives a URLProtocol as Apple's URL loading system does. It asks `canInit` several times, turns a body into a
/// stream, wants every call on the thread that started the load, and stops a redirected load only some time later.
final class LoadingSystem: NSObject, URLProtocolClient, @unchecked Sendable {
  var followsRedirects = true
  var cancelsAfterResponse = false

  private let type: URLProtocol.Type
  private let events = Synchronized<[String]>([])
  // These belong to the loading thread.
  private var thread: pthread_t?
  private var current: URLProtocol?
  private var pending: [(due: Date, work: () -> Void)] = []
  private var isDone = false

  init(_ type: AnyClass?) { self.type = type as? URLProtocol.Type ?? URLProtocol.self }

  /// As on Apple's platforms, the route carries the configuration.
  convenience init(_ fixtures: FixtureService, configuration: URLSessionConfiguration? = .ephemeral) {
    let carrier = URLSessionConfiguration.ephemeral
    Bindings.attach(fixtures.client, to: carrier) { service in
      var route = ServiceRoute(service)
      route.configuration = configuration
      return route
    }
    self.init(carrier.protocolClasses?.first)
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
    note("challenge, proposing \(challenge.proposedCredential?.user ?? "nobody")")
    challenge.sender?.use(URLCredential(user: "u", password: "p", persistence: .forSession), for: challenge)
  }

  func urlProtocol(_: URLProtocol, didLoad data: Data) { note(data.text) }
  func urlProtocolDidFinishLoading(_: URLProtocol) { note("end", isLast: true) }
  func urlProtocol(_: URLProtocol, didFailWithError error: any Error) { note("error", isLast: true) }
  func urlProtocol(_: URLProtocol, cachedResponseIsValid: CachedURLResponse) {}
  func urlProtocol(_: URLProtocol, didCancel: URLAuthenticationChallenge) {}
}
