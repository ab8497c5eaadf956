import FixtureTools

enum Help {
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
    Console.columns(rows.map { ["", $0.0, $0.1] }).joined(separator: "\n")
  }

  private static func examples(_ examples: [(words: String, meaning: String)]) -> String {
    examples.map { "  # \($0.meaning)\n  fixture-fetch \($0.words)" }.joined(separator: "\n")
  }
}
