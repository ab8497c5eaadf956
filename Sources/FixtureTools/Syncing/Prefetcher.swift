import Foundation
import LocalResourcesCore

/// The commands that change a folder. A cancelled task keeps what has been fetched so far.
package struct Prefetcher: Sendable {
  let root: FixtureRoot
  package let progress: FetchProgress = .init()
  package var network: NetworkOptions = .init()
  package var cache: DownloadCache?
  /// A folder or a URL.
  package var mirror: String?
  /// Whether edited and hand-made files may be replaced or deleted.
  package var isForced: Bool = false
  package var isDryRun: Bool = false
  /// Whether it is a dry run that must give a verdict on all that it is asked about.
  package var onlyChecks: Bool = false
  /// Whether requests that may change something are sent whenever their replies are wanted.
  package var sendsUnsafe: Bool = false

  package init(root: FixtureRoot) { self.root = root }

  /// - Parameter isLocked: Whether it is an error for the lock to need changing.
  package func sync(isLocked: Bool = false) async throws -> Report {
    try await inExistingFolder { run in
      try run.lock.refuseConflicts(in: root)
      let items = run.listed.map {
        CrawlItem($0, mode: isLocked ? .locked : run.lock.hasOtherHeaders(than: $0) ? .renewing : .missing)
      }
      var crawl = try await run.crawl(items, sending: .newlyListed)
      // Where no reply is stored, the lock must still say that the request was sent.
      for id in run.listed.map(\.address.id) {
        if let status = crawl.unsafeStatuses[id] { crawl.omissions[id] = .status(status) }
      }
      var report = try run.store(crawl, writesLock: !isLocked)
      if isLocked {
        let reason = "it is locked, but the list does not lead to it. Run `\(root.command("prune"))`."
        report.failures += report.unneeded.map { Report.Remark(url: $0, reason: reason) }
      }
      return report
    }
  }

  /// - Parameter urls: Listed or followed URLs, each with all that it leads to. None means the whole list.
  package func update(_ urls: [String] = []) async throws -> Report {
    try await inExistingFolder { run in
      let named = try run.requests(named: urls, prefersSafe: !sendsUnsafe)
      let spared = try run.requests(named: urls).subtracting(named)
      let unsafeIDs = sendsUnsafe ? [] : run.listed.filter { !$0.address.isSafe }.map(\.address.id)
      let unsent = Set(unsafeIDs).filter { named.isEmpty || spared.contains($0) }.sorted()
      try run.lock.settleConflicts(in: root) { (named.isEmpty && !unsent.contains($0)) || named.contains($0) }
      let crawl = try await run.crawl(
        run.listed.map { CrawlItem($0, mode: named.isEmpty ? .renewing : .offline) },
        sending: .named(named), renewing: named)
      var report = try run.store(crawl)
      report.heldBack += Set(unsent).subtracting(report.heldBack.map(\.url)).sorted().map {
        Report.Remark(
          url: $0, reason: "it may change something, so it was not sent. Give its URL with the # part, or --unsafe.")
      }
      report.unchanged =
        Set(crawl.chains.flatMap(\.replies).filter(\.isRenewed).map(\.address.id))
        .subtracting(report.changes.map(\.url) + report.failures.map(\.url)).count
      report.failures += named.subtracting(crawl.isComplete || !crawl.unreadable.isEmpty ? crawl.reached : named)
        .sorted()
        .map {
          Report.Remark(url: $0, reason: "the list does not lead to it. Run `\(root.command("sync"))`, or add it.")
        }
      return report
    }
  }

  func inExistingFolder(_ body: (inout CommandRun) async throws -> Report) async throws -> Report {
    try root.requireExisting()
    return try await CommandRun.perform(self, rules: root.rulesForLock(), body)
  }
}

extension Prefetcher {
  /// Takes URLs off the list, and deletes their own files. What they led to is left for ``prune()``.
  package func remove(_ urls: [String]) async throws -> Report {
    try await inExistingFolder { run in
      let named = try run.requests(named: urls)
      try run.lock.settleConflicts(in: root) { named.contains($0) }
      let going = run.listed.filter { named.contains($0.address.id) }
      let own = try await run.survey(going)
      let rest = try await run.survey(run.listed.filter { !named.contains($0.address.id) })
      var chains: [String: [String]] = [:]
      for (item, replies) in own.chains where item.isListed { chains[item.address.id] = replies.map(\.address.id) }
      let listed = Set(going.map(\.address.id))
      var report = try run.commit(Report()) { update in
        var edits = ListEdits()
        for url in named.sorted() {
          if rest.reached.contains(url) {
            let reason = "another listed URL leads to it, so its file stays. Give that URL an --exclude."
            let remark = Report.Remark(url: url, reason: reason)
            if listed.contains(url) {
              update.report.warnings.append(remark)
            } else {
              update.report.failures.append(remark)
            }
          }
          let unwanted = (chains[url] ?? [url]).filter { !rest.reached.contains($0) }
          if try unwanted.reversed().allSatisfy({ try update.delete($0) }) && listed.contains(url) {
            edits.entries.append((url, nil))
          }
        }
        return edits
      }
      if report.failures.isEmpty { report.unneeded = run.unneeded(after: rest) }
      return report
    }
  }

  /// Takes URLs off the list and the lock, with all that only they lead to, and leaves the files.
  package func unlock(_ urls: [String]) async throws -> Report {
    try await inExistingFolder { run in
      var named = try run.requests(named: urls)
      try run.lock.settleConflicts(in: root) { named.contains($0) }
      let before = try await run.survey(run.listed, readsEdits: true)
      // A redirect is no use without what it leads to.
      for (item, replies) in before.chains where replies.contains(where: { named.contains($0.address.id) }) {
        named.insert(item.address.id)
      }
      var afterwards = run
      for url in named { afterwards.lock.omissions[url] = .unlocked }
      let after = try await afterwards.survey(run.listed.filter { !named.contains($0.address.id) }, readsEdits: true)
      let dependents = before.reached.subtracting(after.reached)
      if !dependents.isSubset(of: named) { try requireKnownLinks(in: after) }
      let listed = run.listed.map(\.address.id).filter(named.contains)
      return try run.commit(Report()) { update in
        for url in named.union(dependents).sorted() { update.unlock(url, isLinked: after.reached.contains(url)) }
        return ListEdits(entries: listed.map { ($0, nil) })
      }
    }
  }

  /// Deletes the locked files that the list no longer leads to.
  package func prune() async throws -> Report {
    try await inExistingFolder { run in
      try run.lock.refuseConflicts(in: root)
      if !isForced && !run.lock.files.isEmpty && FileStamp(path: root.path + "/" + FixturePath.list) == nil {
        throw FixtureError(
          "There is no \(FixturePath.list), so every locked file would go. Restore it, or give --force.")
      }
      let crawl = try await run.survey(run.listed)
      try requireKnownLinks(in: crawl)
      let unwanted = Set(run.lock.files.keys).union(run.lock.omissions.keys).subtracting(crawl.reached)
        .sorted()
      return try run.commit(Report()) { update in
        for url in unwanted { try update.delete(url) }
        return ListEdits()
      }
    }
  }

  private func requireKnownLinks(in crawl: CrawlResult) throws {
    if let failure = crawl.report.failures.first { throw FixtureError("\(failure.url): \(failure.reason)") }
    guard let url = crawl.unreadable.first else { return }
    throw FixtureError(
      "The file of \(url) is missing or edited, so it is not known what it leads to. Run `\(root.command("sync"))` first."
    )
  }
}
