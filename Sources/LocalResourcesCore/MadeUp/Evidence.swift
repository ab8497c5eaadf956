import Foundation

/// Where a process may have got an id or a time from, other than by making it up. Nothing is read until a request has such
/// a value, and then each thing once.
package final class Evidence: Sendable {
  private struct State {
    var unread: [@Sendable () -> Data?] = []
    var files: Set<String> = []
    /// Digests.
    var given: Set<UInt64> = []
    /// A value stays made up, though replies go on to echo it.
    var madeUp: Set<String> = []
  }

  /// What the running program and its resources hold. A constant in a test is among it.
  private static let constants: Synchronized<Set<UInt64>?> = .init(nil)

  private let programFiles: @Sendable () -> [String]
  private let state: Synchronized<State> = .init(State())

  package init(programFiles: @escaping @Sendable () -> [String] = { [] }) { self.programFiles = programFiles }

  package func note(_ text: @escaping @Sendable () -> Data?) { state.withLock { $0.unread.append(text) } }

  /// For a file that has been replayed, and its side file.
  func note(path: String, sidePath: String?) {
    state.withLock { state in
      guard state.files.insert(path).inserted else { return }
      state.unread.append { Self.contents(of: path) }
      if let sidePath { state.unread.append { Self.contents(of: sidePath) } }
    }
  }

  func wasMadeUp(_ value: String) -> Bool { state.withLock { $0.madeUp.contains(value.lowercased()) } }

  var hasMadeUpValues: Bool { state.withLock { !$0.madeUp.isEmpty } }

  /// - Parameters:
  ///   - seesProgram: Whether the request is this process's own.
  ///   - mayBeInReplies: For a time that the server's clock may have given too.
  func isMadeUp(_ value: String, seesProgram: Bool, mayBeInReplies: Bool = false) -> Bool {
    let (folded, digest) = (value.lowercased(), Self.digest(of: value))
    return state.withLock { state in
      if state.madeUp.contains(folded) { return true }
      while !mayBeInReplies, let read = state.unread.popLast() { Self.index(read() ?? Data(), in: &state.given) }
      let isGiven = !mayBeInReplies && state.given.contains(digest)
      guard !isGiven, !(seesProgram && isConstant(digest)) else { return false }
      state.madeUp.insert(folded)
      return true
    }
  }

  private func isConstant(_ digest: UInt64) -> Bool {
    Self.constants.withLock { constants in
      if constants == nil {
        var found: Set<UInt64> = []
        for path in programFiles() { Self.index(Self.dashedWords(inFile: path), in: &found) }
        constants = found
      }
      return constants?.contains(digest) == true
    }
  }

  private static func contents(of path: String) -> Data? { try? OpenFile(ifPresent: path)?.mapped() }

  /// A server may give an id without its hyphens.
  private static func digest(of value: String) -> UInt64 {
    Digest.spread(value.lowercased().replacingAll("-", with: ""))
  }

  private static func index(_ data: Data, in digests: inout Set<UInt64>) {
    for text in [data, JWT.claims(in: data)] {
      for ranges in [MadeUpShape.ranges, MadeUpShape.rangesOfBareUUIDs] {
        let find: (ScannedText) -> [Finding] = { ranges($0).map { Finding(range: $0, name: "") } }
        _ = ScannedText.edit(text, find: find) { _, value, _ in
          digests.insert(digest(of: value))
          return nil
        }
      }
    }
  }

  /// The text around each hyphen that may be a UUID's or a date's. A program is too large to read word by word.
  private static func dashedWords(inFile path: String) -> Data {
    (contents(of: path) ?? Data()).withUnsafeBytes { buffer in
      guard let bytes = buffer.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return Data() }
      var words = Data()
      var index = 0
      while let found = memchr(bytes + index, Int32(UInt8.hyphen), buffer.count - index) {
        index = UnsafeRawPointer(found) - UnsafeRawPointer(bytes) + 1
        guard index + 4 < buffer.count, bytes[index + 2] == .hyphen || bytes[index + 4] == .hyphen else { continue }
        let start = max(0, index - 9)
        words.append(bytes + start, count: min(48, buffer.count - start))
        words.append(.space)
      }
      return words
    }
  }
}
