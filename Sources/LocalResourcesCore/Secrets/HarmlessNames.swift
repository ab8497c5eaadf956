import Foundation

/// The names in one text that have turned out to mean nothing. A large body has the same few again and again.
final class HarmlessNames {
  private static let size: Int = 256

  /// Where in the text each one stands, and its length.
  private let slots: UnsafeMutablePointer<(start: UnsafePointer<UInt8>?, count: Int)> = .allocate(capacity: size)

  init() { slots.initialize(repeating: (nil, 0), count: Self.size) }

  deinit { slots.deallocate() }

  func contains(_ name: UnsafePointer<UInt8>, count: Int) -> Bool {
    let known: (start: UnsafePointer<UInt8>?, count: Int) = slots[Self.slot(name, count)]
    guard known.count == count, let start = known.start else { return false }
    return memcmp(start, name, count) == 0
  }

  func insert(_ name: UnsafePointer<UInt8>, count: Int) { slots[Self.slot(name, count)] = (name, count) }

  private static func slot(_ name: UnsafePointer<UInt8>, _ count: Int) -> Int {
    (count &* 31 &+ Int(Int8(bitPattern: name[0])) &* 7 &+ Int(Int8(bitPattern: name[count &- 1]))) & 255
  }
}
