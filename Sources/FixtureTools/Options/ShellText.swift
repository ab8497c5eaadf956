import Foundation
import LocalResourcesCore

/// Splits text into words as a shell would. Nothing is run or expanded.
struct ShellText {
  typealias Word = [UInt8]

  enum Dialect {
    /// A line of `fixtures.txt`, where only quotes and backslashes mean anything.
    case list
    /// `$NAME` and `${NAME}` get a ``variableMark``, and anything else that needs a shell is refused.
    case posix
    case windows
  }

  /// Stands on both sides of a variable's name. No kind of escaping changes it, and no paste can guess it.
  static let variableMark: String = "v" + UUID().uuidString.replacingAll("-", with: "")

  var rest: Substring.UnicodeScalarView
  let dialect: Dialect

  /// The commands in pasted text, which may be for a POSIX shell or for Windows' cmd.
  static func commands(in text: String) throws -> [[Word]] {
    let lines = TextFile.lines(of: text).joined(separator: "\n")
    let first = lines.split(maxSplits: 2, whereSeparator: \.isWhitespace)
    let continuesByCaret = first.dropFirst().first?.hasPrefix("\"") == true && lines.contains("\" ^\n")
    let isForWindows = continuesByCaret || first.prefix(2).contains { $0.hasPrefix("^\"") || $0.hasSuffix(".exe") }
    var shell = ShellText(
      rest: (isForWindows ? withoutCarets(lines) : lines)[...].unicodeScalars, dialect: isForWindows ? .windows : .posix
    )
    var commands: [[Word]] = [[]]
    while let scalar = shell.rest.first {
      if "\n;&".unicodeScalars.contains(scalar) {
        shell.rest.removeFirst()
        commands.append([])
      } else if isBlank(scalar) {
        shell.rest.removeFirst()
      } else if scalar == "#" {
        shell.rest = shell.rest.drop { $0 != "\n" }
      } else if scalar == "\\", shell.rest.dropFirst().first.map(isBlank) ?? true {
        // Pasting often leaves spaces after the backslash, or loses the line break.
        shell.rest = shell.rest.dropFirst().drop(while: isBlank)
      } else {
        commands[commands.count - 1].append(try shell.word())
      }
    }
    return commands.filter { !$0.isEmpty }
  }

  /// Text pasted from a page brings no-break and zero-width spaces, and joined files bring byte order marks.
  static func isBlank(_ scalar: Unicode.Scalar) -> Bool {
    scalar.isASCII ? scalar <= " " : scalar.properties.isWhitespace || ["\u{200B}", "\u{FEFF}"].contains(scalar)
  }

  mutating func word() throws -> Word {
    if let first = rest.first, "‘’“”–—".unicodeScalars.contains(first) {
      throw UsageError("it has a curly quote or a long dash. Use straight quotes and two hyphens.")
    }
    let isCommand = dialect != .list
    var word: Word = []
    // An unquoted & inside a word is part of a URL that somebody forgot to quote.
    while let scalar = rest.first, !Self.isBlank(scalar), !(isCommand && scalar == ";") {
      rest.removeFirst()
      let startsValue = word.isEmpty || word.last == .equals
      switch scalar {
      case "'", "\"": word += try quoted(by: scalar)
      case "$" where rest.first == "'" && (isCommand || startsValue):
        rest.removeFirst()
        word += try DollarQuote.take(from: &rest)
      case "$" where isCommand: word += try variable()
      case "\\": if let next = rest.popFirst() ?? (isCommand ? nil : scalar), next != "\n" { word += String(next).utf8 }
      case _ where isCommand && "|<>`()".unicodeScalars.contains(scalar): throw Self.needsShell(scalar)
      default: word += String(scalar).utf8
      }
    }
    return word
  }

  /// What a backslash escapes in double quotes. Unlike in a shell, a list's `\'` is a quote.
  private var escapable: String.UnicodeScalarView {
    switch dialect {
    case .list: "\\\"$`'".unicodeScalars
    case .posix: "\\\"$`\n".unicodeScalars
    case .windows: "\\\"".unicodeScalars
    }
  }

  private mutating func quoted(by quote: Unicode.Scalar) throws -> Word {
    let expands = quote == "\"" && dialect == .posix
    var word: Word = []
    while let scalar = rest.popFirst() {
      switch scalar {
      case quote: return word
      case "\\" where quote == "\"" && rest.first.map(escapable.contains) == true:
        if let next = rest.popFirst(), next != "\n" { word += String(next).utf8 }
      case "$" where expands: word += try variable()
      case "`" where expands: throw Self.needsShell(scalar)
      default: word += String(scalar).utf8
      }
    }
    let advice = dialect == .list ? "" : " To keep the shell from the command's quotes, paste it into `--curl -`."
    throw UsageError("a quote is not closed." + advice)
  }

