import Foundation

/// Test suites match large bodies in unoptimised builds, where an array or a string takes several times as long.
final class ByteBuffer {
  @exclusivity(unchecked) private(set) var start: UnsafeMutablePointer<UInt8>
  @exclusivity(unchecked) var count: Int = 0
  @exclusivity(unchecked) private var capacity: Int

  init(capacity: Int) {
    self.capacity = capacity
    start = .allocate(capacity: capacity)
  }

  deinit { start.deallocate() }

  func append(_ bytes: UnsafeRawPointer, count length: Int) {
    if count + length > capacity {
      capacity = (count + length) * 2
      let larger = UnsafeMutablePointer<UInt8>.allocate(capacity: capacity)
      memcpy(larger, start, count)
      start.deallocate()
      start = larger
    }
    memcpy(start + count, bytes, length)
    count += length
  }

  func append(_ byte: UInt8) {
    var byte = byte
    append(&byte, count: 1)
  }

  func append(_ text: String) { append(text, count: text.utf8.count) }
}
