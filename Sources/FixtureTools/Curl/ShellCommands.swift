import Foundation
import LocalResourcesCore

/// Splits pasted text into commands and words, as a POSIX shell or Windows' cmd would. Nothing is run or expanded:
/// `$NAME` and `${NAME}` are marked for `PastedText`, and anything else that needs a shell is refused.
struct ShellCommands {
  typealias Word = [UInt8]

  private var rest: Substring.UnicodeScalarView
  private let isForWindows: Bool

  static func split(_ text: String) throws -> [[Word]] {
    let lines: String = TextFile.lines(of: text).joined(separator: "\n")
    let first: [Substring] = lines.split(maxSplits: 2, whereSeparator: \.isWhitespace)
    let isForWindows: Bool =
      first.prefix(2).contains { $0.hasPrefix("^\"") || $0.hasSuffix(".exe") }
      || (first.count > 1 && first[1].hasPrefix("\"") && lines.contains("\" ^\n"))
    var shell = ShellCommands(
      rest: (isForWindows ? withoutCarets(lines) : lines)[...].unicodeScalars, isForWindows: isForWindows)
    return try shell.commands()
  }

  /// A caret escapes the next character, and before a line break joins the lines.
  private static func withoutCarets(_ text: String) -> String {
    var rest: Substring.UnicodeScalarView = text[...].unicodeScalars
    var result = String.UnicodeScalarView()
    while let scalar = rest.popFirst() {
      if scalar == "^" && rest.first == "\n" { rest.removeFirst() }
      if let next = scalar == "^" ? rest.popFirst() : scalar { result.append(next) }
    }
    return String(result)
  }

  private mutating func commands() throws -> [[Word]] {
    var commands: [[Word]] = [[]]
    while let scalar = rest.first {
      if scalar == "\n" || scalar == ";" || scalar == "&" {
        rest.removeFirst()
        if commands.last?.isEmpty == false { commands.append([]) }
      } else if URLList.isBlank(scalar) {
        rest.removeFirst()
      } else if scalar == "#" {
        rest = rest.drop { $0 != "\n" }
      } else if !skipContinuation() {
        commands[commands.count - 1].append(try word())
      }
    }
    return commands.filter { !$0.isEmpty }
  }

  /// Pasting often leaves spaces after the backslash, or loses the line break.
  private mutating func skipContinuation() -> Bool {
    guard rest.first == "\\", rest.dropFirst().first.map(URLList.isBlank) ?? true else { return false }
    rest = rest.dropFirst().drop(while: URLList.isBlank)
    return true
  }

  private mutating func word() throws -> Word {
    var word: Word = []
    if let first = rest.first, "‘’“”–—".unicodeScalars.contains(first) {
      throw UsageError("it has a curly quote or a long dash. Use straight quotes and two hyphens.")
    }
    // An unquoted & inside a word is part of a URL that somebody forgot to quote.
    while let scalar = rest.first, !URLList.isBlank(scalar), scalar != ";" {
      rest.removeFirst()
      switch scalar {
      case "'": word += try quoted(by: "'")
      case "\"": word += try quoted(by: "\"")
      case "$" where rest.first == "'":
        rest.removeFirst()
        word += try DollarQuote.take(from: &rest)
      case "$": word += try variable()
      case "\\": if let next = rest.popFirst(), next != "\n" { word += String(next).utf8 }
      case "|", "<", ">", "`", "(", ")": throw Self.needsShell(scalar)
      default: word += String(scalar).utf8
      }
    }
    return word
  }

  private mutating func quoted(by quote: Unicode.Scalar) throws -> Word {
    var word: Word = []
    while let scalar = rest.popFirst() {
      if scalar == quote { return word }
      if quote == "\"", scalar == "\\", let next = rest.first,
        (isForWindows ? "\\\"" : "\\\"$`\n").unicodeScalars.contains(next)
      {
        rest.removeFirst()
        if next != "\n" { word += String(next).utf8 }
      } else if quote == "\"" && !isForWindows && (scalar == "$" || scalar == "`") {
        guard scalar == "$" else { throw Self.needsShell(scalar) }
        word += try variable()
      } else {
        word += String(scalar).utf8
      }
    }
    throw UsageError("a quote is not closed. To keep the shell from the command's quotes, paste it into `--curl -`.")
  }

  /// Reads from after a `$`.
  private mutating func variable() throws -> Word {
    guard rest.first != "(" else { throw Self.needsShell("(") }
    let hasBraces: Bool = rest.first == "{"
    if hasBraces { rest.removeFirst() }
    let name: Word = rest.prefix { $0.isASCII && (UInt8($0.value).isLetterOrDigit || $0 == "_") }.map {
      UInt8($0.value)
    }
    guard hasBraces || name.first?.isDigit == false else { return [.dollar] }
    rest = rest.dropFirst(name.count)
    if hasBraces && (name.isEmpty || rest.popFirst() != "}") {
      throw UsageError(
        "a variable is written ${NAME}, with letters, digits and _ only. Put a literal ${ in single quotes.")
    }
    let mark = Word(PastedText.mark.utf8)
    return mark + name + mark
  }

  private static func needsShell(_ sign: Unicode.Scalar) -> UsageError {
    UsageError("its '\(sign)' needs a shell, and the command is never run. Take that part out.")
  }
}
