import Foundation

/// A way in which a body is compressed.
///
/// libcurl could undo these, but it takes half a stream for a whole one, refuses a name that it does not know, and
/// gives up when a reply inflates faster than it is read.
package enum ContentCoding: String, Sendable {
  case gzip, deflate, zstd
  case brotli = "br"
  /// Registered, but nothing here undoes them.
  case compress, dcb, dcz

  /// For `Accept-Encoding`.
  package static let accepted: String =
    "gzip, deflate" + (Decompressor.brotliLibrary == nil ? "" : ", br")
    + (Decompressor.zstdLibrary == nil ? "" : ", zstd")

  /// In the order in which they were applied. As in browsers, a word that is no coding, such as `UTF-8`, is ignored.
  static func list(in headers: HTTPHeaders) -> [ContentCoding] {
    headers.values("Content-Encoding").flatMap { $0.lowercased().pieces(separatedBy: ",") }.compactMap { word in
      ContentCoding(rawValue: word.trimmed == "x-gzip" ? "gzip" : word.trimmed)
    }
  }

  package static func hasGzipSignature(_ data: Data) -> Bool { data.starts(with: [0x1F, 0x8B]) }

  /// Nil if `data` is not whole, or holds more than `limit` bytes.
  package func decode(_ data: Data, limit: Int) -> Data? {
    let decoding = Decoding(self)
    decoding.add(data)
    var result = Data()
    do {
      while let piece = try decoding.next(isInputOver: true) {
        guard piece.count <= limit - result.count else { return nil }
        result.append(piece)
      }
    } catch {
      return nil
    }
    return result
  }

  /// - Parameter start: The first two bytes of the stream.
  fileprivate func decompressor(for start: [UInt8]) -> Decompressor? {
    switch self {
    case .gzip: .zlib(hasHeader: true)
    // Some servers leave zlib's header off.
    case .deflate: .zlib(hasHeader: start.count == 2 && Self.isZlibHeader(start[0], start[1]))
    case .brotli: .brotli()
    case .zstd: .zstd()
    case .compress, .dcb, .dcz: nil
    }
  }

  private static func isZlibHeader(_ method: UInt8, _ flags: UInt8) -> Bool {
    method & 15 == 8 && (Int(method) << 8 | Int(flags)) % 31 == 0
  }
}

/// Undoes one coding a piece at a time, so that a body takes little memory however far it inflates.
final class Decoding {
  private static let pieceSize: Int = 256 << 10

  private let coding: ContentCoding
  private let output: UnsafeMutableRawBufferPointer = .allocate(byteCount: pieceSize, alignment: 16)
  private var input: Data = .init()
  /// Nil between streams.
  private var decompressor: Decompressor?
  private var hasEnded: Bool = false

  init(_ coding: ContentCoding) { self.coding = coding }

  deinit { output.deallocate() }

  func add(_ more: Data) { input = input.isEmpty ? more : input + more }

  /// Nil when more input is needed, or at the end.
  func next(isInputOver: Bool) throws -> Data? {
    while let decompressor = try decompressor ?? nextStream(isInputOver: isInputOver) {
      guard let step = input.withUnsafeBytes({ decompressor.step($0, output) }) else {
        throw failure("is damaged")
      }
      input = input.dropFirst(step.consumed)
      hasEnded = step.isEnd
      self.decompressor = step.isEnd ? nil : decompressor
      if step.produced > 0 { return Data(UnsafeRawBufferPointer(rebasing: output[..<step.produced])) }
      guard step.consumed == 0 && !step.isEnd else { continue }
      if isInputOver { throw failure("breaks off") }
      break
    }
    return nil
  }

  /// gzip and zstd streams may follow each other. Anything else after the end is ignored, as browsers do.
  private func nextStream(isInputOver: Bool) throws -> Decompressor? {
    guard input.count >= (isInputOver ? 1 : 2) else { return nil }
    let mayBeAnother = coding == .zstd || (coding == .gzip && ContentCoding.hasGzipSignature(input))
    guard !hasEnded || mayBeAnother else {
      input = Data()
      return nil
    }
    guard let decompressor = coding.decompressor(for: Array(input.prefix(2))) else {
      throw failure("cannot be read here")
    }
    return decompressor
  }

  private func failure(_ problem: String) -> URLError {
    URLError(.cannotDecodeContentData, "The body is compressed with \(coding.rawValue), and \(problem).")
  }
}

/// A stream has one reader, which is all that guards the state; `stop` does not touch it.
private final class DecodedBody: BodyStream, @unchecked Sendable {
  private let source: any BodyStream
  private let decoding: Decoding
  private let stopCause: Synchronized<URLError?> = .init(nil)
  private var isInputOver: Bool = false

  init(_ source: any BodyStream, coding: ContentCoding) {
    self.source = source
    decoding = Decoding(coding)
  }

  func next() async throws -> Data? {
    do {
      while true {
        if let cause = stopCause.current { throw cause }
        if let piece = try decoding.next(isInputOver: isInputOver) { return piece }
        guard !isInputOver else { return nil }
        if let more = try await source.next() { decoding.add(more) } else { isInputOver = true }
      }
    } catch {
      source.stop(URLError(wrapping: error))
      throw error
    }
  }

  func stop(_ cause: URLError) {
    stopCause.withLock { $0 = $0 ?? cause }
    source.stop(cause)
  }
}

extension HTTPReply {
  private static let codingLimit: Int = 5
  private static let atOnceLimit: Int = 1 << 20

  /// The reply with its `Content-Encoding` undone.
  package func decoded() throws -> HTTPReply {
    guard headers["Content-Encoding"] != nil else { return self }
    let codings = ContentCoding.list(in: headers)
    guard codings.count <= Self.codingLimit else {
      body.discard()
      throw URLError(.cannotDecodeContentData, "The body is compressed more than \(Self.codingLimit) times.")
    }
    var reply = self
    reply.headers["Content-Encoding"] = nil
    if !codings.isEmpty { reply.headers["Content-Length"] = nil }
    guard body.length != 0 else { return reply }
    if case .data(let data) = body, codings.count == 1, let whole = codings[0].decode(data, limit: Self.atOnceLimit) {
      reply.body = .data(whole)
      reply.headers["Content-Length"] = String(whole.count)
      return reply
    }
    for coding in codings.reversed() { reply.body = .stream(DecodedBody(reply.body.pieces(), coding: coding)) }
    return reply
  }
}
