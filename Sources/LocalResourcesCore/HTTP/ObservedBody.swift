import Foundation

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
