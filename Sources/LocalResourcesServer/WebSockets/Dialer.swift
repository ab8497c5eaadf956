import Foundation
import LocalResources
import LocalResourcesSockets

/// Opens a WebSocket to a real server.
enum Dialer {
  /// Without a peer, the reply is the server's refusal.
  typealias Outcome = (reply: HTTPReply, peer: (any Peer)?)

  /// In seconds, for connecting and again for the handshake.
  private static let patience: Int = 30
  /// For the body of a refusal that states no length. Some servers leave it to the client to hang up.
  private static let unframedPatience: Duration = .seconds(2)
  /// In bytes, for the head of a reply and for the body of a refusal.
  private static let sizeLimit: Int = 1 << 20

  static func open(_ request: HTTPRequest, watches: Watches, onViolation: @escaping @Sendable (String) -> Void)
    async throws -> Outcome
  {
    #if os(Linux) || os(macOS)
      guard let origin = Origin(request.url) else { throw URLError(.unsupportedURL) }
      let channel = try await CurlChannel.open(to: origin, timeout: patience)
      return try await open(
        request, at: origin, over: FramedPeer(channel, watches: watches, isServer: false, onViolation: onViolation))
    #else
      return try await SessionPeer.open(request)
    #endif
  }

  private static func open(_ request: HTTPRequest, at origin: Origin, over peer: FramedPeer) async throws -> Outcome {
    let timer = peer.hangUp(after: .seconds(patience))
    defer { timer.cancel() }
    let key = Data((0..<16).map { _ in UInt8.random(in: 0...255) }).base64EncodedString()
    var headers = request.headers
    headers["Host"] = origin.description.cut(at: "/").tail.map { String($0.dropFirst()) }
    (headers[Handshake.keyHeader], headers[Handshake.versionHeader]) = (key, "13")
    try await peer.write(
      Handshake.head("GET \(AddressBook.split(request.url.absoluteString)?.path ?? "/") HTTP/1.1", headers))
    var received = Data()
    func readMore() async throws {
      guard received.count <= sizeLimit, let bytes = try await peer.read() else {
        throw URLError(.badServerResponse, "\(origin) did not finish its answer to the handshake of a WebSocket.")
      }
      received += bytes
    }
    let gap = Data("\r\n\r\n".utf8)
    while received.range(of: gap) == nil { try await readMore() }
    let end = received.range(of: gap)?.upperBound ?? 0
    let lines = TextFile.lines(of: String(decoding: received[..<end], as: UTF8.self))
    let status = lines.first?.pieces(separatedBy: " ").dropFirst().first?.wholeNumber ?? 0
    var reply = HTTPReply(
      status: status, headers: HTTPHeaders(lines.dropFirst().compactMap(HTTPHeaders.Field.init(line:))))
    if status == 101 && reply.headers[Handshake.acceptHeader] == Handshake.proof(ofKey: key) {
      peer.putBack(Array(received[end...])[...])
      return (reply, peer)
    }
    guard (300...999).contains(status) else {
      throw URLError(.badServerResponse, "\(origin) answered \(status), and opened no WebSocket. Check the URL.")
    }
    reply.body = .data(try await body(of: reply, startingWith: Array(received[end...]), from: peer))
    reply.headers["Transfer-Encoding"] = nil
    return (reply, nil)
  }

  /// It is framed as a request's is, or else ends with the connection.
  private static func body(of refusal: HTTPReply, startingWith start: [UInt8], from peer: FramedPeer) async throws
    -> Data
  {
    guard HTTPReply.allowsBody(status: refusal.status) else { return Data() }
    let framing = ["Transfer-Encoding", "Content-Length"].compactMap { name in
      refusal.headers[name].map { "\(name): \($0)" }
    }
    let body =
      if let line = framing.first {
        try await body(framedBy: line, startingWith: start, from: peer)
      } else {
        try await unframedBody(startingWith: start, from: peer)
      }
    guard let body else {
      throw URLError(.badServerResponse, "The server refused a WebSocket, in a reply that is damaged or too large.")
    }
    return body
  }

  private static func body(framedBy header: String, startingWith start: [UInt8], from peer: FramedPeer) async throws
    -> Data?
  {
    var parser = RequestParser(limits: ServerLimits())
    var count = start.count
    var unparsed = Array("POST / HTTP/1.1\r\nHost: h\r\n\(header)\r\n\r\n".utf8) + start
    while count <= sizeLimit {
      unparsed.withUnsafeBytes { parser.append($0) }
      guard case .success(let event) = Result(catching: { try parser.next() }) else { return nil }
      if case .request(let whole) = event { return whole.body }
      guard let more = try await peer.read() else { return nil }
      count += more.count
      unparsed = Array(more)
    }
    return nil
  }

  private static func unframedBody(startingWith start: [UInt8], from peer: FramedPeer) async throws -> Data? {
    let timer = peer.hangUp(after: unframedPatience)
    defer { timer.cancel() }
    var body = Data(start)
    while body.count <= sizeLimit {
      guard let more = try await peer.read() else { return body }
      body += more
    }
    return nil
  }
}
