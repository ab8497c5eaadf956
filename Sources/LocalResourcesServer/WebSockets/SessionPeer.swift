import Foundation
import LocalResources
import LocalResourcesNetwork
import LocalResourcesSockets

/// A real server through Foundation, where there is no libcurl.
final class SessionPeer: NSObject, Peer, URLSessionWebSocketDelegate {
  /// Gives the subprotocol.
  private let opening: Promise<String?> = .init()
  private let task: Synchronized<URLSessionWebSocketTask?> = .init(nil)

  static func open(_ request: HTTPRequest) async throws -> Dialer.Outcome {
    var asked = request.urlRequest
    asked.url = URL(string: "ws" + request.url.absoluteString.dropFirst("http".count))
    (asked.httpMethod, asked.timeoutInterval) = ("GET", SessionTransport.timeout)
    let peer = SessionPeer()
    let session = URLSession(configuration: .ephemeral, delegate: peer, delegateQueue: nil)
    let task = session.webSocketTask(with: asked)
    task.maximumMessageSize = SocketMessage.sizeLimit
    peer.task.withLock { $0 = task }
    task.resume()
    session.finishTasksAndInvalidate()
    do {
      var reply = HTTPReply(status: 101)
      reply.headers[Handshake.protocolHeader] = try await peer.opening.value()
      return (reply, peer)
    } catch {
      task.cancel()
      guard let status = (task.response as? HTTPURLResponse)?.statusCode, status >= 300 else { throw error }
      return (HTTPReply(status: status), nil)
    }
  }

  func next() async throws -> SocketMessage {
    let task = task.current
    switch try? await task?.receive() {
    case .string(let text): return .text(text)
    case .data(let data): return .binary(data)
    default:
      try Task.checkCancellation()
      let code = task.flatMap { $0.closeCode == .invalid ? nil : $0.closeCode.rawValue } ?? CloseCode.broken
      return .close(code, reason: String(decoding: task?.closeReason ?? Data(), as: UTF8.self))
    }
  }

  func send(_ message: SocketMessage) async {
    switch message {
    case .text(let text): try? await task.current?.send(.string(text))
    case .binary(let data): try? await task.current?.send(.data(data))
    case .close(let code, let reason):
      task.current?.cancel(with: .init(rawValue: code) ?? .normalClosure, reason: Data(reason.utf8))
    }
  }

  func urlSession(_ session: URLSession, webSocketTask: URLSessionWebSocketTask, didOpenWithProtocol name: String?) {
    opening.fulfil(name?.isEmpty == false ? name : nil)
  }

  func urlSession(
    _ session: URLSession, webSocketTask: URLSessionWebSocketTask, didCloseWith code: URLSessionWebSocketTask.CloseCode,
    reason: Data?
  ) {}

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    opening.resolve(.failure(error ?? URLError(.badServerResponse)))
  }
}
