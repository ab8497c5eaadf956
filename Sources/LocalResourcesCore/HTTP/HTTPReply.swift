import Foundation

/// One hop's reply. The body is decoded, and may still be on its way.
package struct HTTPReply: Sendable {
  package var status: Int
  package var headers: HTTPHeaders
  package var body: ReplyBody
  /// Where the reply came from, if a redirect led there.
  package var redirectedURL: URL?
  /// For a fixture whose side file has validators, which an edit does not change: a tag that an edit does.
  package var fileTag: String?

  package init(status: Int, headers: HTTPHeaders = HTTPHeaders(), body: ReplyBody = .data(Data())) {
    self.status = status
    self.headers = headers
    self.body = body
  }

  private static let reasons: [Int: String] = [
    200: "OK", 201: "Created", 202: "Accepted", 204: "No Content", 206: "Partial Content", 301: "Moved Permanently",
    302: "Found", 303: "See Other", 304: "Not Modified", 307: "Temporary Redirect", 308: "Permanent Redirect",
    400: "Bad Request", 401: "Unauthorized", 403: "Forbidden", 404: "Not Found", 405: "Method Not Allowed",
    408: "Request Timeout", 409: "Conflict", 410: "Gone", 412: "Precondition Failed", 413: "Content Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable", 422: "Unprocessable Content", 429: "Too Many Requests",
    431: "Request Header Fields Too Large", 500: "Internal Server Error", 501: "Not Implemented", 502: "Bad Gateway",
    503: "Service Unavailable", 504: "Gateway Timeout", 505: "HTTP Version Not Supported",
  ]

  package static func reason(for status: Int) -> String? { reasons[status] }

  package static func allowsBody(status: Int) -> Bool { status >= 200 && status != 204 && status != 304 }

  /// Nil unless the reply is a redirect that clients follow.
  package var redirectLocation: String? {
    [301, 302, 303, 307, 308].contains(status)
      ? headers.firstIndex(of: "Location").map { headers.fields[$0].linkValue } : nil
  }

  /// Takes off the headers that describe the body as it was before a transport decoded it.
  package mutating func forgetEncoding() {
    guard let encoding = headers["Content-Encoding"], !encoding.equalsIgnoringCase("identity") else { return }
    headers["Content-Encoding"] = nil
    headers["Content-Length"] = nil
    if case .data(let data) = body, !data.isEmpty { headers["Content-Length"] = String(data.count) }
  }

}
