import Foundation

/// `{word}` in a name, which stands for one or more characters of a path segment or of a parameter's value.
///
/// Canonical text escapes braces, so a brace that is left in a name is always a wildcard's.
package enum Wildcard {
  package static let secret: String = "{secret}"

  package static func occurs(in text: String) -> Bool { text.holds("{") }

  /// Canonical text for a piece of a name, with its wildcards left as they are.
  static func canonical(_ name: String) -> String {
    guard occurs(in: name) else { return NameText.canonical(name) }
    let pieces = name.pieces(separatedBy: "{")
    return pieces.dropFirst().reduce(NameText.canonical(pieces[0])) { result, piece in
      let (word, rest) = piece.cut(at: "}")
      guard let rest, !word.isEmpty, word.utf8.allSatisfy({ $0.isLetterOrDigit || $0 == .underscore || $0 == .hyphen })
      else {
        return result + NameText.canonical("{" + piece)
      }
      return result + "{\(word)}" + NameText.canonical(rest)
    }
  }

  package static func matches(_ pattern: String, _ text: String) -> Bool { values(of: pattern, in: text) != nil }

  /// Each wildcard takes as little as it can, which never loses a match and never has to go back. Nil if there is none.
  static func values(of pattern: String, in text: String) -> [(name: String, value: String)]? {
    let literals = literals(of: pattern)
    guard literals.count > 1, let last = literals.last else { return pattern == text ? [] : nil }
    guard text.hasPrefix(literals[0]), text.hasSuffix(last) else { return nil }
    return text.withCString { start in
      let end = strlen(start) - last.utf8.count
      var done = literals[0].utf8.count
      var values: [String] = []
      func splitsEscape(at index: Int) -> Bool {
        memchr(start + max(index - 2, 0), .percent, min(index, 2)) != nil
      }
      for literal in literals.dropFirst().dropLast() {
        var next = done
        repeat {
          guard next < end, let found = UnsafePointer(strstr(start + next + 1, literal)) else { return nil }
          next = found - start
        } while splitsEscape(at: next)
        values.append(String(bytes: start + done, count: next - done))
        done = next + literal.utf8.count
      }
      guard done < end, !splitsEscape(at: end) else { return nil }
      return zip(names(in: pattern), values + [String(bytes: start + done, count: end - done)]).map { ($0, $1) }
    }
  }

  package static func names(in pattern: String) -> [String] {
    pattern.pieces(separatedBy: "{").dropFirst().map { $0.cut(at: "}").head }
  }

  package static func matches(_ pattern: [QueryItem], _ query: [QueryItem]) -> Bool {
    pattern.count == query.count
      && zip(pattern, query).allSatisfy { $0 == $1 || ($0.name == $1.name && matches($0.value ?? "", $1.value ?? "")) }
  }

  /// Higher is more literal: by the text before the first wildcard, then by all the text.
  static func rank(of pattern: String) -> [Int] {
    let literals = literals(of: pattern)
    return literals.count == 1 ? [.max, .max] : [literals[0].utf8.count, literals.joined().utf8.count]
  }

  /// What two names that answer the same requests have in common.
  package static func shape(of pattern: String) -> String {
    occurs(in: pattern) ? literals(of: pattern).joined(separator: "{}") : pattern
  }

  package static func literals(of pattern: String) -> [String] {
    pattern.pieces(separatedBy: "{").map { $0.cut(at: "}").tail ?? $0 }
  }
}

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
      let literals = Wildcard.literals(of: pattern)
      let length: (start: Int, end: Int) = (literals[0].utf8.count, literals[literals.count - 1].utf8.count)
      if !lengths.contains(where: { $0 == length }) { lengths.append(length) }
      entries[literals[0] + "/" + literals[literals.count - 1], default: []].append(
        Entry(pattern: pattern, rank: Wildcard.rank(of: pattern), hasOneWildcard: literals.count == 2))
    }
  }

  /// The patterns that match `segment`, and how literal each is.
  func matching(_ segment: String) -> [(pattern: String, rank: [Int])] {
    var found: [(pattern: String, rank: [Int])] = []
    let count = segment.utf8.count
    // An end could be the digits of an escape.
    let hasEscape = strpbrk(segment, "%") != nil
    for (start, end) in lengths where start + end < count {
      let ends = segment.withCString {
        String(bytes: $0, count: start) + "/" + String(cString: $0 + count - end)
      }
      for entry in entries[ends] ?? [] where entry.pattern != segment {
        let isCertain = entry.hasOneWildcard && !hasEscape
        if isCertain || Wildcard.matches(entry.pattern, segment) { found.append((entry.pattern, entry.rank)) }
      }
    }
    return found
  }
}
