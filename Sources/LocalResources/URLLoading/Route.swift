import Foundation

/// Where a request goes.
enum Route: Sendable {
  /// With the configuration that the service was attached to, where a protocol cannot ask its session for it.
  case service(Pipeline, URLSessionConfiguration?)
  case refused(URLError)

  var configuration: URLSessionConfiguration? {
    if case .service(_, let configuration) = self { configuration } else { nil }
  }

  func startFlight(for request: URLRequest) -> Flight? {
    guard case .service(let pipeline, _) = self, let url = request.url else { return nil }
    return Flight(method: request.httpMethod ?? "GET", url: url, activity: pipeline.activity)
  }
}

/// The service behind `registerClass`, made on first use.
enum DefaultService {
  private static let state: Locked<(pipeline: Pipeline?, hasWarned: Bool)> = Locked((nil, false))

  static func route() -> Route {
    state.withLock { state in
      do {
        let pipeline: Pipeline = try state.pipeline ?? FixtureService().pipeline
        state.pipeline = pipeline
        return .service(pipeline, nil)
      } catch {
        // Apps often swallow the error of an image that does not load.
        if !state.hasWarned { Wording.writeToStandardError("\(error)") }
        state.hasWarned = true
        return .refused(URLError(wrapping: error))
      }
    }
  }
}
