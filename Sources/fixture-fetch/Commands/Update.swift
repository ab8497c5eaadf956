import FixtureTools

extension Command {
  static let update: Command = .init(
    name: "update", summary: "Fetch again, and accept what has changed", operands: "[URL...]",
    operandCount: 0...Int.max,
    options: [.check, .unsafe, .force, .dryRun] + NetworkOptions.table + [.json],
    examples: [
      ("update https://api.example.com/feed", "One URL, and what it leads to"),
      ("update --check", "Has any server moved on?"),
    ]
  ) { invocation in
    try await invocation.prefetch(onlyChecks: invocation.arguments.has(.check)) {
      try await $0.update(invocation.arguments.operands)
    }
  }
}

extension Option {
  fileprivate static let check: Option = .init("check", "Write nothing, and exit with 1 if anything has changed")
}
