import Foundation

/// A growing buffer of bytes. An array's every access is a generic call in unoptimised builds, and a hundred
/// times slower.
final class ByteBuffer {
  @exclusivity(unchecked) private(set) var start: UnsafeMutablePointer<UInt8>
  @exclusivity(unchecked) var count: Int = 0
  @exclusivity(unchecked) private var capacity: Int

  init(capacity: Int) {
    self.capacity = capacity + 16
    start = .allocate(capacity: self.capacity)
  }

  deinit { start.deallocate() }

  var data: Data { Data(bytes: start, count: count) }

  func append(_ byte: UInt8) {
    if count == capacity { grow(by: 1) }
    start[count] = byte
    count &+= 1
  }

  func append(_ bytes: UnsafePointer<UInt8>, count length: Int) {
    if count &+ length > capacity { grow(by: length) }
    memcpy(start + count, bytes, length)
    count &+= length
  }

  /// Returns where the new bytes are.
  func extend(by length: Int) -> UnsafeMutableRawPointer {
    if count &+ length > capacity { grow(by: length) }
    count &+= length
    return UnsafeMutableRawPointer(start + (count &- length))
  }

  func append(_ text: String) {
    var text: String = text
    text.withUTF8 { if let bytes = $0.baseAddress { append(bytes, count: $0.count) } }
  }

  private func grow(by length: Int) {
    capacity = (count + length) * 2
    let larger: UnsafeMutablePointer<UInt8> = .allocate(capacity: capacity)
    memcpy(larger, start, count)
    start.deallocate()
    start = larger
  }
}
