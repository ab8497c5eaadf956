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
  private static let reasons: [Int: String] = [
    200: "OK", 201: "Created", 202: "Accepted", 204: "No Content", 206: "Partial Content", 301: "Moved Permanently",
    302: "Found", 303: "See Other", 304: "Not Modified", 307: "Temporary Redirect", 308: "Permanent Redirect",
    400: "Bad Request", 401: "Unauthorized", 403: "Forbidden", 404: "Not Found", 405: "Method Not Allowed",
    408: "Request Timeout", 409: "Conflict", 412: "Precondition Failed", 413: "Content Too Large", 414: "URI Too Long",
    416: "Range Not Satisfiable", 422: "Unprocessable Content", 429: "Too Many Requests",
    431: "Request Header Fields Too Large", 500: "Internal Server Error", 501: "Not Implemented", 502: "Bad Gateway",
    503: "Service Unavailable", 504: "Gateway Timeout", 505: "HTTP Version Not Supported",
  ]

  let framing: Framing
  let keepsAlive: Bool
  private(set) var bytes: [UInt8] = []

  /// - Parameter request: Nil if it could not be read, and the connection must close.
  init(_ reply: HTTPReply, to request: IncomingRequest?, date: String) {
    var length: Int? = reply.body.length ?? reply.statedLength
    if !HTTPReply.allowsBody(status: reply.status) {
      (framing, length) = (.noBody, nil)
    } else if request?.method == "HEAD" {
      (framing, length) = (.noBody, reply.statedLength ?? (length == 0 ? nil : length))
    } else {
      framing = length.map(Framing.length) ?? (request?.isLegacy == false ? .chunked : .untilClose)
    }
    keepsAlive = framing != .untilClose && request?.keepsAlive == true

    bytes.reserveCapacity(512 + min(reply.body.length ?? 0, Outbox.pieceSize))
    add("HTTP/1.1 " + String(reply.status) + " ", Self.reasons[reply.status] ?? "")
    for field in reply.headers.fields where !Self.isHopField(field.name) && field.isValid {
      append(field.name)
      add(": ", field.value)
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
