import Foundation

/// The service that a request goes to, and what is known of the session that it comes from.
struct ServiceRoute: Sendable {
  /// What a request must keep to its service, and out of its session's storage.
  enum Isolation {
    case none, credentials, credentialsAndCookies
  }

  let pipeline: Pipeline
  var isolation: Isolation = .none
  /// For Apple's platforms, where a protocol cannot ask its session for it.
  var configuration: URLSessionConfiguration?
  #if canImport(FoundationNetworking)
    var internals: Internals = .shared
  #endif

  init(_ pipeline: Pipeline, isolation: Isolation = .none) {
    self.pipeline = pipeline
    self.isolation = isolation
  }

  func response(from reply: HTTPReply, for url: URL) throws -> HTTPURLResponse {
    #if canImport(FoundationNetworking)
      if let quick = internals.quickResponse?.make(
        url: reply.redirectedURL ?? url, status: reply.status, headers: reply.headers)
      {
        return quick
      }
    #endif
    return try reply.response(for: url)
  }
}

/// The service behind `registerClass`, made on first use.
enum DefaultService {
  private static let state: Synchronized<Pipeline?> = Synchronized(nil)

  static func route() throws -> ServiceRoute {
    try state.withLock { state in
      let pipeline: Pipeline = try state ?? FixtureService().pipeline
      state = pipeline
      return ServiceRoute(pipeline)
    }
  }
}
