import Foundation

/// `{word}` in a name, which stands for one or more characters of a path segment or of a parameter's value.
///
/// Canonical text escapes braces, so a brace that is left in a name is always a wildcard's.
package enum Wildcard {
  package static let secret: String = "{secret}"

  package static func occurs(in text: String) -> Bool { strchr(text, .openBrace) != nil }

  /// Canonical text for a piece of a name, with its wildcards left as they are.
  static func canonical(_ name: String) -> String {
    guard occurs(in: name) else { return NameText.canonical(name) }
    let pieces: [String] = name.pieces(separatedBy: "{")
    return pieces.dropFirst().reduce(NameText.canonical(pieces[0])) { result, piece in
      let (word, rest): (String, String?) = piece.cut(at: "}")
      guard let rest, !word.isEmpty, word.utf8.allSatisfy({ $0.isLetterOrDigit || $0 == .underscore || $0 == .hyphen })
      else {
        return result + NameText.canonical("{" + piece)
      }
      return result + "{\(word)}" + NameText.canonical(rest)
    }
  }

  /// Each wildcard takes as little as it can, which never loses a match and never has to go back.
  static func matches(_ pattern: String, _ text: String) -> Bool {
    let literals: [String] = literals(of: pattern)
    guard literals.count > 1, let last = literals.last else { return pattern == text }
    guard text.hasPrefix(literals[0]), text.hasSuffix(last) else { return false }
    return text.withCString { start in
      let end: Int = strlen(start) - last.utf8.count
      var done: Int = literals[0].utf8.count
      for literal in literals.dropFirst().dropLast() {
        guard done < end, let found = strstr(start + done + 1, literal) else { return false }
        done = UnsafePointer(found) - start + literal.utf8.count
      }
      return done < end
    }
  }

  static func matches(_ pattern: [QueryItem], _ query: [QueryItem]) -> Bool {
    pattern.count == query.count
      && zip(pattern, query).allSatisfy { $0 == $1 || ($0.name == $1.name && matches($0.value ?? "", $1.value ?? "")) }
  }

  /// Higher is more literal: by the text before the first wildcard, then by all the text.
  static func rank(of pattern: String) -> [Int] {
    let literals: [String] = literals(of: pattern)
    return literals.count == 1 ? [.max, .max] : [literals[0].utf8.count, literals.joined().utf8.count]
  }

  /// What two names that answer the same requests have in common.
  package static func shape(of pattern: String) -> String {
    occurs(in: pattern) ? literals(of: pattern).joined(separator: "{}") : pattern
  }

  private static func literals(of pattern: String) -> [String] {
    pattern.pieces(separatedBy: "{").map { $0.cut(at: "}").tail ?? $0 }
  }
}
