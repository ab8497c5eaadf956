import Foundation
import LocalResourcesCore

// A frame is a line with a number. If that is a length, so many bytes follow; if it is negative, it is a `URLError`'s code.

final class FramingBody: BodyStream {
  private let source: any BodyStream
  private let hasFailed: Synchronized<Bool> = .init(false)

  init(_ source: any BodyStream) { self.source = source }

  func next() async throws -> Data? {
    guard !hasFailed.current else { return nil }
    do {
      return try await source.next().map { Data("\($0.count)\n".utf8) + $0 }
    } catch {
      hasFailed.withLock { $0 = true }
      return Data("\(min(URLError(wrapping: error).code.rawValue, -1))\n".utf8)
    }
  }

  func stop(_ cause: URLError) { source.stop(cause) }
}

/// Gives the pieces as they were sent. A stream has one reader, which is all that guards the buffer.
final class UnframingBody: BodyStream, @unchecked Sendable {
  private let source: any BodyStream
  private var buffer: Data = .init()

  init(_ source: any BodyStream) { self.source = source }

  func next() async throws -> Data? {
    while true {
      if let end = buffer.prefix(24).firstIndex(of: .lineFeed) {
        guard let number = Int(String(decoding: buffer[..<end], as: UTF8.self)) else {
          throw URLError(.cannotParseResponse)
        }
        guard number >= 0 else { throw URLError([number].compactMap(URLError.Code.init(rawValue:)).first ?? .unknown) }
        if buffer.endIndex - end > number {
          defer { buffer = buffer[(end + 1 + number)...] }
          return Data(buffer[(end + 1)...].prefix(number))
        }
      }
      guard let more = try await source.next() else {
        guard buffer.isEmpty else { throw URLError(.networkConnectionLost) }
        return nil
      }
      buffer = buffer.isEmpty ? more : Data(buffer) + more
    }
  }

  func stop(_ cause: URLError) { source.stop(cause) }
}
