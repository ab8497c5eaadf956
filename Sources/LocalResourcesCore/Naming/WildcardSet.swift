import Foundation

/// Path segments with wildcards, indexed by their literal start and end, so that a thousand cost no more than one.
struct WildcardSet: Sendable {
  private struct Entry {
    let pattern: String
    let rank: [Int]
    /// Whether its start and end say all.
    let hasOneWildcard: Bool
  }

  private var lengths: [(start: Int, end: Int)] = []
  /// By start and end, with a slash between them.
  private var entries: [String: [Entry]] = [:]

  init(_ patterns: some Sequence<String>) {
    for pattern in Set(patterns) where Wildcard.occurs(in: pattern) {
      let literals: [String] = Wildcard.literals(of: pattern)
      let length: (start: Int, end: Int) = (literals[0].utf8.count, literals[literals.count - 1].utf8.count)
      if !lengths.contains(where: { $0 == length }) { lengths.append(length) }
      entries[literals[0] + "/" + literals[literals.count - 1], default: []].append(
        Entry(pattern: pattern, rank: Wildcard.rank(of: pattern), hasOneWildcard: literals.count == 2))
    }
  }

  /// The patterns that match `segment`, and how literal each is.
  func matching(_ segment: String) -> [(pattern: String, rank: [Int])] {
    var found: [(pattern: String, rank: [Int])] = []
    let count: Int = segment.utf8.count
    // An end could be the digits of an escape.
    let hasEscape: Bool = segment.holds("%")
    var index = 0
    while index < lengths.count {
      let (start, end): (Int, Int) = lengths[index]
      index += 1
      guard start + end < count else { continue }
      let ends: String = segment.withCString {
        String(bytes: $0, count: start) + "/" + String(cString: $0 + count - end)
      }
      guard let candidates = entries[ends] else { continue }
      for entry in candidates
      where entry.pattern != segment
        && ((entry.hasOneWildcard && !hasEscape) || Wildcard.matches(entry.pattern, segment))
      {
        found.append((entry.pattern, entry.rank))
      }
    }
    return found
  }
}
