import Foundation
import LocalResources

/// A request as the client wrote it, with the body's framing taken off.
struct IncomingRequest: Sendable, Equatable {
  var method: String
  /// A path, or a whole URL if the client takes us for a proxy. Bytes that no URL may hold have been escaped.
  var target: String
  /// HTTP/1.0, which has no chunks, and closes after each reply unless it asks otherwise.
  var isLegacy: Bool
  var headers: HTTPHeaders = .init()
  var body: Data = .init()

  /// The words of the Connection headers, in lower case.
  var connectionOptions: [String] {
    guard headers["Connection"] != nil else { return [] }
    return headers.values("Connection").flatMap { $0.lowercased().pieces(separatedBy: ",") }.map(\.trimmed)
  }

  var keepsAlive: Bool { isLegacy ? connectionOptions.contains("keep-alive") : !connectionOptions.contains("close") }
}

/// A request that the server itself turns down.
struct Refusal: Error, Equatable {
  let status: Int
  let message: String

  init(_ status: Int, _ message: String) {
    self.status = status
    self.message = message
  }

  /// Plain text that no browser may take for a page, since it can quote the request.
  var reply: HTTPReply {
    HTTPReply(
      status: status, headers: ["Content-Type": "text/plain; charset=utf-8", "X-Content-Type-Options": "nosniff"],
      body: .data(Data((message + "\n").utf8)))
  }
}
