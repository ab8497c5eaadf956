import Foundation

/// What a load needs from the URL loading system. It hides how each platform must be spoken to.
protocol LoadingClient: AnyObject, Sendable {
  typealias ChallengeAnswer = (disposition: URLSession.AuthChallengeDisposition, credential: URLCredential?)

  // Called from `startLoading` and `stopLoading` only.
  var settings: SessionSettings { get }
  func upload() throws -> Upload
  /// Whether ``finishAtOnce(_:body:)`` will do, because nobody wants to follow the progress.
  func acceptsReplyAtOnce(sending bodySize: Int) -> Bool
  func finishAtOnce(_ response: HTTPURLResponse, body: Data)
  /// Tells a suspended task from a cancelled one.
  var isOnlySuspended: Bool { get }
  func resumed()
  func cancelled()

  // Called from any thread.
  func didSend(_ sent: Int, of total: Int)
  /// Nil leaves the redirect as the reply.
  func redirect(from response: HTTPURLResponse, to request: URLRequest) async throws -> URLRequest?
  func answer(_ challenge: URLAuthenticationChallenge) async throws -> ChallengeAnswer
  /// Returns whether the caller takes the body in pieces. If not, it must get exactly one.
  func receive(_ response: HTTPURLResponse) async throws -> Bool
  /// Returns when the caller is ready for more.
  func receive(_ piece: Data) async throws
  func finish(error: URLError?)
}

/// The parts of a session's configuration that a URLProtocol has to apply itself.
struct SessionSettings: Sendable {
  var additionalHeaders: HTTPHeaders = HTTPHeaders()
  var cookies: CookieJar?
  /// Whether the session may have put stored cookies in the request itself.
  var addsCookies: Bool
  var credentials: URLCredentialStorage?
  var timeouts: Flight.Timeouts

  /// - Parameter hasOwnTimeout: Asked when the request's timeout is the default, which the app may have set itself.
  init(_ configuration: URLSessionConfiguration, request: URLRequest, hasOwnTimeout: () -> Bool = { false }) {
    if let headers = configuration.httpAdditionalHeaders {
      additionalHeaders = HTTPHeaders(
        Dictionary(headers.map { ("\($0.key.base)", "\($0.value)") }) { first, _ in first })
    }
    let handlesCookies: Bool = request.httpShouldHandleCookies
    cookies = configuration.httpCookieStorage.map { storage in
      CookieJar(
        storage: storage, sends: handlesCookies && configuration.httpShouldSetCookies,
        accepts: handlesCookies && configuration.httpCookieAcceptPolicy != .never, mainDocument: request.mainDocumentURL
      )
    }
    addsCookies = configuration.httpShouldSetCookies
    credentials = configuration.urlCredentialStorage
    let (own, shared): (TimeInterval, TimeInterval) = (request.timeoutInterval, configuration.timeoutIntervalForRequest)
    timeouts = Flight.Timeouts(
      idle: own != 60 || own == shared || hasOwnTimeout() ? own : shared,
      total: configuration.timeoutIntervalForResource)
  }
}
