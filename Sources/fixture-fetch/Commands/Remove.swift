import FixtureTools

extension Command {
  static let remove: Command = .init(
    name: "remove", summary: "Take URLs off the list, and delete their files", operands: "URL...",
    operandCount: 1...Int.max, options: [.force, .dryRun, .json],
    examples: [("remove https://api.example.com/feed", "Its line and its file; `prune` then deletes its images")]
  ) { invocation in
    try await invocation.prefetch { try await $0.remove(invocation.arguments.operands) }
  }

  static let unlock: Command = .init(
    name: "unlock", summary: "Take URLs off the list and the lock, and leave their files", operands: "URL...",
    operandCount: 1...Int.max, options: [.dryRun, .json],
    examples: [("unlock https://api.example.com/feed", "To edit its file, and keep the edit")]
  ) { invocation in
    try await invocation.prefetch { try await $0.unlock(invocation.arguments.operands) }
  }

  static let prune: Command = .init(
    name: "prune", summary: "Delete the locked files that the list no longer leads to",
    options: [.force, .dryRun, .json],
    examples: [("prune --dry-run", "See what would go")]
  ) { invocation in
    try await invocation.prefetch { try await $0.prune() }
  }
}
