import Foundation

final class Brotli: Decompressor {
  private typealias Begin = @convention(c) (OpaquePointer?, OpaquePointer?, OpaquePointer?) -> OpaquePointer?
  private typealias Decompress =
    @convention(c) (
      OpaquePointer, UnsafeMutablePointer<Int>, UnsafeMutablePointer<UnsafeRawPointer?>, UnsafeMutablePointer<Int>,
      UnsafeMutablePointer<UnsafeMutableRawPointer?>, UnsafeMutablePointer<Int>?
    ) -> Int32
  private typealias End = @convention(c) (OpaquePointer) -> Void

  static let library: SharedLibrary? = SharedLibrary("libbrotlidec.so.1")
  private static let damaged: Int32 = 0
  private static let finished: Int32 = 1

  private let state: OpaquePointer
  private let decompress: Decompress
  private let end: End

  init?() {
    guard let begin: Begin = Self.library?.function("BrotliDecoderCreateInstance"),
      let decompress: Decompress = Self.library?.function("BrotliDecoderDecompressStream"),
      let end: End = Self.library?.function("BrotliDecoderDestroyInstance"), let state = begin(nil, nil, nil)
    else { return nil }
    self.state = state
    self.decompress = decompress
    self.end = end
  }

  deinit { end(state) }

  func step(input: UnsafeRawBufferPointer, output: UnsafeMutableRawBufferPointer) -> DecompressionStep? {
    var unread: Int = input.count
    var source: UnsafeRawPointer? = input.baseAddress
    var room: Int = output.count
    var target: UnsafeMutableRawPointer? = output.baseAddress
    let status: Int32 = decompress(state, &unread, &source, &room, &target, nil)
    guard status != Self.damaged else { return nil }
    return DecompressionStep(
      consumed: input.count - unread, produced: output.count - room, isEnd: status == Self.finished)
  }
}
