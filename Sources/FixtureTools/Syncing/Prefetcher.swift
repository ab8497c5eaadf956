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
      var crawl = try await run.crawl(
        run.listed.map { CrawlItem($0, mode: isLocked ? .locked : .missing) }, sending: .newlyListed)
      // Where no reply is stored, the lock must still say that the request was sent.
      for id in run.listed.map(\.address.id) {
        if let status = crawl.unsafeStatuses[id] { crawl.omissions[id] = .status(status) }
      }
      var report: Report = try run.store(crawl, writesLock: !isLocked)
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
      let named: Set<String> = try run.requests(named: urls, prefersSafe: !sendsUnsafe)
      let spared: Set<String> = try run.requests(named: urls).subtracting(named)
      let unsafeIDs: [String] = sendsUnsafe ? [] : run.listed.filter { !$0.address.isSafe }.map(\.address.id)
      let unsent: [String] = Set(unsafeIDs).filter { named.isEmpty || spared.contains($0) }.sorted()
      try run.lock.refuseConflicts(in: root) { (named.isEmpty && !unsent.contains($0)) || named.contains($0) }
      run.lock.settleConflicts(in: root)
      let crawl: CrawlResult = try await run.crawl(
        run.listed.map { CrawlItem($0, mode: named.isEmpty ? .renewing : .offline) },
        sending: .named(named), renewing: named)
      var report: Report = try run.store(crawl)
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
