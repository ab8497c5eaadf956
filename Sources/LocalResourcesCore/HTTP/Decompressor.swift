internal import CZlib
import Foundation

/// One compressed stream being read.
final class Decompressor {
  /// `isEnd` says that the stream's last byte has been read, and all that it stands for written.
  typealias Progress = (consumed: Int, produced: Int, isEnd: Bool)
  typealias Step = (_ input: UnsafeRawBufferPointer, _ output: UnsafeMutableRawBufferPointer) -> Progress?

  static let brotliLibrary: SharedLibrary? = SharedLibrary("brotlidec", versions: [1])
  static let zstdLibrary: SharedLibrary? = SharedLibrary("zstd", versions: [1])

  /// Reads from the front of the input and writes to the front of the output. Nil if the stream is damaged.
  let step: Step
  private let end: () -> Void

  private init(end: @escaping () -> Void, step: @escaping Step) {
    self.end = end
    self.step = step
  }

  deinit { end() }

  /// - Parameter hasHeader: Whether the stream starts with gzip's header or zlib's own.
  static func zlib(hasHeader: Bool) -> Decompressor {
    // zlib remembers its address, so it must not move.
    let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
    stream.initialize(to: z_stream())
    // If this fails, so does the first step.
    inflateInit2_(stream, hasHeader ? MAX_WBITS + 32 : -MAX_WBITS, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size))
    return Decompressor {
      inflateEnd(stream)
      stream.deallocate()
    } step: { input, output in
      let offered = uInt(clamping: input.count)
      stream.pointee.next_in = UnsafeMutablePointer(mutating: input.baseAddress?.assumingMemoryBound(to: UInt8.self))
      stream.pointee.avail_in = offered
      stream.pointee.next_out = output.baseAddress?.assumingMemoryBound(to: UInt8.self)
      stream.pointee.avail_out = uInt(output.count)
      let status = inflate(stream, Z_NO_FLUSH)
      guard [Z_OK, Z_STREAM_END, Z_BUF_ERROR].contains(status) else { return nil }
      let produced = output.count - Int(stream.pointee.avail_out)
      return (Int(offered - stream.pointee.avail_in), produced, isEnd: status == Z_STREAM_END)
    }
  }

  static func brotli() -> Decompressor? {
    typealias Begin = @convention(c) (OpaquePointer?, OpaquePointer?, OpaquePointer?) -> OpaquePointer?
    typealias Cell = UnsafeMutableRawPointer
    typealias Decompress = @convention(c) (OpaquePointer, Cell, Cell, Cell, Cell, Cell?) -> Int32
    guard let begin: Begin = brotliLibrary?.function("BrotliDecoderCreateInstance"),
      let decompress: Decompress = brotliLibrary?.function("BrotliDecoderDecompressStream"),
      let end: @convention(c) (OpaquePointer) -> Void = brotliLibrary?.function("BrotliDecoderDestroyInstance"),
      let state = begin(nil, nil, nil)
    else { return nil }
    let (damaged, finished): (Int32, Int32) = (0, 1)
    return Decompressor {
      end(state)
    } step: { input, output -> Progress? in
      var (source, unread) = (input.baseAddress, input.count)
      var (target, room) = (output.baseAddress, output.count)
      let status = decompress(state, &unread, &source, &room, &target, nil)
      guard status != damaged else { return nil }
      return (input.count - unread, output.count - room, isEnd: status == finished)
    }
  }

  static func zstd() -> Decompressor? {
    typealias Decompress = @convention(c) (OpaquePointer, UnsafeMutableRawPointer, UnsafeMutableRawPointer) -> Int
    /// Laid out as `ZSTD_inBuffer` and `ZSTD_outBuffer`.
    typealias Buffer = (start: UnsafeRawPointer?, count: Int, position: Int)
    guard let begin: @convention(c) () -> OpaquePointer? = zstdLibrary?.function("ZSTD_createDStream"),
      let decompress: Decompress = zstdLibrary?.function("ZSTD_decompressStream"),
      let end: @convention(c) (OpaquePointer) -> Int = zstdLibrary?.function("ZSTD_freeDStream"), let state = begin()
    else { return nil }
    return Decompressor {
      _ = end(state)
    } step: { input, output -> Progress? in
      var source: Buffer = (input.baseAddress, input.count, 0)
      var target: Buffer = (UnsafeRawPointer(output.baseAddress), output.count, 0)
      // The result is how many more bytes it would like, and an error code reads as a negative number.
      let wanted = decompress(state, &target, &source)
      guard wanted >= 0 else { return nil }
      return (source.position, target.position, isEnd: wanted == 0)
    }
  }
}

/// A library of the system. Finding it at run time spares users its headers.
/// The handle never changes, and is never closed.
package struct SharedLibrary: @unchecked Sendable {
  private let handle: UnsafeMutableRawPointer

  package init?(_ name: String, versions: [Int]) {
    #if canImport(Darwin)
      let paths = versions.flatMap { Self.applePaths(of: name, version: $0) }
    #else
      let paths = versions.map { "lib\(name).so.\($0)" }
    #endif
    guard let handle = paths.lazy.compactMap({ dlopen($0, RTLD_NOW) }).first else { return nil }
    self.handle = handle
  }

  /// Whole paths, since a bare name is looked for in the working folder too.
  static func applePaths(of name: String, version: Int) -> [String] {
    ["/usr/lib", "/opt/homebrew/lib", "/usr/local/lib"].map { "\($0)/lib\(name).\(version).dylib" }
  }

  package func function<Function>(_ name: String) -> Function? {
    dlsym(handle, name).map { unsafeBitCast($0, to: Function.self) }
  }
}

/// CRC-32, which tells whether bytes have changed. Unlike a `Digest`, it is fast for a large body.
enum Checksum {
  static func of(_ parts: [Data]) -> String {
    let sum = parts.filter { !$0.isEmpty }.reduce(uLong(0)) { sum, part in
      part.withUnsafeBytes { crc32_z(sum, $0.baseAddress?.assumingMemoryBound(to: Bytef.self), $0.count) }
    }
    return String(format: "%08x", UInt32(truncatingIfNeeded: sum))
  }
}
