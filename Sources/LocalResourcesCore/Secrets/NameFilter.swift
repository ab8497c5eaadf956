import Foundation

/// Passes over most names by their last letters alone. Judging every name in a large body would take seconds.
struct NameFilter {
  /// Names that say which secret stands beside them, as in `{"name": "password", "value": …}`.
  private static let pairWords: [String] = ["name", "value", "content", "number", "card"]
  private static let standard: Set<Int> = .init((SecretNames.endings + pairWords).map(code(ofEnd:)))

  private let endings: Set<Int>
  /// Whether one of the user's patterns may end in anything.
  private let passesAll: Bool

  /// - Parameter patterns: The user's own names.
  init(patterns: [String]) {
    let tails = patterns.map { $0.pieces(separatedBy: "*").last ?? "" }
    endings = Self.standard.union(tails.map(Self.code(ofEnd:)))
    passesAll = zip(patterns, tails).contains { $0 != $1 && $1.utf8.count(where: \.isLetter) < 3 }
  }

  func mayMatter(_ name: UnsafePointer<UInt8>, count: Int) -> Bool {
    // Signed URLs have whole families of names, such as X-Amz-Date.
    passesAll || endings.contains(Self.code(ofEnd: name, count: count)) || (count > 6 && name[1] == .hyphen)
  }

  private static func code(ofEnd name: String) -> Int { code(ofEnd: Array(name.utf8), count: name.utf8.count) }

  /// The last three letters, in five bits each. An escape's digits are no letters.
  private static func code(ofEnd name: UnsafePointer<UInt8>, count: Int) -> Int {
    var code = 0
    var index = count
    while index > 0 && code < 1024 {
      index -= 1
      if index >= 2 && name[index - 2] == .percent {
        index -= 2
      } else if name[index].isLetter {
        code = code * 32 + Int(Int8(bitPattern: name[index] & 31))
      }
    }
    return code
  }
}