  /// Reads from after a `$`.
  private mutating func variable() throws -> Word {
    guard rest.first != "(" else { throw Self.needsShell("(") }
    let hasBraces = rest.first == "{"
    if hasBraces { rest.removeFirst() }
    let name = Word(Substring(rest).utf8.prefix { $0.isLetterOrDigit || $0 == .underscore })
    guard hasBraces || name.first?.isDigit == false else { return [.dollar] }
    rest = rest.dropFirst(name.count)
    if hasBraces && (name.isEmpty || rest.popFirst() != "}") {
      throw UsageError(
        "a variable is written ${NAME}, with letters, digits and _ only. Put a literal ${ in single quotes.")
    }
    return Word(Self.variableMark.utf8) + name + Word(Self.variableMark.utf8)
  }

  /// A caret escapes the next character, and before a line break joins the lines.
  private static func withoutCarets(_ text: String) -> String {
    var rest = text[...].unicodeScalars
    var result = String.UnicodeScalarView()
    while let scalar = rest.popFirst() {
      if scalar == "^" && rest.first == "\n" { rest.removeFirst() }
      if let next = scalar == "^" ? rest.popFirst() : scalar { result.append(next) }
    }
    return String(result)
  }

  private static func needsShell(_ sign: Unicode.Scalar) -> UsageError {
    UsageError("its '\(sign)' needs a shell, and the command is never run. Take that part out.")
  }
}

/// A shell's `$'…'`, in which a backslash spells what one line cannot hold.
enum DollarQuote {
  private static let letters: [Unicode.Scalar: UInt8] = [
    "n": .lineFeed, "r": .carriageReturn, "t": .tab, "a": 7, "b": 8, "v": 11, "f": 12, "e": 27, "\\": .backslash,
    "'": .apostrophe, "\"": .quote, "?": .questionMark,
  ]
  private static let hexLengths: [Unicode.Scalar: Int] = ["x": 2, "u": 4, "U": 8]

  /// `text` as one word, which reads back as it is.
  static func word(for text: String) -> String {
    guard Wording.printable(text) != text else { return Wording.shellWord(text) }
    let pieces = text.unicodeScalars.map { scalar in
      if let letter = ("nrt\\'".unicodeScalars.first { letters[$0].map(Unicode.Scalar.init) == scalar }) {
        return "\\" + String(letter)
      }
      return Wording.printable(String(scalar)) == String(scalar)
        ? String(scalar) : String(format: "\\u%04x", scalar.value)
    }
    return "$'" + pieces.joined() + "'"
  }

  /// Reads from after the opening quote to after the closing one.
  fileprivate static func take(from rest: inout Substring.UnicodeScalarView) throws -> [UInt8] {
    var bytes: [UInt8] = []
    while let scalar = rest.popFirst() {
      if scalar == "'" { return bytes }
      bytes += scalar == "\\" ? takeEscape(from: &rest) : Array(String(scalar).utf8)
    }
    throw UsageError("a quote is not closed.")
  }

  private static func takeEscape(from rest: inout Substring.UnicodeScalarView) -> [UInt8] {
    func number(radix: Int, digits limit: Int) -> UInt32? {
      let digits: String = .init(Substring(rest.prefix(limit).prefix { UInt8(String($0), radix: radix) != nil }))
      rest = rest.dropFirst(digits.utf8.count)
      return UInt32(digits, radix: radix)
    }
    if let octal = number(radix: 8, digits: 3) { return [UInt8(truncatingIfNeeded: octal)] }
    guard let letter = rest.popFirst() else { return [] }
    if let byte = letters[letter] { return [byte] }
    guard let length = hexLengths[letter], var value = number(radix: 16, digits: length) else {
      return [.backslash] + String(letter).utf8
    }
    if letter == "x" { return [UInt8(truncatingIfNeeded: value)] }
    // Browsers write a character beyond U+FFFF as JavaScript does, in two halves.
    if (0xD800..<0xDC00).contains(value), rest.starts(with: "\\u".unicodeScalars) {
      rest = rest.dropFirst(2)
      value = 0x10000 + (value & 0x3FF) << 10 + (number(radix: 16, digits: 4) ?? 0) & 0x3FF
    }
    return Array(String(Unicode.Scalar(value) ?? "\u{FFFD}").utf8)
  }
}
