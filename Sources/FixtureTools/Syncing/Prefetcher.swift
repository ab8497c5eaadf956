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

  package init(root: FixtureRoot) { self.root = root }

  /// - Parameter isLocked: Whether it is an error for the lock to need changing.
  package func sync(isLocked: Bool = false) async throws -> Report {
    try await inExistingFolder { run in
      try run.lock.refuseConflicts(in: root)
      let crawl: CrawlResult = try await run.crawl(
        run.listed.map { CrawlItem($0, mode: isLocked ? .locked : .missing) })
      var report: Report = try run.store(crawl, writesLock: !isLocked)
      if isLocked {
        let reason = "it is locked, but the list does not lead to it. Run `\(root.command("prune"))`."
        report.failures += report.unneeded.map { Report.Remark(url: $0, reason: reason) }
      }
      return report
    }
  }

  /// - Parameters:
  ///   - urls: Listed or followed URLs, each with all that it leads to. None means the whole list.
  ///   - repeatsUnsafe: Whether requests that may change something are sent though they are not named.
  package func update(_ urls: [String] = [], repeatsUnsafe: Bool = false) async throws -> Report {
    try await inExistingFolder { run in
      let named: Set<String> = try run.requests(named: urls, prefersSafe: !repeatsUnsafe)
      let spared: Set<String> = try run.requests(named: urls).subtracting(named)
      let unsafeIDs: [String] = repeatsUnsafe ? [] : run.listed.filter { !$0.address.isSafe }.map(\.address.id)
      let unsent: [String] = Set(unsafeIDs).filter { named.isEmpty || spared.contains($0) }.sorted()
      try run.lock.refuseConflicts(in: root) { (named.isEmpty && !unsent.contains($0)) || named.contains($0) }
      run.lock.settleConflicts(in: root)
      let crawl: CrawlResult = try await run.crawl(
        run.listed.map { CrawlItem($0, mode: named.isEmpty ? .renewing : .offline) },
        renewal: .init(named: named, repeatsUnsafe: repeatsUnsafe))
      var report: Report = try run.store(crawl)
      report.warnings += unsent.map {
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
