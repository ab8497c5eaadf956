#if canImport(FoundationNetworking)
  import Foundation

  /// A 401 that Foundation's client does not turn into a challenge of its own, which would hang or go to the real
  /// network. The client builds a challenge from the response's URL, so it is shown none while it finishes.
  final class UnchallengedResponse: HTTPURLResponse, @unchecked Sendable {
    /// Only this thread is misled. The app may be reading the URL on another.
    private let finishingThread: Synchronized<pthread_t?> = .init(nil)

    override var url: URL? { finishingThread.current == pthread_self() ? nil : super.url }

    static func wrapping(_ response: HTTPURLResponse) -> HTTPURLResponse {
      guard response.statusCode == 401, let url = response.url else { return response }
      var fields: [String: String] = response.allHeaderFields as? [String: String] ?? [:]
      for (name, value) in fields where name.equalsIgnoringCase("WWW-Authenticate") { fields[name] = readable(value) }
      return UnchallengedResponse(url: url, statusCode: 401, httpVersion: "HTTP/1.1", headerFields: fields) ?? response
    }

    /// Swift 6.0's client traps on a challenge that ends in a bare word, such as `Bearer`. A space after it saves it.
    private static func readable(_ challenge: String) -> String {
      #if compiler(<6.1)
        if HTTPHeaders.isToken(String(challenge.suffix(1))) { return challenge + " " }
      #endif
      return challenge
    }

    func hidingURL(_ finish: () -> Void) {
      finishingThread.withLock { $0 = pthread_self() }
      defer { finishingThread.withLock { $0 = nil } }
      finish()
    }
  }
#endif
