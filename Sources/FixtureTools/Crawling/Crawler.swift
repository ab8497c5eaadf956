import Foundation
import LocalResourcesCore

/// Goes from listed URLs through their links. Each round loads the links that the round before it found.
struct Crawler {
  /// Items that are alike in this are loaded once.
  private struct SameRequest: Hashable {
    let id: String
    let mode: CrawlItem.Mode
    let sizeLimit: Int
    let allowsPrivate: Bool
    /// The headers and the login that are sent, as they are listed.
    let credentials: [String]

    init(_ item: CrawlItem) {
      id = item.address.id
      mode = item.mode
      sizeLimit = item.sizeLimit
      allowsPrivate = item.options.allowsPrivate
      let isOwnOrigin: Bool = item.address.key.url.origin == item.listed.address.key.url.origin
      let login: String? = strchr(item.listed.entry.url, .atSign) == nil ? nil : URLTemplate(item.listed.entry.url).user
      credentials =
        isOwnOrigin ? item.options.headers.map { $0.name + ": " + $0.value } + (login.map { [$0] } ?? []) : []
    }
  }

  private let loader: ItemLoader
  private let progress: FetchProgress
  private var result: CrawlResult = .init()
  private var outcomes: [SameRequest: ItemOutcome] = [:]
  private var failedLinks: Set<String> = []
  /// By listed URL, once a link of it has been found.
  private var budgets: [ObjectIdentifier: LinkBudget] = [:]

  /// If the task is cancelled, it ends early with what has been fetched.
  static func crawl(from items: [CrawlItem], with loader: ItemLoader, progress: FetchProgress = FetchProgress()) async
    -> CrawlResult
  {
    var crawler = Crawler(loader: loader, progress: progress)
    var round: [CrawlItem] = items
    while !round.isEmpty { round = await crawler.run(round) }
    crawler.dropNeedlessRemarks()
    return crawler.result
  }

  private init(loader: ItemLoader, progress: FetchProgress) {
    self.loader = loader
    self.progress = progress
  }

  /// Returns the next round.
  private mutating func run(_ round: [CrawlItem]) async -> [CrawlItem] {
    var fresh: Set<SameRequest> = []
    let due: [CrawlItem] = round.filter { outcomes[SameRequest($0)] == nil && fresh.insert(SameRequest($0)).inserted }
    for (item, outcome) in zip(due, await loader.load(due, budgets: budgets, progress: progress)) {
      if case .notStarted = outcome { continue }
      outcomes[SameRequest(item)] = outcome
    }
    let firstChain: Int = result.chains.count
    for item in round {
      guard budget(charging: item)?.isSpent != true else {
        leaveOut(item.address.id, LinkBudget.spentReason)
        continue
      }
      let request = SameRequest(item)
      // A load that was not started for one listed URL's sake may still be wanted by another.
      if outcomes[request] == nil && !Task.isCancelled { outcomes[request] = await loader.load(item) }
      note(outcomes[request] ?? .notStarted, of: item)
    }
    result.report.interrupted = Task.isCancelled
    return Task.isCancelled ? [] : result.chains[firstChain...].flatMap { links(of: $0.item, in: $0.replies) }
  }

  private func budget(charging item: CrawlItem) -> LinkBudget? {
    item.isLink ? budgets[ObjectIdentifier(item.listed)] : nil
  }

  private mutating func note(_ outcome: ItemOutcome, of item: CrawlItem) {
    let id: String = item.address.id
    result.reached.insert(id)
    switch outcome {
    case .loaded(let replies):
      guard budget(charging: item)?.charge(bytes: replies.last?.size ?? 0) ?? true else {
        if loader.lock.files[id] != nil && replies.contains(where: { $0.isRenewed && !$0.isCurrent }) {
          fail(id, "it has changed, and no longer fits --max-total. Raise that for its document, or --exclude it.")
        }
        return note(.omitted(.overTotal(item.options.maxTotal)), of: item)
      }
      for reply in replies.dropFirst() { result.reached.insert(reply.address.id) }
      result.chains.append((item, replies))
    case .omitted(let omission):
      result.omissions[id] = omission
      if case .overTotal = omission { budget(charging: item)?.spend() }
      if case .status = omission, loader.lock.omissions[id] != omission {
        fail(id, omission.reason)
      } else {
        leaveOut(id, omission.reason)
      }
    case .failed(let reason):
      if item.isLink { failedLinks.insert(id) }
      fail(id, reason)
    case .unknown(let ids, let isLocked):
      result.reached.formUnion(ids)
      if isLocked { result.unreadable += ids.suffix(1) } else { result.unlocked += ids.suffix(1) }
    case .notStarted: break
    }
  }

  private mutating func links(of item: CrawlItem, in replies: [LoadedReply]) -> [CrawlItem] {
    guard let reply = replies.last else { return [] }
    let found: DocumentLinks? = DocumentLinks.read(reply, of: item, rules: loader.rules) { warning in
      result.report.warnings.append(Report.Remark(url: reply.address.id, reason: warning))
    }
    guard let document = found else { return [] }
    let budget: LinkBudget = budgets[ObjectIdentifier(item.listed)] ?? LinkBudget(options: item.options)
    budgets[ObjectIdentifier(item.listed)] = budget
    for hop in replies { budget.notice(hop.address) }
    for link in document.references { leaveOut(link.id, "it is a page or data, not an asset") }
    return document.assets.filter(budget.notice).compactMap { address in
      let link = CrawlItem(
        link: address, in: document.format, of: item, origin: reply.address.key.url.origin,
        mode: reply.isRenewed ? .renewing : item.mode)
      if let objection = budget.admit(link) {
        leaveOut(address.id, objection)
        return nil
      }
      if case .overTotal = loader.standingOmission(of: link) { budget.close() }
      return link
    }
  }

  /// Each is said once, and a link that two documents share needs to arrive for only one of them.
  private mutating func dropNeedlessRemarks() {
    var said: Set<Report.Remark> = []
    let arrived: Set<String> = result.reached.subtracting(result.omissions.keys)
    result.report.leftOut.removeAll { arrived.contains($0.url) || !said.insert($0).inserted }
    let recovered: Set<String> =
      failedLinks.isEmpty ? [] : failedLinks.intersection(result.chains.map(\.item.address.id))
    result.report.failures.removeAll { recovered.contains($0.url) || !said.insert($0).inserted }
  }

  private mutating func leaveOut(_ url: String, _ reason: String) {
    result.report.leftOut.append(Report.Remark(url: url, reason: reason))
  }

  private mutating func fail(_ url: String, _ reason: String) {
    result.report.failures.append(Report.Remark(url: url, reason: reason))
  }
}
