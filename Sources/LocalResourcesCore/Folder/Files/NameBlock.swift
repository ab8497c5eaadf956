import Foundation

/// Builds the C string `/name/name/…/`. Appending to an array is many times slower in unoptimised builds.
struct NameBlock: ~Copyable {
  private var capacity: Int = 1024
  private var count: Int = 1
  private var bytes: UnsafeMutablePointer<CChar> = .allocate(capacity: 1024)

  init() { bytes.pointee = .slash }

  deinit { bytes.deallocate() }

  mutating func append(_ name: UnsafeMutablePointer<CChar>, count length: Int) {
    if count &+ length &+ 2 > capacity {
      capacity = (count + length + 2) * 4
      let larger: UnsafeMutablePointer<CChar> = .allocate(capacity: capacity)
      memcpy(larger, bytes, count)
      bytes.deallocate()
      bytes = larger
    }
    memcpy(bytes + count, name, length)
    count &+= length &+ 1
    bytes[count &- 1] = .slash
  }

  func finish() -> Data {
    bytes[count] = 0
    return Data(bytes: bytes, count: count + 1)
  }
}
