import Foundation

/// Where a process may have got an id or a time from, other than by making it up. Nothing is read until a request has such
/// a value, and then each thing once.
package final class Evidence: Sendable {
  private struct State {
    var unread: [(address: String, read: @Sendable () -> Data?)] = []
    var files: Set<String> = []
    /// Digests.
    var given: Set<UInt64> = []
    /// The same, each joined with the address whose reply gave it.
    var givenByAddress: Set<UInt64> = []
    /// A value stays made up, though replies go on to echo it.
    var madeUp: Set<String> = []
  }

  /// What the running program and its resources hold. A constant in a test is among it.
  private let constants: @Sendable () -> Set<UInt64>
  private let state: Synchronized<State> = .init(State())

  package init(constants: @escaping @Sendable () -> Set<UInt64> = { [] }) { self.constants = constants }

  static func constants(inFiles paths: [String]) -> Set<UInt64> {
    Set(paths.flatMap { digests(in: dashedWords(inFile: $0)) })
  }

  /// - Parameter url: What was asked for, if the text is a reply.
  package func note(from url: URL? = nil, _ text: @escaping @Sendable () -> Data?) {
    state.withLock { $0.unread.append((url.map(Self.address) ?? "", text)) }
  }

  /// For a file that has been replayed, and its side file.
  func note(path: String, sidePath: String?) {
    guard state.withLock({ $0.files.insert(path).inserted }) else { return }
    for path in [path, sidePath].compactMap({ $0 }) { note { Self.contents(of: path) } }
  }

  func wasMadeUp(_ value: String) -> Bool { state.withLock { $0.madeUp.contains(value.lowercased()) } }

  var hasMadeUpValues: Bool { state.withLock { !$0.madeUp.isEmpty } }

  /// - Parameters:
  ///   - seesProgram: Whether the request is this process's own.
  ///   - url: For a time that the server's clock may have given by chance. Only replies from there count, as a cursor's do.
  func isMadeUp(_ value: String, seesProgram: Bool, unlessFrom url: URL? = nil) -> Bool {
    let (folded, digest) = (value.lowercased(), Self.digest(of: value))
    return state.withLock { state in
      if state.madeUp.contains(folded) { return true }
      while let (address, read) = state.unread.popLast() {
        let (found, mask) = (Self.digests(in: read() ?? Data()), Digest.spread(address))
        state.given.formUnion(found)
        if !address.isEmpty { state.givenByAddress.formUnion(found.map { $0 ^ mask }) }
      }
      let isGiven = url.map { state.givenByAddress.contains(digest ^ Digest.spread(Self.address(of: $0))) }
      guard !(isGiven ?? state.given.contains(digest)), !(seesProgram && constants().contains(digest)) else {
        return false
      }
      state.madeUp.insert(folded)
      return true
    }
  }

  private static func address(of url: URL) -> String { url.absoluteString.cut(at: "?").head }

  private static func contents(of path: String) -> Data? { try? OpenFile(ifPresent: path)?.mapped() }

  /// A server may give an id without its hyphens.
  private static func digest(of value: String) -> UInt64 {
    Digest.spread(value.lowercased().replacingAll("-", with: ""))
  }

  private static func digests(in data: Data) -> Set<UInt64> {
    var digests: Set<UInt64> = []
    for text in [data, JWT.claims(in: data)] {
      for ranges in [MadeUpShape.ranges, MadeUpShape.rangesOfBareUUIDs] {
        let find: (ScannedText) -> [Finding] = { ranges($0).map { Finding(range: $0, name: "") } }
        _ = ScannedText.edit(text, find: find) { _, value, _ in
          digests.insert(digest(of: value))
          return nil
        }
      }
    }
    return digests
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
