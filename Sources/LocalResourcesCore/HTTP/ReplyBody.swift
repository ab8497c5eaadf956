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
  func slice(_ part: Range<Int>) -> ReplyBody {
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
    let part: Range<Int> = offset.withLock { offset in
      let start: Int = offset
      offset = min(start + Self.pieceSize, body.length ?? 0)
      return start..<offset
    }
    return part.isEmpty ? nil : try await body.slice(part).collect()
  }

  func stop(_ cause: URLError) {}
}
