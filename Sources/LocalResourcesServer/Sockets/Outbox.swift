import Foundation
import LocalResources

/// What a connection has yet to send. Of a body, only one piece at a time is copied into memory.
struct Outbox {
  /// The first piece goes out with the head, in one write.
  private static let pieceSize: Int = 128 << 10

  private enum Rest {
    case data(Data)
    case file(OpenFile, Range<Int>)
  }

  private var bytes: [UInt8] = []
  private var sent: Int = 0
  private var rest: Rest?

  var isEmpty: Bool { bytes.isEmpty && rest == nil }

  mutating func add(_ more: [UInt8]) { bytes += more }

  /// Nothing may be added after it until the outbox is empty again. A stream comes as pieces of its own.
  mutating func add(_ body: ReplyBody) {
    switch body {
    case .data(let data): rest = .data(data)
    case .file(let file, let range): rest = .file(file, range)
    case .stream: break
    }
  }

  /// Sends one piece at most, so that other connections get their turn.
  /// - Returns: How many bytes went. Nil if the client has gone, or the file has changed.
  mutating func send(to socket: Socket) -> Int? {
    if bytes.count < Self.pieceSize && (try? refill()) == nil { return nil }
    guard let count = bytes.withUnsafeBytes({ socket.transmit(UnsafeRawBufferPointer(rebasing: $0[sent...])) }) else {
      return nil
    }
    sent += count
    if sent == bytes.count {
      bytes = []
      sent = 0
    }
    return count
  }

  private mutating func refill() throws {
    switch rest.take() {
    case .data(let data):
      if data.count > Self.pieceSize { rest = .data(data.dropFirst(Self.pieceSize)) }
      data.withUnsafeBytes { bytes.append(contentsOf: UnsafeRawBufferPointer(rebasing: $0.prefix(Self.pieceSize))) }
    case .file(let file, let range):
      if range.count > Self.pieceSize { rest = .file(file, range.dropFirst(Self.pieceSize)) }
      try file.contents(range.prefix(Self.pieceSize)).withUnsafeBytes { bytes.append(contentsOf: $0) }
    case nil: break
    }
  }
}
