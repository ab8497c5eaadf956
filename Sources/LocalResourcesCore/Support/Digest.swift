import Foundation

/// FNV-1a, 64 bits, as 16 hex digits. It tells requests apart in file names, and is no defence against forgery.
enum Digest {
  static func of(_ data: Data) -> String { text(of: hash(data)) }

  static func of(_ text: String) -> String { of(Data(text.utf8)) }

  /// Four hex digits: enough to tell a few values apart, and too few to give one away.
  static func mark(of text: String) -> String { String(Self.text(of: spread(text)).prefix(4)) }

  /// A number whose top bits depend on all of `text`. FNV alone leaves the last bytes out of them.
  static func spread(_ text: String) -> UInt64 {
    let hash: UInt64 = hash(Data(text.utf8))
    return (hash ^ (hash >> 32)) &* 0x9E37_79B9_7F4A_7C15
  }

  static func isDigest(_ text: String) -> Bool { text.utf8.count == 16 && text.utf8.allSatisfy { $0.hexValue != nil } }

  private static func hash(_ data: Data) -> UInt64 {
    data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      var hash: UInt64 = 0xcbf2_9ce4_8422_2325
      guard let start = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return hash }
      let count: Int = bytes.count
      var index = 0
      while index < count {
        hash = (hash ^ UInt64(start[index])) &* 0x100_0000_01b3
        index &+= 1
      }
      return hash
    }
  }

  private static func text(of hash: UInt64) -> String {
    let digits = String(hash, radix: 16)
    return String(repeating: "0", count: 16 - digits.utf8.count) + digits
  }
}
