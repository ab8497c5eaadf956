import Foundation

/// A fault in the set-up or in a fixture folder. The description names the cause and the fix.
///
/// Requests never throw it: they fail with a `URLError` that carries the same text.
public struct FixtureError: Error, Sendable, CustomStringConvertible, LocalizedError {
  /// What went wrong, and what to do about it.
  public let description: String

  /// The same text as ``description``.
  public var errorDescription: String? { description }

  package init(_ description: String) { self.description = description }

  /// A failed system call.
  package init(cannot action: String, _ path: String, code: Int32 = errno) {
    let fix: String =
      switch code {
      case EACCES, EPERM, EROFS: " Check its permissions."
      case ENOSPC, EDQUOT: " Free some space and try again."
      case ENOENT, ELOOP: " Check the path, and where any link in it leads."
      case EMFILE, ENFILE: " Raise the limit with `ulimit -n`."
      default: ""
      }
    description = "Cannot \(action) \(Wording.printable(path)): \(String(cString: strerror(code))).\(fix)"
  }
}

/// Puts text from users and servers into messages, where it must stay text.
package enum Wording {
  /// Spells out control and direction characters, which would otherwise steer a terminal.
  package static func printable(_ text: String) -> String {
    var result = String.UnicodeScalarView()
    for scalar in text.unicodeScalars {
      switch scalar.value {
      case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069:
        result.append(contentsOf: "\\u{\(String(scalar.value, radix: 16))}".unicodeScalars)
      default: result.append(scalar)
      }
    }
    return String(result)
  }

  /// `text` as one word of a POSIX shell command.
  package static func shellWord(_ text: String) -> String {
    let isBare = !text.isEmpty && text.utf8.allSatisfy { $0.isLetterOrDigit || "-_./:@+,=".utf8.contains($0) }
    return isBare ? text : "'" + printable(text).replacingAll("'", with: "'\\''") + "'"
  }

  /// `1 file`, `2 files`.
  package static func counted(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }

  /// The candidate that `word` is most likely a slip for.
  package static func closest(to word: String, in candidates: [String]) -> String? {
    let typed: [UInt8] = Array(word.lowercased().utf8.prefix(64))
    // Slips are rarer at the start of a word, which settles a tie.
    let scored: [(distance: Int, unshared: Int, word: String)] = candidates.map { candidate in
      let bytes: [UInt8] = Array(candidate.lowercased().utf8)
      return (distance(typed, bytes), -zip(typed, bytes).prefix { $0 == $1 }.count, candidate)
    }
    return scored.filter { $0.distance <= max(2, typed.count / 3) }.min { $0 < $1 }?.word
  }

  /// " Did you mean 'x'?", or nothing.
  package static func suggestion(for word: String, in candidates: [String]) -> String {
    closest(to: word, in: candidates).map { " Did you mean '\($0)'?" } ?? ""
  }

  package static func writeToStandardError(_ line: String) {
    try? FileHandle.standardError.write(contentsOf: Data("[fixtures] \(line)\n".utf8))
  }

  private static func distance(_ left: [UInt8], _ right: [UInt8]) -> Int {
    var row: [Int] = Array(0...right.count)
    for (leftIndex, leftByte) in left.enumerated() {
      var diagonal = row[0]
      row[0] = leftIndex + 1
      for (index, rightByte) in right.enumerated() {
        let cost = min(row[index] + 1, row[index + 1] + 1, diagonal + (leftByte == rightByte ? 0 : 1))
        diagonal = row[index + 1]
        row[index + 1] = cost
      }
    }
    return row[right.count]
  }
}
