import Foundation
import LocalResources

/// The status line and headers of a reply, and what they promise about its body.
struct ReplyHead {
  enum Framing: Equatable {
    case noBody, chunked, untilClose
    case length(Int)
  }

  /// The start of the body goes out with the head, in one write.
  static let roomForBody: Int = 128 << 10
  /// These belong to one connection, and are never passed on in either direction.
  private static let hopFields: [String] = [
    "Connection", "Content-Length", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "TE", "Trailer",
    "Transfer-Encoding", "Upgrade",
  ]
  let framing: Framing
  let keepsAlive: Bool
  private(set) var bytes: [UInt8] = []

  /// - Parameter request: Nil if it could not be read, and the connection must close.
  init(_ reply: HTTPReply, to request: IncomingRequest?, date: String) {
    var length: Int? = reply.body.length ?? reply.statedLength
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

    bytes.reserveCapacity(512 + min(reply.body.length ?? 0, Self.roomForBody))
    add("HTTP/1.1 " + String(reply.status) + " ", HTTPReply.reason(for: reply.status) ?? "")
    for field in reply.headers.fields where !Self.isHopField(field.name) && field.isValid {
      append(field.name)
      append(": ")
      if field.isLegacy { bytes += field.valueBytes } else { append(field.value) }
      append("\r\n")
    }
    if reply.headers["Date"] == nil { add("Date: ", date) }
    if let length { add("Content-Length: ", String(length)) }
    if framing == .chunked { add("Transfer-Encoding: chunked") }
    if !keepsAlive { add("Connection: close") } else if request?.isLegacy == true { add("Connection: keep-alive") }
    add("")
  }

  static func isHopField(_ name: String) -> Bool { hopFields.contains { $0.equalsIgnoringCase(name) } }

  /// Ends a line.
  private mutating func add(_ first: String, _ second: String = "") {
    append(first)
    append(second)
    append("\r\n")
  }

  private mutating func append(_ text: String) {
    var text: String = text
    text.withUTF8 { bytes.append(contentsOf: $0) }
  }
}

extension HTTPReply {
  var statedLength: Int? { headers["Content-Length"]?.wholeNumber }
}
