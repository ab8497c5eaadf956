import Foundation

/// Where a request goes.
enum Route: Sendable {
  /// The configuration is the one attached to, where a protocol cannot ask its session for it. The cookies are for a
  /// test that runs beside others, and must not share theirs.
  case service(Pipeline, configuration: URLSessionConfiguration? = nil, cookies: CookieJar? = nil)
  case refused(URLError)

  var configuration: URLSessionConfiguration? {
    if case .service(_, let configuration, _) = self { configuration } else { nil }
  }

  func startFlight(for request: URLRequest) -> Flight? {
    guard case .service(let pipeline, _, _) = self, let url = request.url else { return nil }
    return Flight(method: request.httpMethod ?? "GET", url: url, activity: pipeline.activity)
  }
}

/// The service behind `registerClass`, made on first use.
enum DefaultService {
  private static let state: Locked<Pipeline?> = Locked(nil)

  static func route() -> Route {
    state.withLock { state in
      do {
        let pipeline: Pipeline = try state ?? FixtureService().pipeline
        state = pipeline
        return .service(pipeline)
      } catch {
        return .refused(URLError(wrapping: error))
      }
    }
  }
}
