import Foundation
import TestSupport

@testable import LocalResources
@testable import LocalResourcesCore

/// One use of URLSession, and what its caller sees.
struct Call: Sendable {
  enum Style: String, CaseIterable { case async, handler, delegate }
  typealias Decision = @Sendable (URLSession.ResponseDisposition) -> Void

  enum Kind {
    case data, download
    case uploadData(Data)
    case uploadFile(URL)
    case uploadStream(Data)
    case bodyStream(Data)
  }

  var request: URLRequest
  var kind = Kind.data
  var style = Style.async
  /// Response headers to report.
  var shows: [String] = []
  var redirect: (@Sendable (URLRequest) -> URLRequest?)?
  var challenge: (@Sendable (URLAuthenticationChallenge) -> (URLSession.AuthChallengeDisposition, URLCredential?))?
  var decide: @Sendable (@escaping Decision) -> Void = { $0(.allow) }

  func run(_ configuration: URLSessionConfiguration) async -> String {
    let observer = Observer(self)
    let needsDelegate = style == .delegate || redirect != nil || challenge != nil
    let session = URLSession(configuration: configuration, delegate: needsDelegate ? observer : nil, delegateQueue: nil)
    defer { session.finishTasksAndInvalidate() }
    var request = request
    if case .bodyStream(let data) = kind { request.httpBodyStream = InputStream(data: data) }
    do {
      let (body, response) =
        try await style == .async ? awaited(request, on: session) : tasked(request, on: session, observer)
      guard let response = response as? HTTPURLResponse else { return "no response" }
      let shown = shows.map { "\($0): \(response.value(forHTTPHeaderField: $0) ?? "none")" }
      return (["\(response.statusCode) \(response.url?.path ?? "")", summary(body)] + shown + observer.notes).joined(
        separator: " | ")
    } catch {
      return "error \((error as? URLError)?.code.rawValue ?? 0)"
    }
  }

  private func awaited(_ request: URLRequest, on session: URLSession) async throws -> (Data, URLResponse?) {
    switch kind {
    case .uploadData(let data): return try await session.upload(for: request, from: data)
    case .uploadFile(let file): return try await session.upload(for: request, fromFile: file)
    case .download:
      let (file, response) = try await session.download(for: request)
      return (try Observer.take(file), response)
    default: return try await session.data(for: request)
    }
  }

  private func tasked(_ request: URLRequest, on session: URLSession, _ observer: Observer) async throws -> (
    Data, URLResponse?
  ) {
    let done: @Sendable (Data?, URLResponse?, (any Error)?) -> Void = { data, response, error in
      observer.result.resolve(error.map(Result.failure) ?? .success((data ?? Data("nil".utf8), response)))
    }
    let isHandler = style == .handler
    let task: URLSessionTask =
      switch kind {
      case .data, .bodyStream:
        isHandler ? session.dataTask(with: request, completionHandler: done) : session.dataTask(with: request)
      case .uploadData(let data):
        isHandler
          ? session.uploadTask(with: request, from: data, completionHandler: done)
          : session.uploadTask(with: request, from: data)
      case .uploadFile(let file):
        isHandler
          ? session.uploadTask(with: request, fromFile: file, completionHandler: done)
          : session.uploadTask(with: request, fromFile: file)
      case .uploadStream: session.uploadTask(withStreamedRequest: request)
      case .download:
        isHandler
          ? session.downloadTask(with: request) { done($0.flatMap { try? Observer.take($0) }, $1, $2) }
          : session.downloadTask(with: request)
      }
    task.resume()
    return try await observer.result.value()
  }
}

func summary(_ body: Data) -> String { body.count > 200 ? "\(body.count) bytes \(Digest.of(body))" : body.text }

/// A delegate for every kind of task, which notes what it is told.
final class Observer: NSObject, URLSessionDataDelegate, URLSessionDownloadDelegate, Sendable {
  let result = Promise<(Data, URLResponse?)>()
  let pieces = Synchronized<[Data]>([])
  private let call: Call
  private let progress = Synchronized<[String: String]>([:])
  private let onPiece: (@Sendable (URLSessionDataTask) -> Void)?

  init(
    _ call: Call = Call(request: request("GET", "http://127.0.0.1/")),
    onPiece: (@Sendable (URLSessionDataTask) -> Void)? = nil
  ) {
    self.call = call
    self.onPiece = onPiece
  }

  var notes: [String] {
    call.style == .delegate ? progress.current.sorted { $0.key < $1.key }.map { "\($0) \($1)" } : []
  }

  /// A downloaded file is the caller's: scribbling on it and deleting it must harm nothing.
  static func take(_ file: URL) throws -> Data {
    let data = try Data(contentsOf: file)
    try FileHandle(forWritingTo: file).write(contentsOf: Data("scribble".utf8))
    try FileManager.default.removeItem(at: file)
    return data
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    call.decide(completionHandler)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    pieces.withLock { $0.append(data) }
    onPiece?(dataTask)
  }

  func urlSession(_ session: URLSession, downloadTask: URLSessionDownloadTask, didFinishDownloadingTo location: URL) {
    pieces.withLock { $0.append((try? Self.take(location)) ?? Data("unreadable".utf8)) }
  }

  func urlSession(
    _ session: URLSession, downloadTask: URLSessionDownloadTask, didWriteData bytesWritten: Int64,
    totalBytesWritten: Int64,
    totalBytesExpectedToWrite: Int64
  ) {
    progress.withLock { $0["wrote"] = "\(totalBytesWritten)/\(totalBytesExpectedToWrite)" }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64, totalBytesSent: Int64,
    totalBytesExpectedToSend: Int64
  ) {
    progress.withLock { $0["sent"] = "\(totalBytesSent)" }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
  ) {
    if case .uploadStream(let data) = call.kind {
      completionHandler(InputStream(data: data))
    } else {
      completionHandler(nil)
    }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest,
    completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    completionHandler(call.redirect.map { $0(request) } ?? request)
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
  ) {
    let (disposition, credential) = call.challenge?(challenge) ?? (.performDefaultHandling, nil)
    completionHandler(disposition, credential)
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    let body = pieces.current.reduce(into: Data()) { $0.append($1) }
    result.resolve(error.map(Result.failure) ?? .success((body, task.response)))
  }
}
