import Foundation
import LocalResourcesNetwork

/// What a load needs from the URL loading system. It hides how each platform must be spoken to.
protocol LoadingClient: AnyObject, Sendable {
  // Called from `startLoading` and `stopLoading` only.
  var settings: SessionSettings { get }
  func upload() throws -> Upload
  /// Whether ``finishAtOnce(_:body:)`` will do, because nobody wants to follow the progress.
  func acceptsReplyAtOnce(sending bodySize: Int) -> Bool
  func finishAtOnce(_ response: HTTPURLResponse, body: Data)
  /// Tells a suspended task from a cancelled one.
  var isOnlySuspended: Bool { get }
  func resumed()
  /// Nothing reaches the caller from now on.
  func stopped() -> Stop

  // Called from any thread.
  func response(from reply: HTTPReply, for url: URL) throws -> HTTPURLResponse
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

/// What it means that the loading system has stopped a load.
enum Stop {
  case cancelled
  /// The caller has its result, or has gone on to where a redirect leads.
  case overAlready
}

/// The parts of a session's configuration that a URLProtocol has to apply itself.
struct SessionSettings: Sendable {
  var additionalHeaders: HTTPHeaders = .init()
  var cookies: CookieJar?
  /// Whether the session may have put stored cookies in the request itself.
  var addsCookies: Bool = false
  /// Whether its cookies are those of `HTTPCookieStorage.shared`.
  var sharesCookies: Bool = false
  var credentials: URLCredentialStorage?
  var timeouts: RequestRunner.Timeouts
  var connectionLimit: ConnectionLimit?
  /// If not, none of the session's storage can be used.
  var isSessionKnown: Bool = true
  /// Where a session has a proxy and a say in whom it trusts, this is how its requests fall through.
  var transport: (@Sendable () -> SessionTransport)?

  init(unknownSessionOf request: URLRequest) {
    timeouts = RequestRunner.Timeouts(idle: request.timeoutInterval)
    isSessionKnown = false
  }

  /// - Parameters:
  ///   - session: What tells this session's connections from those of others.
  ///   - hasOwnTimeout: Asked when the request's timeout is the default, which the app may have set itself.
  init(
    _ configuration: URLSessionConfiguration, session: AnyObject, request: URLRequest,
    hasOwnTimeout: () throws -> Bool
  ) rethrows {
    let perHost = configuration.httpMaximumConnectionsPerHost
    connectionLimit = perHost > 0 ? ConnectionLimit(session: ObjectIdentifier(session), perHost: perHost) : nil
    if let headers = configuration.httpAdditionalHeaders {
      additionalHeaders = HTTPHeaders(
        Dictionary(headers.map { ("\($0.key.base)", "\($0.value)") }) { first, _ in first })
    }
    let handlesCookies = request.httpShouldHandleCookies
    cookies = configuration.httpCookieStorage.map { storage in
      CookieJar(
        storage: storage, sends: handlesCookies && configuration.httpShouldSetCookies,
        accepts: handlesCookies && configuration.httpCookieAcceptPolicy != .never, mainDocument: request.mainDocumentURL
      )
    }
    sharesCookies = configuration.httpCookieStorage === HTTPCookieStorage.shared
    addsCookies = configuration.httpShouldSetCookies
    credentials = configuration.urlCredentialStorage
    let own = request.timeoutInterval
    let shared = configuration.timeoutIntervalForRequest
    timeouts = RequestRunner.Timeouts(
      idle: try own != 60 || own == shared || hasOwnTimeout() ? own : shared,
      total: configuration.timeoutIntervalForResource)
  }
}

/// Where a request's body comes from. It is read whole before anything is matched or sent.
/// A stream is handed from the caller to one reading thread, and never shared.
enum Upload: @unchecked Sendable {
  case data(Data)
  case file(URL)
  case stream(InputStream)
  /// For a streamed upload task, whose delegate supplies the stream.
  case later(@Sendable () async throws -> Upload)

  init(_ request: URLRequest) { self = request.httpBodyStream.map(Upload.stream) ?? .data(request.httpBody ?? Data()) }

  /// - Parameter progress: Called for each piece of a stream.
  func read(progress: @escaping @Sendable () -> Void) async throws -> Data {
    switch self {
    case .data(let data): return data
    case .later(let supply): return try await supply().read(progress: progress)
    case .file(let url):
      do {
        let file = try OpenFile.at(url.path)
        return try file.contents(0..<file.size)
      } catch {
        throw URLError(FileStamp(path: url.path) == nil ? .fileDoesNotExist : .noPermissionsToReadFile, "\(error)")
      }
    case .stream:
      // A stream may block, so it gets a thread of its own.
      let body = Promise<Data>()
      DispatchQueue(label: "LocalResources.upload").async {
        body.resolve(Result { try readStream(until: { body.isResolved }, progress: progress) })
      }
      return try await body.value()
    }
  }

  private func readStream(until isCancelled: () -> Bool, progress: () -> Void) throws -> Data {
    guard case .stream(let stream) = self else { return Data() }
    if stream.streamStatus == .notOpen { stream.open() }
    defer { stream.close() }
    let spool = Spool()
    var buffer = [UInt8](repeating: 0, count: 64 << 10)
    while !isCancelled() {
      let count = stream.read(&buffer, maxLength: buffer.count)
      if count == 0 { break }
      guard count > 0 else {
        throw URLError(.requestBodyStreamExhausted, "The request's body stream could not be read.")
      }
      try spool.append(Data(bytes: buffer, count: count))
      progress()
    }
    return try spool.contents()
  }
}
