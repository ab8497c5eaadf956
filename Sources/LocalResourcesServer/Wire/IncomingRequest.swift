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
    headers.values("Connection").flatMap { $0.lowercased().pieces(separatedBy: ",") }.map(\.trimmed)
  }

  var keepsAlive: Bool { isLegacy ? connectionOptions.contains("keep-alive") : !connectionOptions.contains("close") }
}

extension IncomingRequest {
  /// - Parameter line: The first of a request: `GET /path HTTP/1.1`.
  init(line: [UInt8]) throws(Refusal) {
    let malformed = Refusal(400, "A request begins like `GET /path HTTP/1.1`. Write a space in a URL as %20.")
    let words = line.split(separator: .space, omittingEmptySubsequences: false).map(Array.init)
    guard words.count == 3 else { throw malformed }
    let method = String(decoding: words[0], as: UTF8.self)
    let target = Array(words[1].prefix { $0 != .numberSign })
    let version = words[2]
    let isTarget = !words[1].isEmpty && target.allSatisfy { $0 > .space && $0 != .delete }
    let isVersion = version.count == 8 && version.starts(with: "HTTP/".utf8) && version[6] == .dot && version[7].isDigit
    guard HTTPHeaders.isToken(method), isTarget, isVersion else { throw malformed }
    guard version[5] == UInt8(ascii: "1") else { throw Refusal(505, "This server speaks HTTP/1.1.") }
    // Browsers send `|`, `{` and a stray `%` as they are. Foundation would refuse those, or escape the whole URL again.
    self.init(method: method, target: target.asPathAndQuery, isLegacy: version[7] == .zeroDigit)
  }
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

/// What one client may ask of the server. docs/server.md states these figures.
package struct ServerLimits: Sendable {
  /// The request line and headers together, in bytes.
  package var headSize: Int = 64 << 10
  package var bodySize: Int = 256 << 20
  package var connections: Int = 1024
  /// From the first byte of a request to the end of its headers.
  package var headTime: Duration = .seconds(10)
  /// With no byte moving, while it is the client's turn.
  package var idleTime: Duration = .seconds(60)

  package init() {}
}
