import Foundation

/// Passes over most names by their last letters alone. Judging every name in a large body would take seconds.
/// The table never changes once it is made.
final class NameFilter: @unchecked Sendable {
  /// Names that say which secret stands beside them, as in `{"name": "password", "value": …}`.
  private static let pairWords: [String] = ["name", "value", "content", "number", "card"]
  private static let size: Int = 1 << 15
  private static let standard: NameFilter = .init(endings: SecretNames.endings + pairWords)

  private let table: UnsafeMutablePointer<Bool>
  private let ownsTable: Bool

  private init(endings: [String]) {
    table = .allocate(capacity: Self.size)
    table.initialize(repeating: false, count: Self.size)
    ownsTable = true
    for ending in endings {
      let bytes = Array(ending.utf8)
      table[Self.code(ofEnd: bytes, count: bytes.count)] = true
    }
  }

  /// - Parameter patterns: The user's own names.
  init(patterns: [String]) {
    ownsTable = !patterns.isEmpty
    table = ownsTable ? .allocate(capacity: Self.size) : Self.standard.table
    guard ownsTable else { return }
    table.initialize(from: Self.standard.table, count: Self.size)
    for pattern in patterns {
      let tail = Array((pattern.pieces(separatedBy: "*").last ?? "").utf8)
      if pattern.contains("*") && tail.count(where: \.isLetter) < 3 { table.update(repeating: true, count: Self.size) }
      table[Self.code(ofEnd: tail, count: tail.count)] = true
    }
  }

  deinit { if ownsTable { table.deallocate() } }

  func mayMatter(_ name: UnsafePointer<UInt8>, count: Int) -> Bool {
    // Signed URLs have whole families of names, such as X-Amz-Date.
    table[Self.code(ofEnd: name, count: count)] || (count > 6 && name[1] == .hyphen)
  }

  /// The last three letters, in five bits each. An escape's digits are no letters.
  private static func code(ofEnd name: UnsafePointer<UInt8>, count: Int) -> Int {
    var code = 0
    var shift = 0
    var index: Int = count
    while index > 0 && shift < 15 {
      index &-= 1
      if index >= 2 && name[index &- 2] == .percent {
        index &-= 2
      } else if name[index].isLetter {
        code |= Int(Int8(bitPattern: name[index] & 31)) &* (shift == 0 ? 1 : shift == 5 ? 32 : 1024)
        shift &+= 5
      }
    }
    return code
  }
}
