import Foundation

/// One hop's request, with its whole body at hand.
package struct HTTPRequest: Sendable {
  /// What happens while a caller waits for the reply.
  package enum Progress: Sendable {
    /// This much of the body has gone, in all.
    case sent(Int)
    /// A piece of a reply that is being held back has come, so the wait is no stall.
    case received
    /// Whether the request is waiting for one of its session's connections.
    case queued(Bool)
  }

  package static let formType: String = "application/x-www-form-urlencoded"

  /// What stands for the GET that opens a WebSocket, so that neither gets the other's reply.
  package static let socketMethod: String = "WS"

  package var method: String
  package var url: URL
  package var headers: HTTPHeaders
  /// Mapped from a file when it is large.
  package var body: Data
  package var onProgress: (@Sendable (Progress) -> Void)?
  package var connectionLimit: ConnectionLimit?
  /// Sends a hop through its session's proxy, and asks its session whom to trust.
  package var sendAsItsSession: (@Sendable (HTTPRequest) async throws -> HTTPReply)?
  /// Whether it came through the server or from a capture, so that the program which made it cannot be seen.
  package var isFromAnotherProcess: Bool = false
  /// The app's own request, less its body. It carries the timeout, the cache policy and the other settings.
  private var settings: URLRequest?

  package init(method: String = "GET", url: URL, headers: HTTPHeaders = HTTPHeaders(), body: Data = Data()) {
    self.method = method
    self.url = url
    self.headers = headers
    self.body = body
  }

  /// Leaves out a streamed body, which takes time to read.
  package init(_ request: URLRequest) throws {
    guard let url = request.url else { throw URLError(.badURL, "The request has no URL.") }
    self.init(
      method: request.httpMethod ?? "GET", url: url,
      headers: request.allHTTPHeaderFields.map { HTTPHeaders($0) } ?? HTTPHeaders(), body: request.httpBody ?? Data())
    settings = request
    if request.httpBodyStream != nil { settings?.httpBodyStream = nil }
    if request.httpBody != nil { settings?.httpBody = nil }
  }

  package var urlRequest: URLRequest {
    var request = settings ?? URLRequest(url: url)
    request.url = url
    request.httpMethod = method
    for name in (request.allHTTPHeaderFields ?? [:]).keys { request.setValue(nil, forHTTPHeaderField: name) }
    for (name, value) in headers.joined { request.setValue(value, forHTTPHeaderField: name) }
    if !body.isEmpty { request.httpBody = body }
    return request
  }

  /// Gives the request its body by `URLSession`'s rules.
  package mutating func setBodyAsSessionsDo(_ data: Data) throws {
    body = data
    guard !body.isEmpty else { return }
    guard method != "GET" else {
      throw URLError(.dataLengthExceedsMaximum, "A GET cannot have a body. Set httpMethod.")
    }
    if method == "POST" && headers["Content-Type"] == nil { headers["Content-Type"] = Self.formType }
  }

  /// For keeping beyond its end: without the closures that hold its caller.
  package var detached: HTTPRequest {
    var request = self
    (request.onProgress, request.sendAsItsSession) = (nil, nil)
    return request
  }

  /// The same request without its range and its conditions, so that the reply is a whole one.
  package var askingForWhole: HTTPRequest {
    guard isSafe else { return self }
    var whole = self
    whole.headers.fields.removeAll { $0.name.lowercased().hasPrefix("if-") }
    if asksForBytes { whole.headers["Range"] = nil }
    return whole
  }

  /// A range in any other unit, such as rows, selects another reply.
  package var asksForBytes: Bool { headers["Range"].map(ByteRange.isInBytes) == true }

  /// Whether it asks for a range that does not start at the beginning.
  package var continuesBody: Bool { headers["Range"].flatMap(ByteRange.init)?.startsAtBeginning == false }

  package var opensSocket: Bool { method == Self.socketMethod }

  /// Whether the method only reads.
  package var isSafe: Bool { method == "GET" || method == "HEAD" }
}

/// A session's `httpMaximumConnectionsPerHost`.
package struct ConnectionLimit: Hashable, Sendable {
  let session: ObjectIdentifier
  package let perHost: Int

  package init(session: ObjectIdentifier, perHost: Int) {
    self.session = session
    self.perHost = perHost
  }
}

extension String {
  /// For a `ws` or `wss` URL, the one that its handshake asks for.
  package var handshakeURL: String? {
    let start = prefix(6).lowercased()
    return start.hasPrefix("ws://") || start == "wss://"
      ? "http" + dropFirst(2).prefix(1).lowercased() + dropFirst(3) : nil
  }
}
