import FixtureTools
import Foundation
import LocalResources

@main
enum FixtureFetch {
  private static let commands: [Command] = Command.all

  static func main() async {
    // A closed pipe or a file size limit must be an error to handle, not a death half way through.
    for number in [SIGPIPE, SIGXFSZ] { signal(number, SIG_IGN) }
    exit(await run(Array(CommandLine.arguments.dropFirst())).rawValue)
  }

  private static func run(_ words: [String]) async -> ExitStatus {
    let console = Console()
    var helpCommand = Command.program
    do {
      guard let (command, rest) = try choose(from: words, console: console) else { return .success }
      helpCommand += " " + command.name
      if rest.prefix(while: { $0 != "--" }).contains(where: { $0 == "--help" || $0 == "-h" }) {
        try console.output(Help.page(for: command))
        return .success
      }
      return try await command.run(Invocation(of: command, words: rest))
    } catch let error as UsageError {
      console.error("\(error)\nSee `\(helpCommand) --help`.")
      return .usage
    } catch {
      console.error((error as? URLError)?.message ?? "\(error)")
      return .failure
    }
  }

  /// The command and its words, or nil if help or the version was all that was asked for.
  private static func choose(from words: [String], console: Console) throws -> (Command, [String])? {
    let names = commands.map(\.name)
    // Options may stand before the command, as in `fixture-fetch -d Assets list`.
    let takesValue = commands.flatMap(\.allOptions).filter { $0.value != nil }.flatMap(\.spellings)
    var index = 0
    while index < words.count && words[index].hasPrefix("-") { index += takesValue.contains(words[index]) ? 2 : 1 }
    guard index < words.count else {
      if words.contains("--version") {
        try console.output("\(Command.program) \(Command.version)")
      } else if words.contains("--help") || words.contains("-h") {
        try console.output(Help.overview(of: commands))
      } else {
        _ = try Arguments(words, options: commands.flatMap(\.allOptions) + [.version])
        throw UsageError("Give a command: \(names.joined(separator: ", ")).")
      }
      return nil
    }
    var rest = words
    let word = rest.remove(at: index)
    if word == "help" { return try choose(from: rest + ["--help"], console: console) }
    if let command = commands.first(where: { $0.name == word }) { return (command, rest) }
    if word.contains("://") { return try choose(from: ["add"] + words, console: console) }
    let shown = Wording.printable(String(word.prefix { !"?@#".contains($0) }.prefix(80)))
    let hint = word.contains(".") ? " A URL starts with https://." : Wording.suggestion(for: word, in: names)
    throw UsageError("There is no command '\(shown)'.\(hint)")
  }
}
