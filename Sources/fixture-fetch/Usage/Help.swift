import FixtureTools
import Foundation

enum Help {
  private static let width: Int = 80
  static func overview(of commands: [Command]) -> String {
    """
    Prefetches remote files into a fixture folder, and locks them.

    Usage: fixture-fetch COMMAND [OPTIONS]
           fixture-fetch URL... [OPTIONS]    the same as add

    Commands:
    \(table(commands.map { ($0.name, $0.summary) }))

    Options:
    \(table([Option.directory, .quiet, .showHelp, .version].map(row)))

    Examples:
    \(examples(commands.prefix(4).compactMap(\.examples.first)))

    `fixture-fetch COMMAND --help` shows a command's options and examples.
    """
  }

  static func page(for command: Command) -> String {
    """
    \(command.summary).

    Usage: fixture-fetch \(command.name) \(command.operands.isEmpty ? "" : command.operands + " ")[OPTIONS]

    Options:
    \(table(command.allOptions.map(row)))

    Examples:
    \(examples(command.examples))
    """
  }

  private static func row(_ option: Option) -> (String, String) {
    ((option.short.map { "-\($0), " } ?? "    ") + option.long + (option.value.map { " " + $0 } ?? ""), option.help)
  }

  private static func table(_ rows: [(String, String)]) -> String {
    let indent = (rows.map(\.0.count).max() ?? 0) + 4
    return rows.map { name, help in
      wrapped(help, after: ("  " + name).padding(toLength: indent, withPad: " ", startingAt: 0), indent: indent)
    }
    .joined(separator: "\n")
  }

  /// Breaks between words, so that the terminal need not break inside one.
  private static func wrapped(_ text: String, after lead: String, indent: Int, ending: String = "") -> String {
    var lines = [lead]
    var isEmpty = true
    for word in words(of: text, keepsQuotes: !ending.isEmpty) {
      if !isEmpty && lines[lines.count - 1].count + 1 + word.count + ending.count > width {
        lines[lines.count - 1] += ending
        lines.append(String(repeating: " ", count: indent) + word)
      } else {
        lines[lines.count - 1] += (isEmpty ? "" : " ") + word
      }
      isEmpty = false
    }
    return lines.joined(separator: "\n")
  }

  private static func words(of text: String, keepsQuotes: Bool) -> [Substring] {
    var isQuoted = false
    return text.split { character in
      if character == "'" && keepsQuotes { isQuoted.toggle() }
      return character == " " && !isQuoted
    }
  }

  private static func examples(_ examples: [(words: String, meaning: String)]) -> String {
    examples.map { "  # \($0.meaning)\n" + wrapped($0.words, after: "  fixture-fetch ", indent: 4, ending: " \\") }
      .joined(separator: "\n")
  }
}
