import FixtureTools
import Foundation
import LocalResources

/// One row of the command table.
struct Command: Sendable {
  static let program: String = "fixture-fetch"
  static let version: String = "1.0.0"
  let name: String
  /// One line, with no full stop.
  let summary: String
  /// How help shows the operands. Shells complete files for one that starts with `FILE`.
  var operands: String = ""
  var operandCount: ClosedRange<Int> = 0...0
  /// Besides `--dir`, `--quiet` and `--help`, which every command takes.
  var options: [Option] = []
  /// What follows `fixture-fetch`, and what it does.
  let examples: [(words: String, meaning: String)]
  let run: @Sendable (Invocation) async throws -> ExitStatus

  var allOptions: [Option] { options + [.directory, .quiet, .showHelp] }
}

/// What a command was given. Throw `UsageError` for exit 64, and any other error for exit 1.
struct Invocation: Sendable {
  let arguments: Arguments
  let console: Console

  init(of command: Command, words: [String]) throws {
    arguments = try Arguments(words, options: command.allOptions)
    console = Console(isQuiet: arguments.has(.quiet))
    // curl sends a body with -d.
    let folder = words.contains { $0.hasPrefix(Option.directory.long) } ? "" : arguments.value(.directory) ?? ""
    let looksLikeBody = folder.cut(at: "/").head.contains("=") || folder.first.map("{[<@".contains) == true
    if looksLikeBody && FileStamp(path: folder) == nil {
      throw UsageError(
        "-d names the fixture folder, and this looks like a request's body. Send that with --body. If it is a folder, write --dir."
      )
    }
    guard command.operandCount.contains(arguments.operands.count) else {
      let wanted = command.operands.isEmpty ? "only options" : command.operands
      throw UsageError(
        "`\(command.name)` takes \(wanted), and was given \(Wording.counted(arguments.operands.count, "word")).")
    }
  }

  /// `--dir`; else all of `FIXTURES_PATH`; else `Fixtures`.
  var roots: [FixtureRoot] {
    let paths = arguments.value(.directory).map { [$0] } ?? Environment.process.fixturePaths
    return (paths.isEmpty ? [FixturePath.defaultRoot] : paths).map { FixtureRoot(path: $0) }
  }

  /// The folder to write to.
  var root: FixtureRoot { roots[0] }
}

extension Option {
  var spellings: [String] { [long] + (short.map { ["-\($0)"] } ?? []) }

  static let directory: Option = .init(
    "dir", short: "d", value: "DIR", "The fixture folder (the first of FIXTURES_PATH, else Fixtures)")
  static let quiet: Option = .init("quiet", short: "q", "Print only data and errors")
  static let showHelp: Option = .init("help", short: "h", "Show this help")
  static let version: Option = .init("version", "Show the version")
  static let json: Option = .init("json", "Print the result as JSON")
  static let dryRun: Option = .init("dry-run", short: "n", "Say what would change, and write nothing")
  static let force: Option = .init("force", "Also replace or delete files that were edited or made by hand")
  static let scenario: Option = .init("scenario", value: "NAME", "Lay scenarios/NAME on top")
}
