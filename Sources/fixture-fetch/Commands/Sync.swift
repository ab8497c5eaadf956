import FixtureTools

extension Command {
  static let sync: Command = .init(
    name: "sync", summary: "Fetch what the list and the lock name and the folder lacks",
    options: [.locked, .mirror, .unsafe, .force, .dryRun] + NetworkOptions.table + [.json],
    examples: [
      ("sync", "After a clone, or after editing fixtures.txt"),
      ("sync --locked", "In CI: fail rather than change the lock"),
      ("sync --mirror https://files.example.com/fixtures", "When the origin has changed or gone"),
    ]
  ) { invocation in
    try await invocation.prefetch { try await $0.sync(isLocked: invocation.arguments.has(.locked)) }
  }
}

extension Option {
  fileprivate static let locked: Option = .init(
    "locked", "Fail if the list and the lock disagree, and never write the lock")
}
