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
    [
      Zlib.library.map { _ in "gzip, deflate" }, Brotli.library.map { _ in "br" },
      Zstandard.library.map { _ in "zstd" },
    ].compactMap { $0 }.joined(separator: ", ")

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
  func decompressor(for start: [UInt8]) -> (any Decompressor)? {
    switch self {
    case .gzip: Zlib(hasHeader: true)
    // Some servers leave zlib's header off.
    case .deflate:
      Zlib(hasHeader: start.count == 2 && start[0] & 15 == 8 && (Int(start[0]) << 8 | Int(start[1])) % 31 == 0)
    case .brotli: Brotli()
    case .zstd: Zstandard()
    case .compress, .dcb, .dcz: nil
    }
  }
}
