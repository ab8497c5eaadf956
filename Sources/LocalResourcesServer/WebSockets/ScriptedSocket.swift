import Foundation
import LocalResources
import LocalResourcesSockets

/// The server's end of a WebSocket, in the test's hands. Get one from ``FixtureServer/socket(_:)``.
///
/// What is sent goes to every client that is connected, or if there is none, to the next that connects.
public final class ScriptedSocket: Sendable {
  private let outgoing: Broadcast<SocketMessage> = .init()
  private let incoming: Inbox<SocketMessage> = .init()

  /// Sends a text message.
  public func send(_ text: String) { outgoing.send(.text(text)) }

  /// Sends a binary message.
  public func send(_ data: Data) { outgoing.send(.binary(data)) }

  /// Closes the connection. With 1006 it breaks instead, as when the network fails.
  public func close(_ code: Int = 1000, reason: String = "") {
    outgoing.send(.close(code, reason: reason), isLast: true)
  }

  /// The client's next message, which must be text.
  /// - Throws: `FixtureError` if it is binary, if the client has closed instead, or if none comes within `timeout`.
  public func next(timeout: Duration = .seconds(10)) async throws -> String {
    guard case .text(let text) = try await nextMessage(timeout: timeout) else {
      throw FixtureError("The client's message is binary. Read it with nextData().")
    }
    return text
  }

  /// The bytes of the client's next message, of either kind.
  /// - Throws: `FixtureError` if the client has closed instead, or if none comes within `timeout`.
  public func nextData(timeout: Duration = .seconds(10)) async throws -> Data {
    switch try await nextMessage(timeout: timeout) {
    case .text(let text): Data(text.utf8)
    case .binary(let data): data
    case .close: Data()
    }
  }

  /// Returns once `count` clients in all have connected.
  /// - Throws: `FixtureError` if they have not within `timeout`.
  public func waitForConnections(_ count: Int = 1, timeout: Duration = .seconds(10)) async throws {
    try await outgoing.waitForConnections(count, timeout: timeout)
  }

  func talk(to client: any Peer) async throws {
    let inbox = outgoing.join()
    defer { outgoing.leave(inbox) }
    try await withThrowingTaskGroup(of: Void.self) { group in
      group.addTask { [incoming, outgoing] in
        while case let message = try await client.next() {
          if message.isClose { outgoing.leave(inbox) }
          incoming.put(message)
          if message.isClose { return }
        }
      }
      group.addTask {
        while case let message = try await inbox.next() {
          // The client's echo of a close is no message for the test.
          if message.isClose { throw Closing(message: message) }
          try await client.send(message)
        }
      }
      defer { group.cancelAll() }
      try await group.next()
    }
  }

  private func nextMessage(timeout: Duration) async throws -> SocketMessage {
    var message: SocketMessage?
    _ = try await Polling.wait(timeout: timeout) {
      message = incoming.take()
      return message != nil
    }
    guard let message else {
      throw FixtureError("No message came in \(timeout). Check in the journal that the app has connected.")
    }
    if case .close(let code, _) = message { throw FixtureError("The client closed the WebSocket with \(code).") }
    return message
  }
}

/// Ends a talk with this close.
struct Closing: Error {
  let message: SocketMessage
}

/// A server's scripted sockets. Each is a stub whose reply names it, so the latest wins, and faults and the journal apply.
final class ScriptedSockets: Sendable {
  private static let header: String = "Fixture-Socket"

  private let all: Synchronized<[String: (socket: ScriptedSocket, stub: Registration)]> = .init([:])

  func add(for pattern: String, to service: FixtureService) -> ScriptedSocket {
    let (socket, id) = (ScriptedSocket(), UUID().uuidString)
    let stub = service.stub(HTTPRequest.socketMethod + " " + pattern, .status(200, headers: [Self.header: id]))
    all.withLock { $0[id] = (socket, stub) }
    return socket
  }

  /// The one that the reply names, which then names it no more.
  func take(from reply: inout HTTPReply) -> ScriptedSocket? {
    defer { reply.headers[Self.header] = nil }
    return reply.headers[Self.header].flatMap { id in all.withLock { $0[id]?.socket } }
  }

  func removeAll() { for (_, stub) in all.current.values { stub.remove() } }
}
