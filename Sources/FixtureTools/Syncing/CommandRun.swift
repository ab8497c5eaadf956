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

  private var rehearsal: UnsafeRequests.Rehearsal? {
    guard writer.isRehearsal else { return nil }
    return settings.onlyChecks ? .check : settings.isDryRun ? .dryRun : .readOnly
  }

  static func perform(_ settings: Prefetcher, rules: KeyRules, _ body: (inout CommandRun) async throws -> Report)
    async throws -> Report
  {
    let root = settings.root
    let isNew = !root.exists
    defer { if isNew { rmdir(root.path) } }
    // In a read-only folder the run is rehearsed, and fails only if it turns out to have something to write.
    let isRehearsal = settings.isDryRun || (!isNew && access(root.path, W_OK) != 0)
    if isRehearsal { try FixtureStore(roots: [root]).consistently {} }
    let writer =
      try isRehearsal ? FixtureWriter(rehearsingIn: root, rules: rules) : FixtureWriter(root: root, rules: rules)
    defer { writer.close() }
    let work = isRehearsal ? nil : try await WorkFolder(in: root, progress: settings.progress)
    var isFinished = false
    defer { work?.close(keepingDownloads: !isFinished) }
    // The command that this one waited for may have died half way through its commit.
    if work != nil { try FixtureStore(roots: [root]).consistently(repairs: true) {} }
    var run = try CommandRun(settings, writer: writer, partials: work?.path)
    let report = try await body(&run)
    isFinished = report.failures.isEmpty && !report.interrupted
    return report
  }

  private init(_ settings: Prefetcher, writer: FixtureWriter, partials: String?) throws {
    self.settings = settings
    self.writer = writer
    self.partials = partials
    rules = writer.rules
    listed = try URLList(in: settings.root).targets(rules: writer.rules)
    found = try Lockfile(in: settings.root, rules: writer.rules)
    lock = found
  }

  /// - Parameters:
  ///   - scope: The unsafe requests that the command sends by itself.
  ///   - renewed: URLs to renew wherever they turn up.
  func crawl(_ items: [CrawlItem], sending scope: UnsafeRequests.Scope, renewing renewed: Set<String> = []) async throws
    -> CrawlResult
  {
    let unsafeRequests = UnsafeRequests(settings.sendsUnsafe ? .all : scope, rehearsal: rehearsal, lock: lock)
    let downloader = try Downloader(
      options: settings.network, writer: writer, partials: partials, progress: settings.progress,
      unsafeRequests: unsafeRequests,
      knownSecrets: SentSecret.all(in: settings.network.environment) + credentials(of: listed + items.map(\.listed)))
    let restorer = try Restorer(cache: settings.cache, mirror: settings.mirror, downloader: downloader)
    let configuration = try? TextFile.read(root.path + "/" + FixturePath.configuration, limit: 1 << 20)
    let validators = settings.cache.map {
      ValidatorBook(in: $0, setting: settings.network.userAgent + (configuration ?? ""))
    }
    let stored = StoredReplies(root: root, lock: lock, restorer: restorer, isForced: settings.isForced)
    let loader = ItemLoader(stored, rules: rules, downloader: downloader, validators: validators, renewing: renewed)
    var result = await Crawler.crawl(from: items, with: loader, progress: settings.progress)
    result.unsafeStatuses = unsafeRequests.statuses
    if !settings.isDryRun { validators?.save() }
    result.report.warnings += Self.warnings(ofTwinsIn: items.map(\.listed))
    let mirror = rules.secrets.redact(link: URLTemplate(settings.mirror ?? "").withoutUser)
    result.report.warnings += restorer.mirrorFaults.map { Report.Remark(url: mirror, reason: "at this mirror, " + $0) }
    return result
  }

  /// The values of the lines' variables. A signed URL's are good for that URL alone, and there may be thousands.
  func credentials(of lines: [ListedURL]) -> [SentSecret] {
    let unsigned = lines.filter { line in
      !(line.address.url.query?.formFields ?? []).contains { rules.secrets.isSignature($0.name) }
    }
    return Set(unsigned.flatMap { $0.values(environment: settings.network.environment) }).sorted { $0.name < $1.name }
  }

  /// Names the lines that would send or store something else than an earlier line for the same file.
  static func warnings(ofTwinsIn lines: [ListedURL]) -> [Report.Remark] {
    var firsts: [String: ListedURL] = [:]
    return lines.compactMap { line in
      guard let first = firsts[line.address.id] else {
        firsts[line.address.id] = line
        return nil
      }
      guard !line.fetchesTheSame(as: first) else { return nil }
      return Report.Remark(
        url: line.address.id,
        reason: "lines \(first.entry.line) and \(line.entry.line) of \(FixturePath.list) differ, but one file answers "
          + "both, so the request of line \(line.entry.line) is left out. Keep one, or give each a folder of its own.")
    }
  }

  /// Where listed URLs lead, by the folder alone.
  func survey(_ targets: [ListedURL], readsEdits: Bool = false) async throws -> CrawlResult {
    let stored = StoredReplies(root: root, lock: lock, readsEdits: readsEdits)
    let result = await Crawler.survey(targets, in: stored, rules: rules)
    try Task.checkCancellation()
    return result
  }

  /// Commits what a crawl of the whole list brought. If that is nothing, it does not wait for the disk.
  mutating func store(_ crawl: CrawlResult, writesLock: Bool = true) throws -> Report {
    var report = crawl.report
    report.unneeded = unneeded(after: crawl)
    let replies: some Collection<LoadedReply> = crawl.chains.lazy.flatMap(\.replies)
    if lock == found, replies.allSatisfy({ $0.fetched == nil && $0.restored.isEmpty }),
      !listed.contains(where: lock.hasOtherHeaders),
      crawl.omissions.allSatisfy({ lock.omissions[$0] == $1 }),
      crawl.withAllLinks.allSatisfy({ lock.notes[$0]?.hasAllLinks == true })
    {
      report.unchanged = Set(replies.map(\.address.id)).count
      return report
    }
    report = try commit(report, writesLock: writesLock) { update in
      try update.store(crawl)
      return ListEdits()
    }
    fillCache(from: crawl, report: &report)
    return report
  }

  /// Call it after the commit.
  func fillCache(from crawl: CrawlResult, report: inout Report) {
    guard let cache = settings.cache, !writer.isRehearsal, !report.interrupted else { return }
    var entries: [(file: LockfileEntry, isPrivate: Bool)] = []
    let privateURLs = crawl.privateURLs(in: lock)
    for reply in crawl.chains.lazy.flatMap(\.replies)
    where reply.fetched != nil || reply.restored.contains(where: { !$0.isFromCache }) {
      let isPrivate = reply.neededLogin || privateURLs.contains(reply.address.id)
      entries += (lock.files[reply.address.id] ?? []).map { ($0, isPrivate) }
    }
    guard let fault = cache.store(entries, from: root) else { return }
    report.warnings.append(Report.Remark(url: cache.path, reason: "the cache was not filled. \(fault)"))
  }

  mutating func commit(_ report: Report, writesLock: Bool = true, _ change: (inout FolderUpdate) throws -> ListEdits)
    throws -> Report
  {
    settings.progress.update { $0.phase = .saving }
    let update = try writer.commit { transaction in
      guard try Lockfile(in: root, rules: rules) == found else {
        throw FixtureError("\(FixturePath.lock) was changed meanwhile, so nothing was written. Run the command again.")
      }
      var update = FolderUpdate(
        transaction: transaction, root: root, lock: lock, report: report, isForced: settings.isForced)
      let edits = try change(&update)
      if writesLock && update.lock != found { try update.saveLock(for: listed) }
      if !edits.isEmpty {  // The list is read again, since a person may have edited it during a long download.
        let text = try edits.applied(to: URLList(in: root), known: listed, rules: rules)
        try transaction.put(Data(text.utf8), at: FixturePath.list)
      }
      if writer.isRehearsal && !settings.isDryRun && !transaction.changedPaths.isEmpty {
        throw FixtureError(cannot: "write to", root.path, code: EACCES)
      }
      return update
    }
    lock = update.lock
    return update.report
  }

  /// The lock's spelling of URLs that a person gave. A URL stands for every request to it, and with its `#` for one.
  /// - Parameter prefersSafe: Whether a URL that has safe requests stands for those alone.
  func requests(named urls: [String], prefersSafe: Bool = false) throws -> Set<String> {
    let safeListed = prefersSafe ? Set(listed.filter(\.address.isSafe).map(\.address.id)) : []
    let all: Set<String> = Set(listed.map(\.address.id)).union(lock.files.keys).union(lock.omissions.keys)
    let byURL = urls.isEmpty ? [:] : Dictionary(grouping: all) { $0.cut(at: "#").head }
    return Set(
      try urls.flatMap { text in
        let url = try ListedURL(ListEntry(url: text), rules: rules).address.id
        let fragment = text.cut(at: "#").tail ?? ""
        let exact = fragment == "GET" ? url : url + "#" + fragment
        if all.contains(exact) { return [exact] }
        guard let requests = byURL[url], requests == [url] || fragment.isEmpty else {
          throw FixtureError(
            "\(Wording.printable(byURL[url] == nil ? url : exact)) is in neither \(FixturePath.list) nor the lock. `\(root.command("list"))` shows what is."
          )
        }
        let safe: [String] = requests.filter { $0 == url || safeListed.contains($0) }
        return prefersSafe && !safe.isEmpty ? safe : requests
      })
  }

  /// The locked URLs that a whole crawl did not come to.
  func unneeded(after crawl: CrawlResult) -> [String] {
    crawl.isComplete ? lock.files.keys.filter { !crawl.reached.contains($0) }.sorted() : []
  }
}

/// A hidden folder that is locked while a command runs, so that commands take turns, and in which large downloads
/// wait for the next run. Readers of the fixtures are not held up by it.
final class WorkFolder: Sendable {
  private static let ignoreFile: String = ".gitignore"

  let path: String
  private let lock: FolderLock

  init(in root: FixtureRoot, progress: FetchProgress) async throws {
    path = root.path + "/.fixtures-work"
    while true {
      if let held = try FolderLock.attemptCreating(path) {
        lock = held
        break
      }
      progress.update { $0.phase = .waiting }
      try await Task.sleep(for: .milliseconds(20))
    }
    progress.update { $0.phase = .fetching }
    try? NewFile(path: path + "/" + Self.ignoreFile).append(Data("*\n".utf8))
  }

  func close(keepingDownloads: Bool) {
    let names = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
    if !keepingDownloads || names.allSatisfy({ $0 == Self.ignoreFile }) {
      for name in names { unlink(path + "/" + name) }
      rmdir(path)
    }
    lock.release()
  }
}
