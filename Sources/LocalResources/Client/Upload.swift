import Foundation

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
        let file: OpenFile = try OpenFile.at(url.path)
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
      let count: Int = stream.read(&buffer, maxLength: buffer.count)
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
