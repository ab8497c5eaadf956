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

  package static func allowsBody(status: Int) -> Bool { status >= 200 && status != 204 && status != 304 }

  /// Takes off the headers that describe the body as it was before a transport decoded it.
  mutating func forgetEncoding() {
    guard let encoding = headers["Content-Encoding"], !encoding.equalsIgnoringCase("identity") else { return }
    headers["Content-Encoding"] = nil
    headers["Content-Length"] = nil
    if case .data(let data) = body, !data.isEmpty { headers["Content-Length"] = String(data.count) }
  }

  func response(for url: URL) throws -> HTTPURLResponse {
    let response: HTTPURLResponse? = HTTPURLResponse(
      url: redirectedURL ?? url, statusCode: status, httpVersion: "HTTP/1.1", headerFields: headers.joined)
    guard let response else { throw URLError(.badServerResponse, "Foundation refused a reply with status \(status).") }
    return response
  }
}

/// A reply that is ready now, or the work that will produce it. Most fixtures are ready, which saves a thread hop.
package enum Answer: Sendable {
  case ready(HTTPReply)
  case failed(URLError)
  case pending(@Sendable () async throws -> HTTPReply)

  /// Throws only `URLError`.
  package func reply() async throws -> HTTPReply {
    switch self {
    case .ready(let reply): return reply
    case .failed(let error): throw error
    case .pending(let work):
      do { return try await work() } catch { throw URLError(wrapping: error) }
    }
  }
}
