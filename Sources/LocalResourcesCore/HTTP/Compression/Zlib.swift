import Foundation

/// gzip and deflate.
final class Zlib: Decompressor {
  private typealias Begin = @convention(c) (UnsafeMutableRawPointer, Int32, UnsafePointer<CChar>, Int32) -> Int32
  private typealias Inflate = @convention(c) (UnsafeMutableRawPointer, Int32) -> Int32
  private typealias End = @convention(c) (UnsafeMutableRawPointer) -> Int32

  /// Laid out as `z_stream`.
  private struct Stream {
    var input: UnsafeRawPointer?
    var inputCount: UInt32 = 0
    var totalInput: UInt = 0
    var output: UnsafeMutableRawPointer?
    var outputCount: UInt32 = 0
    var rest: (UInt, UInt, UInt, UInt, UInt, UInt, Int32, UInt, UInt) = (0, 0, 0, 0, 0, 0, 0, 0, 0)
  }

  private enum Status: Int32 {
    case progress = 0
    case end = 1
    case needsInput = -5
  }

  static let library: SharedLibrary? = SharedLibrary("libz.so.1", "/usr/lib/libz.1.dylib")
  /// Window sizes, which is how zlib is told of the header: gzip's or its own, or none.
  private static let anyHeader: Int32 = 15 + 32
  private static let noHeader: Int32 = -15

  /// zlib remembers its address, so it must not move.
  private let stream: UnsafeMutablePointer<Stream>
  private let inflate: Inflate
  private let end: End

  init?(hasHeader: Bool) {
    guard let begin: Begin = Self.library?.function("inflateInit2_"),
      let inflate: Inflate = Self.library?.function("inflate"), let end: End = Self.library?.function("inflateEnd")
    else { return nil }
    self.inflate = inflate
    self.end = end
    stream = .allocate(capacity: 1)
    stream.initialize(to: Stream())
    let window: Int32 = hasHeader ? Self.anyHeader : Self.noHeader
    guard begin(stream, window, "1", Int32(MemoryLayout<Stream>.size)) == 0 else { return nil }
  }

  deinit {
    _ = end(stream)
    stream.deallocate()
  }

  func step(input: UnsafeRawBufferPointer, output: UnsafeMutableRawBufferPointer) -> DecompressionStep? {
    let offered = UInt32(clamping: input.count)
    stream.pointee.input = input.baseAddress
    stream.pointee.inputCount = offered
    stream.pointee.output = output.baseAddress
    stream.pointee.outputCount = UInt32(output.count)
    guard let status = Status(rawValue: inflate(stream, 0)) else { return nil }
    return DecompressionStep(
      consumed: Int(offered - stream.pointee.inputCount), produced: output.count - Int(stream.pointee.outputCount),
      isEnd: status == .end)
  }
}
