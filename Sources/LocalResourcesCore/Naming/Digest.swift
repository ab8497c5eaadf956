import Foundation

/// FNV-1a, 64 bits, as 16 hex digits. It tells requests apart in file names, and is no defence against forgery.
enum Digest {
  static func of(_ data: Data) -> String {
    var hash: UInt64 = 0xcbf2_9ce4_8422_2325
    data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      guard var cursor = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return }
      let end: UnsafePointer<UInt8> = cursor + bytes.count
      while cursor != end {
        hash = (hash ^ UInt64(cursor.pointee)) &* 0x100_0000_01b3
        cursor += 1
      }
    }
    let digits = String(hash, radix: 16)
    return String(repeating: "0", count: 16 - digits.utf8.count) + digits
  }

  static func of(_ text: String) -> String { of(Data(text.utf8)) }

  static func isDigest(_ text: String) -> Bool { text.utf8.count == 16 && text.utf8.allSatisfy { $0.hexValue != nil } }
}
