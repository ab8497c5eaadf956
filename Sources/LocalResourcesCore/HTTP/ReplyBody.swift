import Foundation

/// A body that is pulled a piece at a time, by one reader. Not pulling is what holds the sender back.
package protocol BodyStream: AnyObject, Sendable {
  /// The next piece, never empty; nil at the end.
  func next() async throws -> Data?

  /// Gives up on the rest. Any thread may call it, more than once. `.cancelled` means that the client hung up.
  func stop(_ cause: URLError)
}

package enum ReplyBody: Sendable {
  case data(Data)
  case file(OpenFile, Range<Int>)
  case stream(any BodyStream)

  /// Nil for a stream.
  package var length: Int? {
    switch self {
    case .data(let data): data.count
    case .file(_, let range): range.count
    case .stream: nil
    }
  }

  /// A part of a body whose length is known.
  package func slice(_ part: Range<Int>) -> ReplyBody {
    switch self {
    case .data(let data): .data(data.subdata(in: data.startIndex + part.lowerBound..<data.startIndex + part.upperBound))
    case .file(let file, let range):
      .file(file, range.lowerBound + part.lowerBound..<range.lowerBound + part.upperBound)
    case .stream: self
    }
  }

  /// The body in pieces, however it is held.
  package func pieces() -> any BodyStream {
    if case .stream(let stream) = self { return stream }
    return SlicedBody(self)
  }

  /// The whole body. A large one is mapped from disk.
  package func collect() async throws -> Data {
    guard case .stream(let stream) = self else { return try stored() }
    let spool = Spool()
    while let piece = try await stream.next() { try spool.append(piece) }
    return try spool.contents()
  }

  /// The whole of a body that need not be waited for.
  package func stored() throws -> Data {
    switch self {
    case .data(let data): data
    case .file(let file, let range): try file.contents(range)
    case .stream: throw FixtureError("the reply comes in pieces. Give it whole.")
    }
  }

  package func discard() {
    if case .stream(let stream) = self { stream.stop(URLError(.cancelled)) }
  }
}

private final class SlicedBody: BodyStream {
  private static let pieceSize: Int = 1 << 20
  private let body: ReplyBody
  private let offset: Synchronized<Int> = .init(0)

  init(_ body: ReplyBody) { self.body = body }

  func next() async throws -> Data? {
    try Task.checkCancellation()
    let part = offset.withLock { offset in
      let start = offset
      offset = min(start + Self.pieceSize, body.length ?? 0)
      return start..<offset
    }
    return part.isEmpty ? nil : try await body.slice(part).collect()
  }

  func stop(_ cause: URLError) {}
}

/// Passes a stream on, and reports each piece and, once, how it ended.
package final class ObservedBody: BodyStream {
  package typealias EndHandler = @Sendable (Result<Void, URLError>) throws -> Void

  private let source: any BodyStream
  private let onPiece: (@Sendable (Data) throws -> Void)?
  private let onEnd: Synchronized<EndHandler?>

  /// An error that either closure throws reaches the reader.
  package init(_ source: any BodyStream, onPiece: (@Sendable (Data) throws -> Void)? = nil, onEnd: @escaping EndHandler)
  {
    self.source = source
    self.onPiece = onPiece
    self.onEnd = Synchronized(onEnd)
  }

  package func next() async throws -> Data? {
    do {
      guard let piece = try await source.next() else {
        try end(.success(()))
        return nil
      }
      try onPiece?(piece)
      return piece
    } catch {
      stop(URLError(wrapping: error))
      throw error
    }
  }

  package func stop(_ cause: URLError) {
    try? end(.failure(cause))
    source.stop(cause)
  }

  /// The handler runs under the lock, so that `stop` returns only after its work is done.
  private func end(_ result: Result<Void, URLError>) throws { try onEnd.withLock { try $0.take()?(result) } }
}

/// Where one event of a streamed format ends and the next begins.
package enum EventFraming: Sendable {
  /// A blank line ends an event.
  case serverSent
  /// JSON Lines.
  case lines

  package init?(contentType: String?) {
    guard let contentType, let ext = MediaType.knownExtension(for: contentType) else { return nil }
    switch ext {
    case "sse": self = .serverSent
    case "ndjson", "jsonl": self = .lines
    default: return nil
    }
  }

  /// The offset just past each whole event in `data`.
  package func ends(in data: Data) -> [Int] {
    data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      guard let base = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return [] }
      var ends: [Int] = []
      var index = 0
      var lineIsEmpty = true
      var eventIsEmpty = true
      while index < bytes.count {
        let byte = base[index]
        index += 1
        guard byte == .lineFeed || byte == .carriageReturn else {
          lineIsEmpty = false
          eventIsEmpty = false
          continue
        }
        if byte == .carriageReturn && index < bytes.count && base[index] == .lineFeed { index += 1 }
        if !eventIsEmpty && (lineIsEmpty || self == .lines) {
          ends.append(index)
          eventIsEmpty = true
        }
        lineIsEmpty = true
      }
      return ends
    }
  }
}
