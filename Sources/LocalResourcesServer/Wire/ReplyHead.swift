import Foundation
import LocalResources

/// The status line and headers of a reply, and what they promise about its body.
struct ReplyHead {
  enum Framing: Equatable {
    case noBody, chunked, untilClose
    case length(Int)
  }

  /// These belong to one connection, and are never passed on in either direction.
  private static let hopFields: [String] = [
    "Connection", "Content-Length", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "TE", "Trailer",
    "Transfer-Encoding", "Upgrade",
  ]
  let framing: Framing
  let keepsAlive: Bool
  let bytes: [UInt8]

  /// - Parameter request: Nil if it could not be read, and the connection must close.
  init(_ reply: HTTPReply, to request: IncomingRequest?, date: String) {
    var length = reply.body.length ?? reply.statedLength
    if !HTTPReply.allowsBody(status: reply.status) {
      framing = .noBody
      length = nil
    } else if request?.method == "HEAD" {
      framing = .noBody
      length = reply.statedLength ?? (length == 0 ? nil : length)
    } else {
      framing = length.map(Framing.length) ?? (request?.isLegacy == false ? .chunked : .untilClose)
    }
    keepsAlive = framing != .untilClose && request?.keepsAlive == true

    var fields = reply.headers.fields.filter { !Self.isHopField($0.name) && $0.isValid }
    if reply.headers["Date"] == nil { fields.append(.init("Date", date)) }
    if let length { fields.append(.init("Content-Length", String(length))) }
    if framing == .chunked { fields.append(.init("Transfer-Encoding", "chunked")) }
    if !keepsAlive || request?.isLegacy == true {
      fields.append(.init("Connection", keepsAlive ? "keep-alive" : "close"))
    }
    let status = "HTTP/1.1 \(reply.status) \(HTTPReply.reason(for: reply.status) ?? "")"
    bytes = status.utf8 + fields.flatMap { "\r\n\($0.name): ".utf8 + $0.valueBytes } + "\r\n\r\n".utf8
  }

  static func isHopField(_ name: String) -> Bool { hopFields.contains { $0.equalsIgnoringCase(name) } }
}

extension HTTPReply {
  var statedLength: Int? { headers["Content-Length"]?.wholeNumber }
}
