import Foundation
import LocalResources

#if canImport(CryptoKit)
  internal import CryptoKit
#else
  internal import CCrypto
#endif

/// SHA-256, from the system.
package struct ContentHash {
  #if canImport(CryptoKit)
    private var state: SHA256 = SHA256()

    package init() {}

    package mutating func add(_ bytes: UnsafeRawBufferPointer) { state.update(bufferPointer: bytes) }

    private var digest: [UInt8] { Array(state.finalize()) }
  #else
    private var state: SHA256_CTX = SHA256_CTX()

    package init() { SHA256_Init(&state) }

    package mutating func add(_ bytes: UnsafeRawBufferPointer) { SHA256_Update(&state, bytes.baseAddress, bytes.count) }

    private var digest: [UInt8] {
      var copy: SHA256_CTX = state
      var digest: [UInt8] = Array(repeating: 0, count: 32)
      SHA256_Final(&digest, &copy)
      return digest
    }
  #endif

  package var hex: String {
    String(unsafeUninitializedCapacity: 64) { text in
      for (index, byte) in digest.enumerated() {
        (text[2 * index], text[2 * index + 1]) = (Self.digit(byte >> 4), Self.digit(byte & 15))
      }
      return 64
    }
  }

  package static func of(_ data: Data) -> String {
    var hash: ContentHash = ContentHash()
    data.withUnsafeBytes { hash.add($0) }
    return hash.hex
  }

  package static func of(_ file: OpenFile) throws -> String {
    // Small enough to stay in the processor's cache between the copy and the hash.
    let step: Int = 128 << 10
    var hash: ContentHash = ContentHash()
    for start in stride(from: 0, to: file.size, by: step) {
      try file.read(start..<min(start + step, file.size)).withUnsafeBytes { hash.add($0) }
    }
    return hash.hex
  }

  private static func digit(_ value: UInt8) -> UInt8 { value + (value < 10 ? 0x30 : 0x57) }
}
