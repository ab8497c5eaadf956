import Foundation
import LocalResourcesCore

/// Turns a capture into fixtures, in one commit.
package struct HARImport {
  /// One request's replies, on their way to the folder.
  private struct Planned {
    let key: RequestKey
    let entries: [Int]
    let repeats: [Int]
    let outcome: ImportedEntry.Outcome
    var staged: [StagedReply] = []
  }

  package var filter: URLFilter = .init()
  /// Whether fixtures that differ from the capture are replaced. Locked ones never are.
  package var replaces: Bool = false
  package var isDryRun: Bool = false

  private let root: FixtureRoot
  private let scenario: String?
  private let rules: KeyRules

  package init(into root: FixtureRoot, scenario: String? = nil) throws {
    self.root = root
    self.scenario = scenario
    rules = try FixtureStore(roots: [root], scenario: scenario).rules
  }

  /// Returns a row for each entry, in the file's order.
  package func run(_ har: HARFile) throws -> [ImportedEntry] {
    var rows: [ImportedEntry] = har.entries.map { ImportedEntry($0, secrets: rules.secrets) }
    let locked: Set<String> = try LockfileText(in: root.path).lockedPaths
    let area: Transaction.Area = scenario.map { .scenario($0) } ?? .hosts
    var chooser = PathChooser(root: root, rules: rules)
    var plans: [Planned] = []
    var writer: FixtureWriter?
    defer { writer?.close() }
    for (key, entries) in group(har, rows: &rows) {
      let sequence = ReplySequence(entries, for: key, folder: har.folder, secrets: rules.secrets)
      for (entry, skip) in sequence.skips { rows[entry - 1].note(skip) }
      guard !sequence.replies.isEmpty else { continue }
      let stored: [FixtureFile] = try chooser.files(for: key, in: area)
      let paths: [String] = stored.map { root.relativePath(of: $0.path) }
      var plan = Planned(
        key: key, entries: sequence.replies.map(\.entry), repeats: sequence.repeats,
        outcome: stored.isEmpty ? .imported : sequence.isStored(in: stored) ? .unchanged : .replaced)
      if plan.outcome == .unchanged {
        note(plan, paths: paths, in: &rows)
      } else if plan.outcome == .replaced, let skip = objection(toReplacing: paths, locked: locked) {
        for entry in plan.entries + plan.repeats { rows[entry - 1].note(skip) }
      } else if isDryRun {
        note(plan, paths: likelyPaths(of: sequence, for: key), in: &rows)
      } else {
        let open: FixtureWriter = try writer ?? FixtureWriter(root: root, rules: rules)
        writer = open
        plan.staged = try sequence.replies.map {
          StagedReply(status: $0.status, headers: $0.headers, body: try open.stage($0.body), detail: .all)
        }
        plans.append(plan)
      }
    }
    try writer?.commit { transaction in
      for plan in plans {
        // Another process may have stored it since the look above.
        if plan.outcome == .imported, let file = try transaction.files(for: plan.key, in: area).first,
          let skip = objection(toReplacing: [root.relativePath(of: file.path)], locked: locked)
        {
          for entry in plan.entries + plan.repeats { rows[entry - 1].note(skip) }
        } else {
          note(plan, paths: try transaction.place(plan.staged, for: plan.key, in: area).map(\.path), in: &rows)
        }
      }
    }
    return rows
  }

  /// The entries by key, in the order in which the keys first appear.
  private func group(_ har: HARFile, rows: inout [ImportedEntry]) -> [(key: RequestKey, entries: [HAREntry])] {
    var groups: [(key: RequestKey, entries: [HAREntry])] = []
    var places: [RequestKey: Int] = [:]
    for entry in har.entries {
      do throws(Skip) {
        let key: RequestKey = try entry.key(rules: rules, folder: har.folder)
        if let reason = filter.objection(to: key.url) { throw Skip(.filtered, reason) }
        if let place = places[key] {
          groups[place].entries.append(entry)
        } else {
          places[key] = groups.count
          groups.append((key, [entry]))
        }
      } catch {
        rows[entry.number - 1].note(error)
      }
    }
    return groups
  }

  private func objection(toReplacing paths: [String], locked: Set<String>) -> Skip? {
    if let path = paths.first(where: locked.contains) {
      return Skip(.exists, "\(path) differs and is locked; `fixture-fetch remove` it first")
    }
    return replaces ? nil : Skip(.exists, "\(paths[0]) differs; --force replaces it")
  }

  /// The writer may spell one differently, where it would clash with another name.
  private func likelyPaths(of sequence: ReplySequence, for key: RequestKey) -> [String] {
    sequence.replies.enumerated().map { offset, reply in
      let name = FixtureName(key: key, position: offset + 1, contentType: reply.headers["Content-Type"])
      return (scenario.map { "\(FixturePath.scenarios)/\($0)/" } ?? "")
        + FixturePath.preferred(for: key.url, name: name)
    }
  }

  private func note(_ plan: Planned, paths: [String], in rows: inout [ImportedEntry]) {
    for (entry, path) in zip(plan.entries, paths) { rows[entry - 1].note(plan.outcome, file: path) }
    for entry in plan.repeats { rows[entry - 1].note(.repeated, file: paths[paths.count - 1]) }
  }
}
