import Foundation

final class Zstandard: Decompressor {
  private typealias Begin = @convention(c) () -> OpaquePointer?
  private typealias Decompress = @convention(c) (OpaquePointer, UnsafeMutableRawPointer, UnsafeMutableRawPointer) -> Int
  private typealias End = @convention(c) (OpaquePointer) -> Int

  /// Laid out as `ZSTD_inBuffer` and `ZSTD_outBuffer`.
  private struct Buffer {
    let start: UnsafeRawPointer?
    let count: Int
    var position: Int = 0
  }

  static let library: SharedLibrary? = SharedLibrary("libzstd.so.1")

  private let state: OpaquePointer
  private let decompress: Decompress
  private let end: End

  init?() {
    guard let begin: Begin = Self.library?.function("ZSTD_createDStream"),
      let decompress: Decompress = Self.library?.function("ZSTD_decompressStream"),
      let end: End = Self.library?.function("ZSTD_freeDStream"), let state = begin()
    else { return nil }
    self.state = state
    self.decompress = decompress
    self.end = end
  }

  deinit { _ = end(state) }

  func step(input: UnsafeRawBufferPointer, output: UnsafeMutableRawBufferPointer) -> DecompressionStep? {
    var source = Buffer(start: input.baseAddress, count: input.count)
    var target = Buffer(start: output.baseAddress, count: output.count)
    // The result is how many more bytes it would like, and an error code reads as a negative number.
    let wanted: Int = decompress(state, &target, &source)
    return wanted < 0
      ? nil : DecompressionStep(consumed: source.position, produced: target.position, isEnd: wanted == 0)
  }
}
