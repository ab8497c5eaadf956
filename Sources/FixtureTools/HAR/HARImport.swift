import Foundation
import LocalResourcesCore

/// Turns a capture into fixtures, in one commit.
package struct HARImport {
  package struct Outcome {
    /// A row for each entry, in the file's order.
    package var rows: [ImportedEntry]
    /// What was blanked, and whether the folder's format was raised.
    package var notices: [String] = []
  }

  /// One key's replies, on their way to the folder.
  private struct Planned {
    let captured: CapturedReplies
    let outcome: ImportedEntry.Outcome
    /// By variant.
    var staged: [[StagedReply]] = []
  }

  package var filter: URLFilter = .init()
  /// Whether fixtures that differ from the capture are replaced. Locked ones never are.
  package var replaces: Bool = false
  package var isDryRun: Bool = false

  private let root: FixtureRoot
  private let area: Transaction.Area
  private let rules: KeyRules

  package init(into root: FixtureRoot, scenario: String? = nil) throws {
    self.root = root
    area = scenario.map { .scenario($0) } ?? .hosts
    rules = try FixtureStore(roots: [root], scenario: scenario).rules
  }

  package func run(_ har: HARFile) throws -> Outcome {
    let ledger = SecretLedger()
    var result = Outcome(rows: [])
    let groups = group(har, ledger: ledger, rows: &result.rows)
    let locked = try LockfileText(in: root.path).lockedPaths
    var chooser = PathChooser(root: root, rules: rules)
    var plans: [Planned] = []
    var writer: FixtureWriter?
    defer { writer?.close() }
    for captured in groups where !captured.variants.isEmpty {
      let stored = try chooser.files(for: captured.key, in: area).sorted {
        $0.name.variant < $1.name.variant
      }
      let paths = stored.map { root.relativePath(of: $0.path) }
      var plan = Planned(
        captured: captured,
        outcome: stored.isEmpty ? .imported : captured.areStored(in: stored) ? .unchanged : .replaced)
      if plan.outcome == .unchanged {
        note(plan, paths: paths, in: &result.rows)
      } else if plan.outcome == .replaced, let skip = objection(toReplacing: paths, locked: locked) {
        note(skip, for: captured, in: &result.rows)
      } else if isDryRun {
        note(plan, paths: likelyPaths(of: captured), in: &result.rows)
      } else {
        let open = try writer ?? FixtureWriter(root: root, rules: rules)
        writer = open
        plan.staged = try captured.variants.map { try stage($0, with: open) }
        plans.append(plan)
      }
    }
    try writer?.commit { transaction in
      for plan in plans { try place(plan, in: transaction, locked: locked, ledger: ledger, result: &result) }
    }
    if writer != nil || isDryRun, let notice = SecretLedger.notice(ofBlanking: ledger.takeBlankedNames()) {
      result.notices.append(notice)
    }
    return result
  }

  /// The replies by key. Entries are taken in the order in which they began, since a reply may hand out a later one's token.
  private func group(_ har: HARFile, ledger: SecretLedger, rows: inout [ImportedEntry]) -> [CapturedReplies] {
    let sent = har.entries.map { entry in
      (try? entry.key(rules: rules, folder: har.folder)).map { RequestTraits($0, rules: rules).secrets } ?? []
    }
    ledger.foresee(sent.flatMap { $0 })
    rows = har.entries.map { ImportedEntry($0, secrets: rules.secrets, ledger: ledger) }
    var groups: [CapturedReplies] = []
    var places: [RequestKey: Int] = [:]
    for entry in Self.inOrderOfStart(har.entries) {
      ledger.learn(sent[entry.number - 1])
      do throws(Skip) {
        let key = try entry.key(rules: rules, folder: har.folder, ledger: ledger)
        if let reason = filter.objection(to: key.url) { throw Skip(.filtered, reason) }
        let place = places[key] ?? groups.count
        if place == groups.count { groups.append(CapturedReplies(key: key)) }
        places[key] = place
        try groups[place].add(entry, key: key, folder: har.folder, rules: rules, ledger: ledger)
      } catch {
        rows[entry.number - 1].note(error)
      }
    }
    for index in groups.indices {
      groups[index].finish()
      for (entry, skip) in groups[index].skips { rows[entry - 1].note(skip) }
    }
    return groups
  }

  /// The format does not promise that entries are sorted.
  private static func inOrderOfStart(_ entries: [HAREntry]) -> [HAREntry] {
    var latest: Date = .distantPast
    let times = entries.map { entry in
      latest = entry.startTime ?? latest
      return latest
    }
    return zip(times, entries).sorted { ($0.0, $0.1.number) < ($1.0, $1.1.number) }.map(\.1)
  }

  private func stage(_ sequence: CapturedReplies.Sequence, with writer: FixtureWriter) throws -> [StagedReply] {
    var staged = try sequence.replies.map {
      StagedReply(status: $0.status, headers: $0.headers, body: try writer.stage($0.body), detail: .all)
    }
    staged[0].conditions = sequence.conditions
    return staged
  }

  private func place(
    _ plan: Planned, in transaction: Transaction, locked: Set<String>, ledger: SecretLedger, result: inout Outcome
  ) throws {
    let key = plan.captured.key
    let stored = try transaction.files(for: key, in: area)
    // Another process may have stored it since the first look.
    if plan.outcome == .imported, let file = stored.first,
      let skip = objection(toReplacing: [root.relativePath(of: file.path)], locked: locked)
    {
      return note(skip, for: plan.captured, in: &result.rows)
    }
    try transaction.delete(stored)
    let placed = try plan.staged.enumerated().flatMap { offset, replies in
      try transaction.place(replies, for: key, in: area, variant: offset + 1, summary: ledger.withoutKnownValues)
    }
    note(plan, paths: placed.map(\.path), in: &result.rows)
    if let notice = try transaction.markFormat() { result.notices.append(notice) }
  }

  private func objection(toReplacing paths: [String], locked: Set<String>) -> Skip? {
    if let path = paths.first(where: locked.contains) {
      return Skip(.exists, "\(path) differs and is locked; `fixture-fetch remove` it first")
    }
    return replaces ? nil : Skip(.exists, "\(paths[0]) differs; --force replaces it")
  }

  /// The writer may spell one differently, where it would clash with another name.
  private func likelyPaths(of captured: CapturedReplies) -> [String] {
    captured.variants.enumerated().flatMap { variant, sequence in
      sequence.replies.enumerated().map { offset, reply in
        let name = FixtureName(
          key: captured.key, variant: variant + 1, position: offset + 1, contentType: reply.headers["Content-Type"])
        return area.prefix + FixturePath.preferred(for: captured.key.url, name: name)
      }
    }
  }

  /// - Parameter paths: One for each reply, variant after variant.
  private func note(_ plan: Planned, paths: [String], in rows: inout [ImportedEntry]) {
    var rest = paths[...]
    for sequence in plan.captured.variants {
      let own = Array(rest.prefix(sequence.replies.count))
      rest = rest.dropFirst(own.count)
      for (reply, path) in zip(sequence.replies, own) { rows[reply.entry - 1].note(plan.outcome, file: path) }
      for entry in sequence.repeats { rows[entry - 1].note(.repeated, file: own[own.count - 1]) }
    }
  }

  private func note(_ skip: Skip, for captured: CapturedReplies, in rows: inout [ImportedEntry]) {
    for entry in captured.variants.flatMap({ $0.replies.map(\.entry) + $0.repeats }) { rows[entry - 1].note(skip) }
  }
}
