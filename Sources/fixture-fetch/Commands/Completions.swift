import FixtureTools
import Foundation
import LocalResources

extension Command {
  static let completions: Command = .init(
    name: "completions", summary: "Print the completion script for bash, zsh or fish", operands: "SHELL",
    operandCount: 1...1,
    examples: [
      ("completions bash > ~/.local/share/bash-completion/completions/fixture-fetch", "For bash"),
      ("completions zsh > ~/.zfunc/_fixture-fetch", "For zsh, with ~/.zfunc in fpath"),
      ("completions fish > ~/.config/fish/completions/fixture-fetch.fish", "For fish"),
    ]
  ) { invocation in
    guard let shell = invocation.arguments.operands.first.flatMap(Shell.init) else {
      throw UsageError("The shell must be bash, zsh or fish.")
    }
    try invocation.console.output(shell.script(for: all))
    return .success
  }
}

private enum Shell: String, CaseIterable {
  case bash, zsh, fish

  private static let names: String = allCases.map(\.rawValue).joined(separator: " ")

  func script(for commands: [Command]) -> String {
    switch self {
    case .bash: Self.bash(commands)
    case .zsh: Self.zsh(commands)
    case .fish: Self.fish(commands)
    }
  }

  private static func bash(_ commands: [Command]) -> String {
    let taking: ((String) -> Bool) -> String = { isKind in
      let options = commands.flatMap(\.allOptions).filter { $0.value.map(isKind) ?? false }
      return Set(options.flatMap(\.spellings)).sorted().joined(separator: "|")
    }
    let cases = commands.map { command in
      let words = command.allOptions.map(\.long) + (command.operands == "SHELL" ? [names] : [])
      let files = command.operands.hasPrefix("FILE") ? "; [[ $current == -* ]] || kind=-f" : ""
      return "    \(command.name)) words='\(words.joined(separator: " "))'\(files) ;;"
    }
    return """
      _fixture_fetch() {
        local current=${COMP_WORDS[COMP_CWORD]} words= kind= match
        case ${COMP_WORDS[1]} in
      \(cases.joined(separator: "\n"))
        esac
        [[ $COMP_CWORD == 1 ]] && words='\(commands.map(\.name).joined(separator: " ")) --help --version' kind=
        case ${COMP_WORDS[COMP_CWORD-1]} in
          \(taking { $0 == "DIR" })) words= kind=-d ;;
          \(taking { $0 == "FILE" })) words= kind=-f ;;
          \(taking { $0 != "DIR" && $0 != "FILE" })) words= kind= ;;
        esac
        COMPREPLY=()
        while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen $kind -W "$words" -- "$current")
      }
      complete -o filenames -F _fixture_fetch fixture-fetch
      """
  }

  private static func zsh(_ commands: [Command]) -> String {
    let action: (String) -> String = {
      $0 == "DIR" ? "_files -/" : $0.hasPrefix("FILE") ? "_files" : $0 == "SHELL" ? "(\(names))" : " "
    }
    let cases = commands.map { command in
      let options = command.allOptions.flatMap { option in
        let help = option.help.map { "[]:".contains($0) ? "\\\($0)" : "\($0)" }.joined()
        return option.spellings.map { "*\($0)[\(help)]" + (option.value.map { ":\($0):\(action($0))" } ?? "") }
      }
      let operands = command.operands.isEmpty ? [] : ["*:argument:\(action(command.operands))"]
      let specifications = (options + operands).map(Wording.shellWord).joined(separator: " \\\n      ")
      return "    \(command.name)) _arguments \(specifications) ;;"
    }
    return """
      #compdef fixture-fetch
      _fixture-fetch() {
        local -a subcommands=(
      \(commands.map { "    " + Wording.shellWord("\($0.name):\($0.summary)") }.joined(separator: "\n"))
        )
        if (( CURRENT == 2 )); then _describe command subcommands; return; fi
        shift words; (( CURRENT-- ))
        case $words[1] in
      \(cases.joined(separator: "\n"))
        esac
      }
      if [[ $funcstack[1] == _fixture-fetch ]]; then _fixture-fetch "$@"; else compdef _fixture-fetch fixture-fetch; fi
      """
  }

  private static func fish(_ commands: [Command]) -> String {
    var lines = ["-f", "-n __fish_use_subcommand -l version", "-n __fish_use_subcommand -l help"]
    for command in commands {
      let within = "-n '__fish_seen_subcommand_from \(command.name)'"
      lines.append("-n __fish_use_subcommand -a \(command.name) -d \(Wording.shellWord(command.summary))")
      if command.operands.hasPrefix("FILE") { lines.append(within + " -F") }
      if command.operands == "SHELL" { lines.append(within + " -a '\(names)'") }
      lines += command.allOptions.map { option in
        let value =
          option.value.map { $0 == "DIR" ? " -x -a '(__fish_complete_directories)'" : $0 == "FILE" ? " -r -F" : " -x" }
          ?? ""
        let short = option.short.map { " -s \($0)" } ?? ""
        return "\(within) -l \(option.name)\(short)\(value) -d \(Wording.shellWord(option.help))"
      }
    }
    return lines.map { "complete -c fixture-fetch " + $0 }.joined(separator: "\n")
  }
}
