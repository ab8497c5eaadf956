import Foundation
import LocalResourcesCore

extension Prefetcher {
  package func add(_ entries: [ListEntry], lists: [URLList] = []) async throws -> Report {
    let rules = try root.rulesForLock()
    var concealer = Concealer(rules: rules, environment: network.environment)
    for entry in entries + lists.flatMap(\.entries) where !entry.options.headers.isEmpty {
      guard let listed = try? ListedURL(entry, rules: rules) else { continue }
      concealer.foresee(entry.options.headers, host: listed.address.key.url.origin.host)
    }
    let oldHosts = try URLList(in: root).hostLines
    let newHosts = try HostLine.merging(lists.flatMap(\.hostLines).map { try concealer.conceal($0) }, into: oldHosts)
    let hosts = HostOptions(oldHosts.filter { old in !newHosts.contains { $0.name == old.name } } + newHosts)
    let make: (ListEntry) throws -> ListedURL = { try ListedURL.concealing($0, hosts: hosts, with: &concealer) }
    let typed = try ListedURL.withVariants(entries.map(make) + lists.flatMap { try $0.targets(make) })
    // Only a secret that its looks give away, or that a header carries too, may be a variable in a path.
    for target in typed where Wildcard.occurs(in: target.address.id) {
      _ = try target.liveAddress(environment: network.environment)
    }
    return try await CommandRun.perform(self, rules: rules) { run in
      try run.lock.refuseConflicts(in: root)
      let (given, dropped) = try withoutTwins(Self.placing(typed, among: run.listed))
      let listed = Dictionary(run.listed.map { ($0.address.id, $0) }) { first, _ in first }
      var news: [ListedURL] = []
      var warnings = dropped
      let items = try given.map { typed in
        guard let old = listed[typed.address.id] else {
          news.append(typed)
          return CrawlItem(typed, mode: .retrying)
        }
        let target = try ListedURL(
          typed.entry.keepingWhatIsLeftOut(of: old.entry), hosts: hosts, rules: rules,
          conditions: old.address.conditions)
        if old.entry.options != target.entry.options || old.entry.url != target.entry.url { news.append(target) }
        guard old.options.storesTheSame(as: target.options), !run.lock.hasOtherHeaders(than: old) else {
          return CrawlItem(target, mode: .renewing)
        }
        guard typed.entry.hasSecretThatMayBeData else { return CrawlItem(target, mode: .retrying) }
        guard !target.address.isSafe else { return CrawlItem(target, mode: .comparing) }
        if run.lock.files[target.address.id] != nil {
          let reason =
            "it is listed already, and may change something, so it was not sent to see whether this secret gives "
            + "another reply. If the value is data, list its name under \"keep\" in \(FixturePath.configuration)."
          warnings.append(Report.Remark(url: target.address.id, reason: reason))
        }
        return CrawlItem(target, mode: .retrying)
      }
      let changed = Set(items.filter { $0.mode == .renewing }.map(\.address.id))
      let crawl = try await run.crawl(items, sending: .unlocked(orNamed: changed))
      let credentials = run.credentials(of: news)
      var outdated: [LockfileEntry] = []
      var report = try run.commit(crawl.report) { update in
        try update.store(crawl)
        outdated = try update.blank(credentials, rules: rules)
        let stored = Set(crawl.chains.map(\.item.address.id)).subtracting(update.refused)
        news.removeAll { !stored.contains($0.address.id) }
        let hostLines = stored.isEmpty && !given.isEmpty ? [] : newHosts
        update.report.variables = Set(news.flatMap(\.entry.secrets.keys) + hostLines.flatMap(\.secrets.keys)).sorted()
        return ListEdits(entries: news.map { ($0.address.id, $0.entry) }, hostLines: hostLines)
      }
      let givenIDs = Set(given.map(\.address.id))
      report.warnings +=
        warnings + CommandRun.warnings(ofTwinsIn: run.listed.filter { givenIDs.contains($0.address.id) })
      if !isDryRun { cache?.remove(outdated) }
      run.fillCache(from: crawl, report: &report)
      return report
    }
  }

  /// A line with the headers of one that is listed is that one.
  private static func placing(_ lines: [ListedURL], among listed: [ListedURL]) throws -> [ListedURL] {
    let known = Dictionary(grouping: listed, by: \.address.plainID)
    let byKey = Dictionary(grouping: lines, by: \.address.plainID)
    return try lines.map { line in
      guard let others = known[line.address.plainID] else { return line }
      if let same = others.first(where: { $0.selectingHeaders == line.selectingHeaders }) {
        return try line.under(same.address.conditions)
      }
      // Alone, it changes the one line that its key has. Otherwise it joins them.
      guard others.count > 1 || byKey[line.address.plainID]?.count != 1 else { return line }
      return try ListedURL.withVariants([others[0], line])[1]
    }
  }

  private func withoutTwins(_ targets: [ListedURL]) throws -> (kept: [ListedURL], dropped: [Report.Remark]) {
    var seen: [String: ListEntry] = [:]
    var dropped: [Report.Remark] = []
    let kept = try targets.filter { target in
      let entry = target.entry
      guard let twin = seen[target.address.id] else {
        seen[target.address.id] = entry
        return true
      }
      let isOtherRequest = twin.url != entry.url || twin.options.body != entry.options.body
      guard isOtherRequest, !twin.secrets.isEmpty, !entry.secrets.isEmpty else {
        if let difference = entry.difference(from: twin) {
          let reason = "one file answers two of the requests given, so the later one, \(difference), is left out."
          dropped.append(Report.Remark(url: target.address.id, reason: reason))
        }
        return false
      }
      throw FixtureError(
        "Two URLs differ only in a secret, so both would be \(target.address.id). Give one; or if the value is data, list its "
          + "name under \"keep\" in \(FixturePath.configuration).")
    }
    return (kept, dropped)
  }
}

extension ListEntry {
  /// Whether a value was taken for a secret in the URL or the body, where it would otherwise choose the file.
  fileprivate var hasSecretThatMayBeData: Bool {
    var text = URLTemplate(url).withoutUser
    if case .text(let body) = options.body { text += body }
    return secrets.keys.contains { text.contains("${\($0)}") }
  }

  /// Nil if nothing is lost with it. Its credentials must have been concealed.
  fileprivate func difference(from other: ListEntry) -> String? {
    var own = options
    own.body = other.options.body
    guard own != other.options else {
      return Variables.occur(in: text) && text != other.text ? "with another secret" : nil
    }
    own.body = nil
    own.headers.removeAll(where: other.options.headers.contains)
    let words = own.words.map(DollarQuote.word).joined(separator: " ")
    return words.isEmpty ? "with fewer options" : "with " + words
  }
  /// A request that is added again with no options, or with no credential, keeps those that it has.
  fileprivate func keepingWhatIsLeftOut(of old: ListEntry) -> ListEntry {
    var entry = self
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
