import Foundation
import LocalResourcesCore
import LocalResourcesSockets

/// Turns a capture into fixtures, in one commit.
package struct HARImport {
  package struct Outcome {
    /// A row for each entry, in the file's order.
    package var rows: [ImportedEntry]
    /// What was blanked, and whether the folder's format was raised.
    package var notices: [String] = []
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
    let ledger = SecretLedger(knowing: SentSecret.all(in: .process))
    var result = Outcome(rows: [])
    let tapes = tapes(of: har, ledger: ledger, result: &result)
    guard !tapes.isEmpty else { return result }
    let locked = try LockfileText(in: root.path).lockedPaths
    let writer =
      try isDryRun ? FixtureWriter(rehearsingIn: root, rules: rules) : FixtureWriter(root: root, rules: rules)
    defer { writer.close() }
    try writer.commit { transaction in
      for tape in tapes { try place(tape, in: transaction, locked: locked, ledger: ledger, rows: &result.rows) }
      guard !transaction.changedPaths.isEmpty else { return }
      let notices = [
        isDryRun ? nil : try transaction.markFormat(), SecretLedger.notice(ofBlanking: ledger.takeBlankedNames()),
        Exchange.notice(ofMadeUp: Set(tapes.flatMap(\.takes).flatMap(\.replies).flatMap(\.madeUpNames))),
      ]
      result.notices += notices.compactMap { $0 }
    }
    return result
  }

  /// Entries are taken in the order in which they began, since a reply may hand out a later one's token.
  private func tapes(of har: HARFile, ledger: SecretLedger, result: inout Outcome) -> [Tape] {
    let sent = har.entries.map { entry in
      (try? entry.key(rules: rules, folder: har.folder)).map { SecretLedger.credentials(in: $0, rules: rules) } ?? []
    }
    ledger.foresee(sent.flatMap { $0 })
    var rows = har.entries.map { ImportedEntry($0, secrets: rules.secrets, ledger: ledger) }
    defer { result.rows = rows }
    var exchanges: [Exchange] = []
    let (bindings, evidence) = (SlotBindings(), Evidence())
    for entry in Self.inOrderOfStart(har.entries) {
      ledger.learn(sent[entry.number - 1])
      do throws(Skip) {
        let key = try entry.key(
          rules: rules, folder: har.folder, ledger: ledger, bindings: bindings, evidence: evidence)
        if let reason = filter.objection(to: key.url) { throw Skip(.filtered, reason) }
        let circumstances = Scribe.Circumstances(
          rules: rules, ledger: ledger,
          describe: { SentRequest($0, rules: rules, bindings: bindings, evidence: evidence, clocks: [$1]) },
          learn: { ledger.learn(SecretLedger.credentials(in: $0, rules: rules, ledger: ledger)) })
        let (status, headers, body) = try entry.reply(folder: har.folder, to: key.sent?.request, in: circumstances)
        let head = HTTPReply(status: status, headers: headers)
        let madeUp = MadeUpValues(in: key, ledger: ledger)
        var exchange = Exchange(
          entry.number, key: key.described(with: madeUp, ledger: ledger), head: head, body: body, rules: rules,
          ledger: ledger, madeUp: madeUp)
        evidence.note(from: key.sent?.request.url) { Data(headers.fields.map { $0.value + "\n" }.joined().utf8) + body }
        result.notices += exchange.giveBack(madeUp).map { [$0] } ?? []
        exchanges.append(exchange)
      } catch {
        rows[entry.number - 1].note(error)
      }
    }
    let isCached = { (exchange: Exchange) in har.entries[exchange.numbers[0] - 1].status == 304 }
    let keysWithRealReply = Set(exchanges.filter { $0.status == 200 && !isCached($0) }.map(\.key))
    var tapes: [RequestKey: Tape] = [:]
    var keys: [RequestKey] = []
    for exchange in exchanges {
      let row = exchange.numbers[0] - 1
      if isCached(exchange) && keysWithRealReply.contains(exchange.key) {
        rows[row].note(Skip(.notModified, "it is a 304, and the capture has the real reply"))
        continue
      }
      if tapes[exchange.key] == nil { keys.append(exchange.key) }
      do { try tapes[exchange.key, default: Tape(key: exchange.key)].add(exchange, rules: rules, ledger: ledger) } catch
      {
        rows[row].note(Skip(.tooMany, "its request has had \(FixtureName.variantLimit) replies already"))
      }
    }
    return keys.compactMap { tapes[$0]?.withoutNeedlessConditions }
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

  private func place(
    _ tape: Tape, in transaction: Transaction, locked: Set<String>, ledger: SecretLedger, rows: inout [ImportedEntry]
  ) throws {
    let stored = try transaction.files(for: tape.key, in: area)
      .sorted { ($0.name.variant, $0.name.position) < ($1.name.variant, $1.name.position) }
    let replies = tape.takes.flatMap(\.replies)
    var paths = stored.map { root.relativePath(of: $0.path) }
    let isStored = stored.count == replies.count && zip(replies, stored).allSatisfy { $0.isStored(in: $1) }
    if !isStored, !stored.isEmpty, let skip = objection(toReplacing: paths, locked: locked) {
      for number in (replies + tape.takes.compactMap(\.repeats)).flatMap(\.numbers) { rows[number - 1].note(skip) }
      return
    }
    if !isStored {
      try transaction.delete(stored)
      let files = try tape.takes.enumerated().flatMap { offset, take in
        try transaction.stage(take, for: tape.key, in: area, variant: offset + 1, ledger: ledger)
      }
      for file in files { try transaction.put(file) }
      paths = files.map(\.path)
    }
    let outcome: ImportedEntry.Outcome = isStored ? .unchanged : stored.isEmpty ? .imported : .replaced
    var rest = paths[...]
    for take in tape.takes {
      let own = rest.prefix(take.replies.count)
      rest = rest.dropFirst(own.count)
      for (reply, path) in zip(take.replies, own) {
        for number in reply.numbers { rows[number - 1].note(outcome, file: path) }
      }
      for number in take.repeats?.numbers ?? [] { rows[number - 1].note(.repeated, file: own.last ?? "") }
    }
  }

  private func objection(toReplacing paths: [String], locked: Set<String>) -> Skip? {
    if let path = paths.first(where: locked.contains) {
      return Skip(.exists, "\(path) differs and is locked; `fixture-fetch remove` it first")
    }
    return replaces ? nil : Skip(.exists, "\(paths[0]) differs; --force replaces it")
  }
}
