import Foundation
import LocalResourcesCore

/// The commands that change a folder. A cancelled task keeps what has been fetched so far.
package struct Prefetcher: Sendable {
  let root: FixtureRoot
  package let progress: FetchProgress = .init()
  package var network: NetworkOptions = .init()
  /// Whether edited and hand-made files may be replaced or deleted.
  package var isForced: Bool = false
  package var isDryRun: Bool = false

  package init(root: FixtureRoot) { self.root = root }

  package func add(_ entries: [ListEntry], lists: [URLList] = []) async throws -> Report {
    let rules: KeyRules = try root.rulesForLock()
    var values: [String: String] = [:]
    let make: (ListEntry) throws -> ListedURL = { try ListedURL(concealing: $0, rules: rules, given: &values) }
    var seen: [String: ListedURL] = [:]
    let given: [ListedURL] = try (entries.map(make) + lists.flatMap { try $0.targets(make) }).filter { target in
      guard let twin = seen.updateValue(target, forKey: target.address.id) else { return true }
      guard twin.entry.url != target.entry.url, !twin.entry.secrets.isEmpty, !target.entry.secrets.isEmpty else {
        return false
      }
      throw FixtureError(
        "Two URLs differ only in a secret, so both would be \(target.address.id). Give one; or if the value is data, list its "
          + "name under \"keep\" in \(FixturePath.configuration).")
    }
    // Only a secret that its looks give away, or that a header carries too, may be a variable in a path.
    for target in given where Wildcard.occurs(in: target.address.id) {
      _ = try target.liveAddress(environment: network.environment)
    }
    return try await CommandRun.perform(self, rules: rules) { run in
      try run.lock.refuseConflicts(in: root)
      let listed: [String: ListEntry] = Dictionary(run.listed.map { ($0.address.id, $0.entry) }) { first, _ in first }
      var news: [ListedURL] = []
      let items: [CrawlItem] = try given.map { typed in
        let old: ListEntry? = listed[typed.address.id]
        let target: ListedURL =
          try old.map { try ListedURL(typed.entry.keepingWhatIsLeftOut(of: $0), rules: rules) } ?? typed
        if old?.options != target.options || old?.url != target.entry.url { news.append(target) }
        let asksOtherwise: Bool = old.map { !$0.options.storesTheSame(as: target.options) } ?? false
        let mayBeData: Bool =
          old != nil && typed.entry.secrets.keys.contains { URLTemplate(typed.entry.url).withoutUser.contains($0) }
        return CrawlItem(target, mode: asksOtherwise ? .renewing : mayBeData ? .comparing : .retrying)
      }
      let crawl: CrawlResult = try await run.crawl(items)
      return try run.commit(crawl.report) { update in
        try update.store(crawl)
        let stored: Set<String> = Set(crawl.chains.map(\.item.address.id)).subtracting(update.refused)
        news.removeAll { !stored.contains($0.address.id) }
        update.report.variables = Set(news.flatMap(\.entry.secrets.keys)).sorted()
        return news.map { ($0.address.id, $0.entry) }
      }
    }
  }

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

  /// - Parameter urls: Listed or followed URLs, each with all that it leads to. None means the whole list.
  package func update(_ urls: [String] = []) async throws -> Report {
    try await inExistingFolder { run in
      let named = Set(try known(urls, in: run))
      try run.lock.refuseConflicts(in: root) { named.isEmpty || named.contains($0) }
      run.lock.settleConflicts(in: root)
      let crawl: CrawlResult = try await run.crawl(
        run.listed.map { CrawlItem($0, mode: named.isEmpty ? .renewing : .offline) }, renewing: named)
      var report: Report = try run.store(crawl)
      guard !named.isEmpty else { return report }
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

  /// Takes URLs off the list, and deletes their own files. What they led to is left for ``prune()``.
  package func remove(_ urls: [String]) async throws -> Report {
    try await inExistingFolder { run in
      let named = Set(try known(urls, in: run))
      try run.lock.refuseConflicts(in: root) { named.contains($0) }
      run.lock.settleConflicts(in: root)
      let going: [ListedURL] = run.listed.filter { named.contains($0.address.id) }
      let own: CrawlResult = try await run.crawl(going.map { CrawlItem($0, mode: .offline) })
      let rest: CrawlResult = try await run.crawl(
        run.listed.filter { !named.contains($0.address.id) }.map { CrawlItem($0, mode: .offline) })
      guard !Task.isCancelled else { throw CancellationError() }
      var chains: [String: [String]] = [:]
      for (item, replies) in own.chains where !item.isLink { chains[item.address.id] = replies.map(\.address.id) }
      let listed = Set(going.map(\.address.id))
      var report: Report = try run.commit(Report()) { update in
        try named.sorted().compactMap { url in
          if rest.reached.contains(url) {
            let reason = "another listed URL leads to it, so its file stays. Give that URL an --exclude."
            let remark = Report.Remark(url: url, reason: reason)
            if listed.contains(url) {
              update.report.warnings.append(remark)
            } else {
              update.report.failures.append(remark)
            }
          }
          let unwanted: [String] = (chains[url] ?? [url]).filter { !rest.reached.contains($0) }
          return try unwanted.reversed().allSatisfy { try update.delete($0) } && listed.contains(url) ? (url, nil) : nil
        }
      }
      let settled = Set(report.changes.map(\.url))
      if report.failures.isEmpty { report.unneeded = run.unneeded(after: rest).filter { !settled.contains($0) } }
      return report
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
      let crawl: CrawlResult = try await run.crawl(run.listed.map { CrawlItem($0, mode: .offline) })
      guard !Task.isCancelled else { throw CancellationError() }
      if let url = crawl.unreadable.first ?? crawl.report.failures.first?.url {
        throw FixtureError(
          "The file of \(url) is missing or edited, so it is not known what it leads to. Run `\(root.command("sync"))` first."
        )
      }
      return try run.commit(Report()) { update in
        for url in Set(run.lock.files.keys).union(run.lock.omissions.keys).subtracting(crawl.reached).sorted() {
          try update.delete(url)
        }
        return []
      }
    }
  }

  private func inExistingFolder(_ body: (inout CommandRun) async throws -> Report) async throws -> Report {
    try root.requireExisting()
    return try await CommandRun.perform(self, rules: root.rulesForLock(), body)
  }

  /// The lock's spelling of URLs that a person gave.
  private func known(_ urls: [String], in run: CommandRun) throws -> [String] {
    let all: Set<String> = Set(run.listed.map(\.address.id)).union(run.lock.files.keys).union(run.lock.omissions.keys)
    return try urls.map { text in
      let id: String = try ListedURL(ListEntry(url: text), rules: run.rules).address.id
      guard all.contains(id) else {
        throw FixtureError(
          "\(id) is in neither \(FixturePath.list) nor the lock. `\(root.command("list"))` shows what is.")
      }
      return id
    }
  }
}

extension ListEntry {
  /// A URL that is added again with no options, or with no credential, keeps those that it has.
  fileprivate func keepingWhatIsLeftOut(of old: ListEntry) -> ListEntry {
    var entry: ListEntry = self
    if options == EntryOptions() { entry.options = old.options }
    if !Variables.occur(in: url) { entry.url = old.url }
    return entry
  }
}

extension EntryOptions {
  /// Whether the same request is sent, and the same files are written.
  fileprivate func storesTheSame(as other: EntryOptions) -> Bool {
    isFlat == other.isFlat && headers == other.headers && keptHeaders == other.keptHeaders
  }
}
