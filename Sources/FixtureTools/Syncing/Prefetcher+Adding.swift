import Foundation
import LocalResourcesCore

extension Prefetcher {
  package func add(_ entries: [ListEntry], lists: [URLList] = []) async throws -> Report {
    let rules: KeyRules = try root.rulesForLock()
    var concealer = Concealer(rules: rules)
    let newHosts: [HostLine] = try lists.flatMap(\.hostLines).map { try concealer.conceal($0) }
    let hosts = HostOptions(
      try URLList(in: root).hostLines.filter { old in !newHosts.contains { $0.name == old.name } } + newHosts)
    let make: (ListEntry) throws -> ListedURL = { try ListedURL.concealing($0, hosts: hosts, with: &concealer) }
    let given: [ListedURL] = try withoutTwins(entries.map(make) + lists.flatMap { try $0.targets(make) })
    // Only a secret that its looks give away, or that a header carries too, may be a variable in a path.
    for target in given where Wildcard.occurs(in: target.address.id) {
      _ = try target.liveAddress(environment: network.environment)
    }
    return try await CommandRun.perform(self, rules: rules) { run in
      try run.lock.refuseConflicts(in: root)
      let listed: [String: ListedURL] = Dictionary(run.listed.map { ($0.address.id, $0) }) { first, _ in first }
      var news: [ListedURL] = []
      let items: [CrawlItem] = try given.map { typed in
        guard let old = listed[typed.address.id] else {
          news.append(typed)
          return CrawlItem(typed, mode: .retrying)
        }
        let target = try ListedURL(typed.entry.keepingWhatIsLeftOut(of: old.entry), hosts: hosts, rules: rules)
        if old.entry.options != target.entry.options || old.entry.url != target.entry.url { news.append(target) }
        let mayBeData: Bool = typed.entry.secrets.keys.contains {
          URLTemplate(typed.entry.url).withoutUser.contains($0)
        }
        return CrawlItem(
          target, mode: !old.options.storesTheSame(as: target.options) ? .renewing : mayBeData ? .comparing : .retrying)
      }
      let crawl: CrawlResult = try await run.crawl(items)
      var report: Report = try run.commit(crawl.report) { update in
        try update.store(crawl)
        let stored: Set<String> = Set(crawl.chains.map(\.item.address.id)).subtracting(update.refused)
        news.removeAll { !stored.contains($0.address.id) }
        let hostLines: [HostLine] = stored.isEmpty && !given.isEmpty ? [] : newHosts
        update.report.variables = Set(news.flatMap(\.entry.secrets.keys) + hostLines.flatMap(\.secrets.keys)).sorted()
        return ListEdits(entries: news.map { ($0.address.id, $0.entry) }, hostLines: hostLines)
      }
      run.fillCache(from: crawl, report: &report)
      return report
    }
  }

  private func withoutTwins(_ targets: [ListedURL]) throws -> [ListedURL] {
    var seen: [String: ListEntry] = [:]
    return try targets.filter { target in
      let entry: ListEntry = target.entry
      guard let twin = seen.updateValue(entry, forKey: target.address.id) else { return true }
      guard twin.url != entry.url || twin.options.body != entry.options.body, !twin.secrets.isEmpty,
        !entry.secrets.isEmpty
      else { return false }
      throw FixtureError(
        "Two URLs differ only in a secret, so both would be \(target.address.id). Give one; or if the value is data, list its "
          + "name under \"keep\" in \(FixturePath.configuration).")
    }
  }
}

extension ListEntry {
  /// A request that is added again with no options, or with no credential, keeps those that it has.
  fileprivate func keepingWhatIsLeftOut(of old: ListEntry) -> ListEntry {
    var entry: ListEntry = self
    var bare = EntryOptions()
    bare.method = options.method
    bare.body = options.body
    if options == bare {
      entry.options = old.options
      entry.options.body = options.body
    }
    if !Variables.occur(in: url) { entry.url = old.url }
    return entry
  }
}

extension EntryOptions {
  /// Whether the same request is sent, and the same files are written.
  fileprivate func storesTheSame(as other: EntryOptions) -> Bool {
    isFlat == other.isFlat && headers == other.headers && storageWords == other.storageWords
      && statuses == other.statuses
  }
}
