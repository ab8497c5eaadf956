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
    let acceptedStatuses: [Int]
    let identity: [String]

    init(_ item: CrawlItem) {
      id = item.address.id
      mode = item.mode
      sizeLimit = item.sizeLimit
      allowsPrivate = item.options.allowsPrivate
      acceptedStatuses = item.acceptedStatuses
      identity = item.listed.identity(at: item.address.key.url.origin)
    }
  }

  private static let noAsset: String = "it is a page or data, not an asset"

  private let loader: ItemLoader
  private let progress: FetchProgress
  private var result: CrawlResult = .init()
  private var outcomes: [SameRequest: ItemOutcome] = [:]
  /// By the lock's spelling: the first of the listed or unsafe requests that one file answers.
  private var firsts: [String: SameRequest] = [:]
  private var failedLinks: Set<String> = []
  /// Both by listed URL, once it is seen to need one.
  private var budgets: [ObjectIdentifier: LinkBudget] = [:]

  private var trails: [ObjectIdentifier: PageTrail] = [:]

  /// If the task is cancelled, it ends early with what has been fetched.
  static func crawl(from items: [CrawlItem], with loader: ItemLoader, progress: FetchProgress = FetchProgress()) async
    -> CrawlResult
  {
    var crawler = Crawler(loader: loader, progress: progress)
    var round = items
    while !round.isEmpty { round = await crawler.run(round) }
    crawler.dropNeedlessRemarks()
    return crawler.result
  }

  /// Where listed URLs lead, by the folder alone.
  static func survey(_ targets: [ListedURL], in stored: StoredReplies, rules: KeyRules) async -> CrawlResult {
    await crawl(from: targets.map { CrawlItem($0, mode: .offline) }, with: ItemLoader(stored, rules: rules))
  }

  /// Returns the next round.
  private mutating func run(_ round: [CrawlItem]) async -> [CrawlItem] {
    var fresh: Set<SameRequest> = []
    let requests = round.map { request(for: $0) }
    let due: [Int] = round.indices.filter { outcomes[requests[$0]] == nil && fresh.insert(requests[$0]).inserted }
    for (index, outcome) in zip(due, await loader.load(due.map { round[$0] }, budgets: budgets, progress: progress)) {
      if case .notStarted = outcome { continue }
      outcomes[requests[index]] = outcome
    }
    let firstChain = result.chains.count
    for (item, request) in zip(round, requests) {
      guard budget(charging: item)?.isSpent != true else {
        leaveOut(item.address.id, LinkBudget.spentReason)
        continue
      }
      // A load that was not started for one listed URL's sake may still be wanted by another.
      if outcomes[request] == nil && !Task.isCancelled { outcomes[request] = await loader.load(item) }
      note(outcomes[request] ?? .notStarted, of: item)
    }
    result.report.interrupted = Task.isCancelled
    guard !Task.isCancelled else { return [] }
    return result.chains[firstChain...].flatMap { item, replies -> [CrawlItem] in
      guard let reply = replies.last else { return [] }
      for warning in reply.warnings { warn(of: reply, warning) }
      let next = page(after: reply, of: item)
      return links(of: item, in: replies) + (next.map { [$0] } ?? [])
    }
  }

  private mutating func request(for item: CrawlItem) -> SameRequest {
    let own = SameRequest(item)
    guard item.isListed || !item.address.isSafe else { return own }
    if let first = firsts[own.id], first.mode == own.mode { return first }
    firsts[own.id] = own
    return own
  }

  private func budget(charging item: CrawlItem) -> LinkBudget? {
    item.isLink ? budgets[ObjectIdentifier(item.listed)] : nil
  }

  private mutating func note(_ outcome: ItemOutcome, of item: CrawlItem) {
    let id = item.address.id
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
      if !item.isListed { failedLinks.insert(id) }
      fail(id, reason)
    case .heldBack(let held):
      result.report.heldBack.append(Report.Remark(url: held.request, reason: held.reason))
      guard held.isFailure else { return }
      if !item.isListed { failedLinks.insert(id) }
      fail(id, id == held.request ? held.reason : "it can be had only through \(held.request), which was held back")
    case .unknown(let ids, let isLocked):
      result.reached.formUnion(ids)
      if isLocked { result.unreadable += ids.suffix(1) } else { result.unlocked += ids.suffix(1) }
    case .notStarted: break
    }
  }

  private mutating func links(of item: CrawlItem, in replies: [LoadedReply]) -> [CrawlItem] {
    guard let reply = replies.last else { return [] }
    let found = DocumentLinks.read(reply, of: item, rules: loader.rules) { warn(of: reply, $0) }
    guard let document = found else { return [] }
    if document.lacksParser { fail(reply.address.id, document.gaps.joined() + ". Install it, to follow the links.") }
    let budget = budgets[ObjectIdentifier(item.listed)] ?? LinkBudget(options: item.options)
    budgets[ObjectIdentifier(item.listed)] = budget
    for hop in replies { budget.notice(hop.address) }
    for link in document.references { leaveOut(link.id, Self.noAsset) }
    return wantedAssets(in: document, reply: reply, of: item).compactMap { asset in
      let link = CrawlItem(link: asset.address, mayBePage: asset.mayBePage, in: reply, of: item)
      // A gap that a server has filled all the same stays in its lock.
      guard !asset.isGap || loader.lock.files[link.address.id] != nil, budget.notice(link.address) else { return nil }
      if let objection = budget.admit(link) {
        leaveOut(link.address.id, objection)
        return nil
      }
      if case .overTotal = loader.standingOmission(of: link) { budget.close() }
      return link
    }
  }

  /// A document in an older lock keeps the links that it had, until it is added or updated.
  private mutating func wantedAssets(in document: DocumentLinks, reply: LoadedReply, of item: CrawlItem)
    -> [DocumentLinks.Asset]
  {
    guard document.assets.contains(where: \.isNew) else { return document.assets }
    let (id, lock) = (reply.address.id, loader.lock)
    let isAsked = reply.isRenewed || ![.offline, .locked, .missing].contains(item.mode)
    if isAsked || lock.files[id] == nil || lock.notes[id]?.hasAllLinks == true {
      result.withAllLinks.insert(id)
      return document.assets
    }
    let wanted = document.assets.filter {
      !$0.isNew || lock.files[$0.address.id] != nil || lock.omissions[$0.address.id] != nil
    }
    if wanted.count < document.assets.count && item.mode != .offline {
      let reason = "it has links that were not followed when it was locked. `update` of it fetches them."
      result.report.warnings.append(Report.Remark(url: id, reason: reason))
    }
    return wanted
  }

  private mutating func page(after reply: LoadedReply, of item: CrawlItem) -> CrawlItem? {
    guard let limit = item.options.pages, !item.isLink else { return nil }
    guard reply.status < 400 else {
      if !item.isListed { warn(of: reply, "the pages stop here: its status is \(reply.status)") }
      return nil
    }
    do {
      switch try trails[ObjectIdentifier(item.listed), default: PageTrail()].step(
        after: reply, of: item, limit: limit, rules: loader.rules)
      {
      case .page(let next):
        if let method = reply.address.payload?.method, next.address.payload == nil {
          warn(
            of: reply,
            "this \(method) names its next page by a URL, so the later pages are fetched as GETs with no body. "
              + "To send the body with a cursor in it, use --next POINTER=NAME.")
        }
        return next
      case .leftOut(let url, let reason): leaveOut(url, reason)
      case .unpaged(let reason): warn(of: reply, "the pages stop here: \(reason)")
      case .end: break
      }
    } catch {
      // What is locked has been accepted as it is.
      let isNews = reply.fetched != nil && (reply.isRenewed || loader.lock.files[reply.address.id] == nil)
      let reason = "the pages stop here: \(error)"
      if isNews { fail(reply.address.id, reason) } else { warn(of: reply, reason) }
    }
    return nil
  }

  /// Only of a reply that has just come, so that a `sync` with nothing to do says nothing.
  private mutating func warn(of reply: LoadedReply, _ reason: String) {
    if reply.fetched != nil { result.report.warnings.append(Report.Remark(url: reply.address.id, reason: reason)) }
  }

  /// Each is said once, and a link that two documents share needs to arrive for only one of them.
  private mutating func dropNeedlessRemarks() {
    var said: Set<Report.Remark> = []
    let arrived = result.reached.subtracting(result.omissions.keys)
    var named: Set<String> = []
    result.report.leftOut.removeAll {
      arrived.contains($0.url) || !said.insert($0).inserted
        || (!named.insert($0.url).inserted && $0.reason == Self.noAsset)
    }
    result.report.warnings.removeAll { !said.insert($0).inserted }
    var held: Set<String> = []
    result.report.heldBack.removeAll { !held.insert($0.url).inserted }
    let recovered = failedLinks.isEmpty ? [] : failedLinks.intersection(result.chains.map(\.item.address.id))
    result.report.failures.removeAll { recovered.contains($0.url) || !said.insert($0).inserted }
  }

  private mutating func leaveOut(_ url: String, _ reason: String) {
    result.report.leftOut.append(Report.Remark(url: url, reason: reason))
  }

  private mutating func fail(_ url: String, _ reason: String) {
    result.report.failures.append(Report.Remark(url: url, reason: reason))
  }
}
