import Foundation
import LocalResources

/// Reads HTTP/1.1 requests (RFC 9112) from bytes that come in pieces of any size. It is of no use after it has thrown.
struct RequestParser {
  enum Event: Equatable {
    /// The client waits for `100 Continue` before it sends the body.
    case expectsContinue
    case request(IncomingRequest)
  }

  private enum State {
    case requestLine, headers, chunkSize, chunkEnd, trailers, complete
    case body(remaining: Int, isChunk: Bool)
  }

  private let limits: ServerLimits
  private var input: LineBuffer = .init()
  private var state: State = .requestLine
  private var request: IncomingRequest = .init(method: "", target: "", isLegacy: false)
  private var body: Spool?
  private var bodySize: Int = 0
  /// The bytes of the head so far, or of the lines since the last chunk.
  private var lineBytes: Int = 0

  init(limits: ServerLimits) { self.limits = limits }

  var unreadCount: Int { input.count }

  /// Whether a request has begun, and its headers have not ended.
  var isInHead: Bool {
    switch state {
    case .requestLine: input.count > 0
    case .headers: true
    default: false
    }
  }

  var isInRequest: Bool {
    if case .requestLine = state { input.count > 0 } else { true }
  }

  mutating func append(_ bytes: UnsafeRawBufferPointer) { input.append(bytes) }

  /// Nil until more bytes have come.
  mutating func next() throws(Refusal) -> Event? {
    while true {
      switch state {
      case .requestLine:
        guard let line = try line(orRefuse: 414) else { return nil }
        guard !line.isEmpty else { continue }
        request = try IncomingRequest(line: line)
        state = .headers
      case .headers:
        guard let line = try line(orRefuse: 431) else { return nil }
        if line.isEmpty {
          if try beginBody() { return .expectsContinue }
        } else {
          request.headers.fields.append(try field(in: line))
        }
      case .body(let remaining, let isChunk):
        guard input.count > 0 else { return nil }
        let piece = input.take(upTo: remaining)
        try store { try $0.append(piece) }
        state =
          piece.count < remaining
          ? .body(remaining: remaining - piece.count, isChunk: isChunk) : isChunk ? .chunkEnd : .complete
      case .chunkSize:
        guard let line = try line(orRefuse: 400) else { return nil }
        let digits = String(decoding: line, as: UTF8.self).cut(at: ";").head.trimmed
        guard digits.utf8.allSatisfy({ $0.hexValue != nil }), !digits.isEmpty else {
          throw Refusal(400, "A chunk does not begin with its size in hexadecimal.")
        }
        state = try expect(Int(digits, radix: 16) ?? .max, isChunk: true) ?? .trailers
      case .chunkEnd:
        guard let line = try line(orRefuse: 400) else { return nil }
        guard line.isEmpty else { throw Refusal(400, "A chunk is longer than its size says.") }
        state = .chunkSize
      case .trailers:
        guard let line = try line(orRefuse: 431) else { return nil }
        if line.isEmpty { state = .complete } else { _ = try field(in: line) }
      case .complete:
        var whole = request
        if body != nil { whole.body = try store { try $0.contents() } }
        state = .requestLine
        body = nil
        bodySize = 0
        lineBytes = 0
        return .request(whole)
      }
    }
  }

  private mutating func line(orRefuse status: Int) throws(Refusal) -> [UInt8]? {
    let before = input.count
    let line = input.takeLine()
    lineBytes += before - input.count
    guard lineBytes + (line == nil ? input.count : 0) <= limits.headSize else {
      throw Refusal(status, "The URL and headers may have \(limits.headSize) bytes together. Send fewer.")
    }
    return line
  }

  private func field(in line: [UInt8]) throws(Refusal) -> HTTPHeaders.Field {
    let field = HTTPHeaders.Field(bytes: line.map(CChar.init(truncatingIfNeeded:)), count: line.count)
    // The line itself is not quoted: it may hold a secret.
    guard let field, field.isValid else { throw Refusal(400, "A header is not `Name: value` on one line.") }
    return field
  }

  /// Refuses every head whose end two readers could disagree on. Returns whether the client waits for leave to go on.
  private mutating func beginBody() throws(Refusal) -> Bool {
    let hosts = request.headers.values("Host").count
    let lengths = request.headers.values("Content-Length")
    let codings = request.headers.values("Transfer-Encoding")
    guard hosts == 1 || (hosts == 0 && request.isLegacy) else { throw Refusal(400, "Send exactly one Host header.") }
    if !codings.isEmpty {
      guard lengths.isEmpty, !request.isLegacy else {
        throw Refusal(400, "Transfer-Encoding needs HTTP/1.1, and no Content-Length beside it.")
      }
      guard codings.count == 1, codings[0].equalsIgnoringCase("chunked") else {
        throw Refusal(501, "The only Transfer-Encoding understood is chunked.")
      }
      state = .chunkSize
      lineBytes = 0
    } else if let length = lengths.first {
      guard !length.isEmpty, length.utf8.allSatisfy(\.isDigit), lengths.allSatisfy({ $0 == length }) else {
        throw Refusal(400, "Content-Length must be one whole number.")
      }
      state = try expect(Int(length) ?? .max, isChunk: false) ?? .complete
    } else {
      state = .complete
    }
    if case .complete = state { return false }
    return !request.isLegacy && request.headers["Expect"]?.equalsIgnoringCase("100-continue") == true
  }

  /// The state that reads `size` more bytes of body. Nil for none.
  private mutating func expect(_ size: Int, isChunk: Bool) throws(Refusal) -> State? {
    guard size <= limits.bodySize - bodySize else {
      throw Refusal(413, "A body may have \(limits.bodySize) bytes. Send a smaller one.")
    }
    bodySize += size
    lineBytes = 0
    return size == 0 ? nil : .body(remaining: size, isChunk: isChunk)
  }

  private mutating func store<Value>(_ use: (Spool) throws -> Value) throws(Refusal) -> Value {
    let spool = body ?? Spool()
    body = spool
    do { return try use(spool) } catch { throw Refusal(507, "\(error)") }
  }
}

/// Bytes that have come and not been used. A line that arrives a byte at a time is still searched only once.
private struct LineBuffer {
  private var bytes: ArraySlice<UInt8> = []
  /// How many of them are known to hold no line feed.
  private var searched: Int = 0

  var count: Int { bytes.count }

  mutating func append(_ more: UnsafeRawBufferPointer) { bytes.append(contentsOf: more) }

  /// The next whole line, less its LF or CRLF.
  mutating func takeLine() -> [UInt8]? {
    let feed = bytes.dropFirst(searched).firstIndex(of: .lineFeed)
    searched = feed == nil ? count : 0
    guard let feed else { return nil }
    let line = bytes[..<feed]
    bytes = bytes[(feed + 1)...]
    return Array(line.last == .carriageReturn ? line.dropLast() : line)
  }

  mutating func take(upTo limit: Int) -> Data {
    defer { bytes = bytes.dropFirst(limit) }
    searched = 0
    return bytes.prefix(limit).withUnsafeBytes { Data($0) }
  }
}
