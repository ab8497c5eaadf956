import Foundation

/// One hop's reply. The body is decoded, and may still be on its way.
package struct HTTPReply: Sendable {
  /// A tag that an edit to a fixture changes, as it does not change the validators in a side file.
  package struct FileTag: Sendable {
    package let path: String
    /// With its quotes.
    package let text: String
    /// Whether an edit shows even if it was made before this process began, as one to a recording does.
    package let showsEveryEdit: Bool
    package let isEdited: @Sendable () -> Bool
  }

  package var status: Int
  package var headers: HTTPHeaders
  package var body: ReplyBody
  /// Where the reply came from, if a redirect led there.
  package var redirectedURL: URL?
  package var fileTag: FileTag?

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
    416: "Range Not Satisfiable", 422: "Unprocessable Content", 426: "Upgrade Required", 429: "Too Many Requests",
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

extension HTTPReply {
  /// How the reply's type contradicts a request's `Accept`. Nil if it does not, as for an error or unknown bytes.
  func objection(toAccept accept: String) -> String? {
    guard status < 300, let stated = headers["Content-Type"], stated != accept else { return nil }
    let type = MediaType.essence(stated)
    let ranges = MediaType.ranges(inAccept: accept)
    guard let favourite = ranges.first, type != MediaType.unknown else { return nil }
    // Some clients of JSON APIs add `*/*` to every request, and still cannot use a picture.
    let isMediaForJSON =
      Self.syntax(of: favourite) == "json" && MediaType.isMedia(extension: MediaType.knownExtension(for: type))
    let covering = [MediaType.unknown, type.cut(at: "/").head + "/*"] + (isMediaForJSON ? [] : ["*/*"])
    let isAccepted = ranges.contains { covering.contains($0) || Self.syntax(of: $0) == Self.syntax(of: type) }
    return isAccepted ? nil : "it is \(type), and the request accepts \(ranges.joined(separator: ", "))"
  }

  /// The same for the types that one parser reads, such as `text/xml` and `application/rss+xml`.
  private static func syntax(of type: String) -> String {
    let suffix = type.hasPrefix("application/") ? type.cut(at: "+").tail : nil
    return suffix ?? MediaType.knownExtension(for: type) ?? type
  }
}

/// A reply that is ready now, or the work that will produce it. Most fixtures are ready, which saves a change of thread.
package enum Answer: Sendable {
  /// In a box, since an answer is handed up through many layers.
  indirect case ready(HTTPReply)
  case failed(any Error)
  case pending(@Sendable () async throws -> HTTPReply)

  /// What `make` gives, or the error that it throws.
  package init(catching make: () throws -> Answer) {
    do { self = try make() } catch { self = .failed(error) }
  }

  package func reply() async throws -> HTTPReply {
    switch self {
    case .ready(let reply): return reply
    case .failed(let error): throw error
    case .pending(let work): return try await work()
    }
  }

  /// Goes on from the reply: at once if it is ready, else when it comes.
  package func then(_ next: @escaping @Sendable (HTTPReply) throws -> Answer) -> Answer {
    switch self {
    case .ready(let reply): Answer { try next(reply) }
    case .failed: self
    case .pending(let work): .pending { try await next(work()).reply() }
    }
  }
}
