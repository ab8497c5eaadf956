import Foundation
import LocalResources
import LocalResourcesSockets

/// The other end of a WebSocket. One task at a time reads, and any may send.
protocol Peer: Sendable {
  /// The last is a close, whose code is 1006 if the connection broke.
  /// - Throws: If the task is cancelled, or the server stops.
  func next() async throws -> SocketMessage

  /// Returns once the message has gone, or can go no more. Nothing is sent after a close, and 1006 breaks the connection.
  func send(_ message: SocketMessage) async throws
}

/// A peer that is spoken to in frames, over a connection that it owns.
final class FramedPeer: Peer {
  private struct Output {
    /// TLS wants the very same bytes again after a wait, so each piece stays where it is.
    var pieces: ArraySlice<[UInt8]> = []
    var sentCount: Int = 0
    var isClosed: Bool = false
  }

  /// How long the other end has to take the last bytes, and to hang up.
  private static let lingerTime: Duration = .seconds(2)

  let channel: any ByteChannel
  private let watches: Watches
  private let isServer: Bool
  private let onViolation: @Sendable (String) -> Void
  private let reader: Synchronized<FrameReader>
  private let output: Synchronized<Output> = .init(Output())

  /// - Parameter isServer: Whether this end is, and the peer is the client.
  init(_ channel: any ByteChannel, watches: Watches, isServer: Bool, onViolation: @escaping @Sendable (String) -> Void)
  {
    self.channel = channel
    self.watches = watches
    self.isServer = isServer
    self.onViolation = onViolation
    reader = Synchronized(FrameReader(expectsMasks: isServer))
  }

  deinit { channel.release() }

  func next() async throws -> SocketMessage {
    while true {
      let event: FrameReader.Event?
      do {
        event = try reader.withLock { try $0.next() }
      } catch let violation as FrameReader.Violation {
        onViolation(violation.reason)
        try await send(.close(violation.code, reason: violation.reason))
        return .close(violation.code, reason: violation.reason)
      }
      switch event {
      case .ping(let payload): try await write(Frame(.pong, payload: payload).bytes(isMasked: !isServer))
      case .message(let message):
        if case .close(let code, _) = message { try await send(.close(code)) }
        return message
      case nil:
        guard let bytes = try await read() else { return .close(CloseCode.broken) }
        putBack(bytes)
      }
    }
  }

  func send(_ message: SocketMessage) async throws {
    guard case .close(CloseCode.broken, _) = message else {
      return try await write(Frame(message).bytes(isMasked: !isServer), isLast: message.isClose)
    }
    hangUp()
  }

  /// Nil once the other end has stopped sending.
  func read() async throws -> ArraySlice<UInt8>? {
    while true {
      try Task.checkCancellation()
      let bytes: [UInt8]? = withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: 1) { buffer in
        channel.receive(into: buffer).map { Array(buffer[..<$0]) }
      }
      guard bytes?.isEmpty == true else { return bytes?[...] }
      try await watches.wait(for: POLLIN, on: channel.descriptor)
    }
  }

  /// For bytes that were read with the handshake, and belong to the first frames.
  func putBack(_ bytes: ArraySlice<UInt8>) { reader.withLock { $0.append(bytes) } }

  func write(_ bytes: [UInt8], isLast: Bool = false) async throws {
    output.withLock { output in
      if !output.isClosed { output.pieces.append(bytes) }
      output.isClosed = output.isClosed || isLast
    }
    while !flush() { try await watches.wait(for: POLLOUT, on: channel.descriptor) }
  }

  /// Does the last of the work, and then reads on for a moment: to close with bytes unread could destroy what was sent.
  func finish(_ work: @escaping @Sendable () async throws -> Void) {
    let timer = hangUp(after: Self.lingerTime)
    Background.run { [self] in
      try? await work()
      if isServer { shutdown(channel.descriptor, Int32(SHUT_WR)) }
      while (try? await read()) != nil {}
      timer.cancel()
    }
  }

  func hangUp() {
    output.withLock { $0 = Output(isClosed: true) }
    shutdown(channel.descriptor, Int32(SHUT_RDWR))
  }

  /// Unless the task is cancelled first.
  func hangUp(after time: Duration) -> Task<Void, Never> {
    Background.run { [weak self] in if (try? await Task.sleep(for: time)) != nil { self?.hangUp() } }
  }

  /// Returns whether nothing is left to send.
  private func flush() -> Bool {
    output.withLock { output in
      while let piece = output.pieces.first {
        let count = piece.withUnsafeBytes {
          channel.transmit(UnsafeRawBufferPointer(rebasing: $0[output.sentCount...]))
        }
        guard let count else {
          output = Output(isClosed: true)
          break
        }
        guard count > 0 else { return false }
        output.sentCount += count
        if output.sentCount == piece.count { (output.pieces, output.sentCount) = (output.pieces.dropFirst(), 0) }
      }
      output.pieces = []
      return true
    }
  }
}
