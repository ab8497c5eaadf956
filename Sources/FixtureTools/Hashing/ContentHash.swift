import Foundation
import LocalResourcesCore

#if canImport(CryptoKit)
  internal import CryptoKit
#else
  internal import CCrypto
#endif

/// SHA-256, from the system.
package struct ContentHash {
  #if canImport(CryptoKit)
    private var state: SHA256 = .init()

    package init() {}

    package mutating func add(_ bytes: UnsafeRawBufferPointer) { state.update(bufferPointer: bytes) }

    private var digest: [UInt8] { Array(state.finalize()) }
  #else
    private var state: SHA256_CTX = .init()

    init() { SHA256_Init(&state) }

    mutating func add(_ bytes: UnsafeRawBufferPointer) { SHA256_Update(&state, bytes.baseAddress, bytes.count) }

    private var digest: [UInt8] {
      var copy = state
      var digest: [UInt8] = Array(repeating: 0, count: 32)
      SHA256_Final(&digest, &copy)
      return digest
    }
  #endif

  var hex: String {
    let digest = digest
    return String(
      decoding: (0..<64).map { Self.digit($0 % 2 == 0 ? digest[$0 / 2] >> 4 : digest[$0 / 2] & 15) }, as: UTF8.self)
  }

  package static func of(_ data: Data) -> String {
    var hash = ContentHash()
    data.withUnsafeBytes { hash.add($0) }
    return hash.hex
  }

  /// Enough digits to tell a few lists of lines apart.
  static func mark(of lines: [String]) -> String { String(of(Data(lines.joined(separator: "\n").utf8)).prefix(8)) }

  /// - Parameter copy: Is given the very bytes that are hashed.
  package static func of(_ file: OpenFile, copyingTo copy: NewFile? = nil) throws -> String {
    guard file.size < 16 << 20 else { return try ofLarge(file, copy: copy) }
    // Small enough to stay in the processor's cache between the copy and the hash.
    let step = 128 << 10
    var hash = ContentHash()
    for start in stride(from: 0, to: file.size, by: step) {
      let piece = try file.read(start..<min(start + step, file.size))
      piece.withUnsafeBytes { hash.add($0) }
      try copy?.append(piece)
    }
    return hash.hex
  }

  /// Another thread reads and copies each piece while the one before it is hashed.
  private static func ofLarge(_ file: OpenFile, copy: NewFile?) throws -> String {
    let step = 2 << 20
    let reader = DispatchQueue(label: "LocalResources.read")
    let next = Synchronized<Result<Data, any Error>>(.success(Data()))
    var hash = ContentHash()
    for start in stride(from: 0, to: file.size + step, by: step) {
      let piece = try reader.sync { next.current }.get()
      let range = min(start, file.size)..<min(start + step, file.size)
      reader.async {
        let result = Result<Data, any Error> {
          let piece = try file.read(range)
          try copy?.appendToLargeFile(piece)
          return piece
        }
        next.withLock { $0 = result }
      }
      piece.withUnsafeBytes { hash.add($0) }
    }
    reader.sync {}
    return hash.hex
  }

  private static func digit(_ value: UInt8) -> UInt8 { value + (value < 10 ? 0x30 : 0x57) }
}

extension NewFile {
  /// Starts the disk on every 16 MiB, so that a later flush has little left to wait for.
  func appendToLargeFile(_ piece: Data) throws {
    let step = 16 << 20
    let start = size / step * step
    try append(piece)
    if size - start >= step { startWritingOut(start..<size) }
  }
}
