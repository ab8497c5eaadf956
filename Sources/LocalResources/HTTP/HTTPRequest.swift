import Foundation

/// One hop's request, with its whole body at hand.
package struct HTTPRequest: Sendable {
  package var method: String
  package var url: URL
  package var headers: HTTPHeaders
  /// Mapped from a file when it is large.
  package var body: Data
  /// Told the running total as a transport sends the body.
  var onUpload: (@Sendable (Int) -> Void)?
  /// Told of each piece of a reply that is being held back, so that the wait does not count as a stall.
  var onProgress: (@Sendable () -> Void)?

  package init(method: String = "GET", url: URL, headers: HTTPHeaders = HTTPHeaders(), body: Data = Data()) {
    self.method = method
    self.url = url
    self.headers = headers
    self.body = body
  }

  /// Leaves out a streamed body, which takes time to read.
  init(_ request: URLRequest) throws {
    guard let url = request.url else { throw URLError(.badURL, "The request has no URL.") }
    self.init(
      method: request.httpMethod ?? "GET", url: url,
      headers: request.allHTTPHeaderFields.map { HTTPHeaders($0) } ?? HTTPHeaders(), body: request.httpBody ?? Data())
  }

  var urlRequest: URLRequest {
    var request: URLRequest = URLRequest(url: url)
    request.httpMethod = method
    for (name, value) in headers.joined { request.setValue(value, forHTTPHeaderField: name) }
    if !body.isEmpty { request.httpBody = body }
    return request
  }

  /// Whether it asks for a range that does not start at the beginning.
  var continuesBody: Bool { headers["Range"].flatMap(ByteRange.init)?.startsAtBeginning == false }

  /// Whether the method only reads.
  var isSafe: Bool { method == "GET" || method == "HEAD" }
}
