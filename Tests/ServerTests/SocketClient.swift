import Foundation
import LocalResourcesServer
import LocalResourcesSockets
import TestSupport

/// A WebSocket client that can also send what no client should.
final class SocketClient {
  let raw: RawClient
  /// The reply to the handshake, with its body if it is a refusal.
  private(set) var head = ""
  private var reader = FrameReader(expectsMasks: false)
  private var readCount = 0

  init(_ address: URL, headers: [String] = [], key: String = "dGhlIHNhbXBsZSBub25jZQ==", version: Int = 13) async throws
  {
    raw = try RawClient(port: address.port ?? 0)
    let target = "/" + address.absoluteString.pieces(separatedBy: "/").dropFirst(3).joined(separator: "/")
    let lines = [
      "GET \(target) HTTP/1.1", "Host: 127.0.0.1:\(address.port ?? 0)", "Upgrade: websocket",
      "Connection: keep-alive, Upgrade",
      "Sec-WebSocket-Key: " + key, "Sec-WebSocket-Version: \(version)",
    ]
    await raw.send((lines + headers + ["", ""]).joined(separator: "\r\n"))
    _ = await raw.read(until: "\r\n\r\n")
    readCount = raw.received.range(of: Data("\r\n\r\n".utf8))?.upperBound ?? 0
    head = raw.received.prefix(readCount).text
    if !head.hasPrefix("HTTP/1.1 101") {
      raw.stopSending()
      head = await raw.readToEnd()
    }
  }

  func send(_ texts: String...) async { for text in texts { await send(.text(text)) } }

  func send(_ message: SocketMessage) async { await raw.send(Frame(message).bytes(isMasked: true)) }

  /// Nil if the connection ends first.
  func next() async throws -> SocketMessage? {
    var event: FrameReader.Event?
    _ = try await eventually {
      let hasEnded = raw.drain()
      reader.append(Array(raw.received.dropFirst(readCount))[...])
      readCount = raw.received.count
      event = try reader.next()
      return event != nil || hasEnded
    }
    return if case .message(let message) = event { message } else { nil }
  }

  /// The next messages: a text as it is, and a close as its code and reason.
  func take(_ count: Int) async throws -> [String] {
    var seen: [String] = []
    for _ in 0..<count {
      switch try await next() {
      case .text(let text): seen.append(text)
      case .binary(let data): seen.append("bytes \(Array(data))")
      case .close(let code, let reason): seen.append("close \(code) \(reason)".trimmed)
      case nil: seen.append("end")
      }
    }
    return seen
  }
}

let socketURL = url("wss://chat.example.com/room")

extension Site {
  init(conversation: String, headers: String? = nil, options: FixtureServer.Options = .init()) throws {
    var files = ["chat.example.com/room~GET.ws": conversation]
    files["chat.example.com/room~GET.ws.headers"] = headers
    try self.init(files, options: options)
  }

  func join(_ headers: String...) async throws -> SocketClient {
    try await SocketClient(server.url(for: socketURL), headers: headers)
  }
}
