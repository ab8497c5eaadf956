import Foundation
import LocalResourcesCore

/// One command's turn at a folder: the list and lock as it found them, and the one commit that ends it.
struct CommandRun {
  let settings: Prefetcher
  let rules: KeyRules
  let listed: [ListedURL]
  var lock: Lockfile
  private let found: Lockfile
  private let writer: FixtureWriter
  private let partials: String?

  var root: FixtureRoot { settings.root }

  static func perform(_ settings: Prefetcher, rules: KeyRules, _ body: (inout CommandRun) async throws -> Report)
    async throws -> Report
  {
    let root: FixtureRoot = settings.root
    let isNew: Bool = !root.exists
    defer { if isNew { rmdir(root.path) } }
    // In a read-only folder the run is rehearsed, and fails only if it turns out to have something to write.
    let isRehearsal: Bool = settings.isDryRun || (!isNew && access(root.path, W_OK) != 0)
    if isRehearsal { try FixtureStore(roots: [root]).consistently {} }
    let writer: FixtureWriter =
      try isRehearsal ? FixtureWriter(rehearsingIn: root, rules: rules) : FixtureWriter(root: root, rules: rules)
    defer { writer.close() }
    let work: WorkFolder? = isRehearsal ? nil : try await WorkFolder(in: root, progress: settings.progress)
    var isFinished = false
    defer { work?.close(keepingDownloads: !isFinished) }
    // The command that this one waited for may have died half way through its commit.
    if work != nil { try FixtureStore(roots: [root]).consistently(repairs: true) {} }
    var run = try CommandRun(settings, writer: writer, partials: work?.path)
    let report: Report = try await body(&run)
    isFinished = report.failures.isEmpty && !report.interrupted
    return report
  }

  private init(_ settings: Prefetcher, writer: FixtureWriter, partials: String?) throws {
    self.settings = settings
    self.writer = writer
    self.partials = partials
    rules = writer.rules
    listed = try URLList(in: settings.root).targets { try ListedURL($0, rules: writer.rules) }
    found = try Lockfile(in: settings.root, rules: writer.rules)
    lock = found
  }

  func crawl(_ items: [CrawlItem], renewing: Set<String> = []) async throws -> CrawlResult {
    let downloader = try Downloader(
      options: settings.network, writer: writer, partials: partials, progress: settings.progress)
    let loader = ItemLoader(
      root: root, rules: rules, lock: lock, downloader: downloader, isForced: settings.isForced, renewed: renewing)
    return await Crawler.crawl(from: items, with: loader, progress: settings.progress)
  }

  /// Commits what a crawl of the whole list brought. If that is nothing, it does not wait for the disk.
  func store(_ crawl: CrawlResult, writesLock: Bool = true) throws -> Report {
    var report: Report = crawl.report
    report.unneeded = unneeded(after: crawl)
    let replies: some Collection<LoadedReply> = crawl.chains.lazy.flatMap(\.replies)
    if lock == found, replies.allSatisfy({ $0.fetched == nil }),
      crawl.omissions.allSatisfy({ lock.omissions[$0] == $1 })
    {
      report.unchanged = Set(replies.map(\.address.id)).count
      return report
    }
    return try commit(report, writesLock: writesLock) { update in
      try update.store(crawl)
      return []
    }
  }

  /// - Parameter change: Returns the list's new entries by URL, in order; nil takes a URL off the list.
  func commit(
    _ report: Report, writesLock: Bool = true, _ change: (inout FolderUpdate) throws -> [(String, ListEntry?)]
  )
    throws -> Report
  {
    settings.progress.update { $0.phase = .saving }
    return try writer.commit { transaction in
      guard try Lockfile(in: root, rules: rules) == found else {
        throw FixtureError("\(FixturePath.lock) was changed meanwhile, so nothing was written. Run the command again.")
      }
      var update = FolderUpdate(
        transaction: transaction, root: root, lock: lock, report: report, isForced: settings.isForced)
      let edits: [(String, ListEntry?)] = try change(&update)
      if writesLock && update.lock != found { try transaction.put(Data(update.lock.text.utf8), at: FixturePath.lock) }
      if !edits.isEmpty { try transaction.put(Data(editedList(edits).utf8), at: FixturePath.list) }
      if writer.isRehearsal && !settings.isDryRun && !transaction.changedPaths.isEmpty {
        throw FixtureError(cannot: "write to", root.path, code: EACCES)
      }
      return update.report
    }
  }

  /// The list is read again, since a person may have edited it during a long download.
  private func editedList(_ edits: [(String, ListEntry?)]) throws -> String {
    let list = try URLList(in: root)
    let known: [String: String] = Dictionary(listed.map { ($0.entry.url, $0.address.id) }) { first, _ in first }
    let lines: [String: [ListEntry]] = try Dictionary(grouping: list.entries) {
      try known[$0.url] ?? ListedURL($0, rules: rules).address.id
    }
    var changes: [Int: ListEntry?] = [:]
    var added: [ListEntry] = []
    for (url, entry) in edits {
      for (index, old) in (lines[url] ?? []).enumerated() {
        changes.updateValue(index == 0 ? entry : nil, forKey: old.line)
      }
      if lines[url] == nil, let entry { added.append(entry) }
    }
    return list.text(replacing: changes, adding: added)
  }

  /// The locked URLs that a whole crawl did not come to.
  func unneeded(after crawl: CrawlResult) -> [String] {
    crawl.isComplete ? lock.files.keys.filter { !crawl.reached.contains($0) }.sorted() : []
  }
}
