import Foundation

#if canImport(CZlib)
  import CZlib
#else
  import zlib
#endif

enum Gzip {
  static func hasSignature(_ data: Data) -> Bool { data.starts(with: [0x1F, 0x8B]) }

  /// Nil if `data` is not one whole gzip or zlib stream, or holds more than `limit` bytes.
  static func decode(_ data: Data, limit: Int) -> Data? {
    var stream: z_stream = z_stream()
    var (input, piece): ([UInt8], [UInt8]) = (Array(data), Array(repeating: 0, count: 64 << 10))
    // zlib remembers the stream's address, so that must not move between calls.
    return withUnsafeMutablePointer(to: &stream) { stream in
      let anyHeader: Int32 = MAX_WBITS + 32
      guard inflateInit2_(stream, anyHeader, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size)) == Z_OK else {
        return nil
      }
      defer { inflateEnd(stream) }
      return input.withUnsafeMutableBufferPointer { input in
        (stream.pointee.next_in, stream.pointee.avail_in) = (input.baseAddress, uInt(clamping: input.count))
        var (result, status): (Data, Int32) = (Data(), Z_OK)
        while status == Z_OK && result.count <= limit {
          piece.withUnsafeMutableBufferPointer { piece in
            (stream.pointee.next_out, stream.pointee.avail_out) = (piece.baseAddress, uInt(piece.count))
            status = inflate(stream, Z_NO_FLUSH)
          }
          result.append(piece, count: piece.count - Int(stream.pointee.avail_out))
        }
        return status == Z_STREAM_END && result.count <= limit ? result : nil
      }
    }
  }
}
