import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// The client that Apple platforms use, driven as their loading system drives it.
@Suite(.timeLimit(.minutes(1))) struct RunLoopClientTests {
  private final class Client: NSObject, URLProtocolClient, Sendable {
    let events = Locked<[String]>([])
    private let thread = Locked<pthread_t?>(nil)
    private let isDone = Locked(false)

    /// Starts the protocol on a thread with a run loop, and returns what the client was told there.
    func load(_ path: String, from fixtures: FixtureService) async throws -> [String] {
      let done = Promise<Void>()
      Thread.detachNewThread { [self] in
        thread.withLock { $0 = pthread_self() }
        let configuration = URLSessionConfiguration.ephemeral
        fixtures.attach(to: configuration)
        let type = configuration.protocolClasses?.first as? URLProtocol.Type
        let urlProtocol = type?.init(
          request: request("GET", "https://example.com" + path), cachedResponse: nil, client: self)
        urlProtocol?.startLoading()
        RunLoop.current.add(Timer(timeInterval: 0.005, repeats: true) { _ in }, forMode: .default)
        while !isDone.current { _ = RunLoop.current.run(mode: .default, before: Date() + 0.005) }
        urlProtocol?.stopLoading()
        done.fulfil(())
      }
      try await done.value()
      return events.current
    }

    private func note(_ event: String, isLast: Bool = false) {
      events.withLock { $0.append(thread.current == pthread_self() ? event : "on the wrong thread") }
      isDone.withLock { $0 = isLast }
    }

    func urlProtocol(_: URLProtocol, wasRedirectedTo request: URLRequest, redirectResponse: URLResponse) {
      note("redirect \(request.url?.path ?? "")", isLast: true)
    }
    func urlProtocol(_: URLProtocol, didReceive response: URLResponse, cacheStoragePolicy: URLCache.StoragePolicy) {
      note("status \((response as? HTTPURLResponse)?.statusCode ?? 0)")
    }
    func urlProtocol(_: URLProtocol, didReceive challenge: URLAuthenticationChallenge) {
      note("challenge")
      challenge.sender?.use(URLCredential(user: "u", password: "p", persistence: .none), for: challenge)
    }
    func urlProtocol(_: URLProtocol, didLoad data: Data) { note(data.text) }
    func urlProtocolDidFinishLoading(_: URLProtocol) { note("end", isLast: true) }
    func urlProtocol(_: URLProtocol, didFailWithError error: any Error) { note("error", isLast: true) }
    func urlProtocol(_: URLProtocol, cachedResponseIsValid: CachedURLResponse) {}
    func urlProtocol(_: URLProtocol, didCancel: URLAuthenticationChallenge) {}
  }

  @Test(arguments: [
    ("/a.txt", ["status 200", "a", "end"]), ("/b.jsonl", ["status 200", "1\n", "2\n", "end"]), ("/none", ["error"]),
    ("/me", ["challenge", "status 200", "you", "end"]), ("/old", ["redirect /a.txt"]),
  ])
  func tellsTheClientOnItsOwnThread(path: String, expected: [String]) async throws {
    let files = try Scratch([
      "a.txt": "a", "b.jsonl": "1\n2\n", "old": "", "old.headers": "HTTP/1.1 302\nLocation: /a.txt", "me~GET.txt": "",
      "me~GET.txt.headers": "HTTP/1.1 401\nWWW-Authenticate: Basic realm=r", "me~GET~2.txt": "you",
    ])
    #expect(try await Array(Client().load(path, from: files.service()).prefix(expected.count)) == expected)
  }
}
