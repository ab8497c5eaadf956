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
      let fields: [String: String]? = response.allHeaderFields as? [String: String]
      return UnchallengedResponse(url: url, statusCode: 401, httpVersion: "HTTP/1.1", headerFields: fields) ?? response
    }

    func hidingURL(_ finish: () -> Void) {
      finishingThread.withLock { $0 = pthread_self() }
      defer { finishingThread.withLock { $0 = nil } }
      finish()
    }
  }
#endif
