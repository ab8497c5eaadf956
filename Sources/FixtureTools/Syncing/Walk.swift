import Foundation
import LocalResources

/// Goes from listed URLs through their links, a level at a time. Results are taken in the order of the links and not
/// of their arrival, so the limits leave out the same files on any machine.
struct Walk {
  /// What the links of one listed URL have used up.
  private struct Budget {
    var seen: Set<String> = []
    var files: Int = 0
    var bytes: Int = 0
    var isSpent: Bool = false
  }

  /// Steps that are alike in this share one visit.
  private struct Likeness: Hashable {
    let id: String
    let mode: CrawlItem.Mode
    let sizeLimit: Int
    let allowsPrivate: Bool
    /// The headers and the login that are sent, as they are listed.
    let credentials: [String]

    init(_ step: CrawlItem) {
      (id, mode, sizeLimit, allowsPrivate) = (step.address.id, step.mode, step.sizeLimit, step.options.allowsPrivate)
      let isOwnOrigin: Bool = step.address.key.url.origin == step.target.address.key.url.origin
      let login: String? = strchr(step.target.entry.url, 0x40) == nil ? nil : URLTemplate(step.target.entry.url).user
      credentials =
        isOwnOrigin ? step.options.headers.map { $0.name + ": " + $0.value } + (login.map { [$0] } ?? []) : []
    }
  }

  private(set) var chains: [(step: CrawlItem, hops: [LoadedReply])] = []
  /// Every URL that the list was seen to lead to, whether or not it has a file.
  private(set) var reached: Set<String> = []
  private(set) var omissions: [String: Omission] = [:]
  /// Offline: URLs that the lock lacks, and locked ones whose files could not be read for links.
  private(set) var unlocked: [String] = []
  private(set) var unreadable: [String] = []
  private(set) var report: Report = Report()

  private let visitor: ItemLoader
  private var visits: [Likeness: ItemOutcome] = [:]
  private var failedLinks: Set<String> = []
  private var budgets: [ObjectIdentifier: Budget] = [:]

  /// Whether `reached` is all that the list leads to.
  var isComplete: Bool { report.failures.isEmpty && unreadable.isEmpty && !report.interrupted }

  /// If the task is cancelled, it ends early with what has been fetched.
  init(from steps: [CrawlItem], visitor: ItemLoader, progress: FetchProgress = FetchProgress()) async {
    self.visitor = visitor
    var level: [CrawlItem] = steps
    while !level.isEmpty {
      var fresh: Set<Likeness> = []
      let due: [CrawlItem] = level.filter { visits[Likeness($0)] == nil && fresh.insert(Likeness($0)).inserted }
      let spent: [ObjectIdentifier: Int] = budgets.mapValues(\.bytes)
      for (step, visit) in zip(due, await Level(due, spent: spent).run(with: visitor, progress: progress)) {
        if case .notStarted = visit { continue }
        visits[Likeness(step)] = visit
      }
      let first: Int = chains.count
      for step in level {
        // A visit that was not started for one listed URL's sake may still be wanted by another.
        if visits[Likeness(step)] == nil && !Task.isCancelled && !isSpent(step) {
          visits[Likeness(step)] = await visitor.visit(step)
        }
        take(visits[Likeness(step)] ?? .notStarted, of: step)
      }
      report.interrupted = Task.isCancelled
      guard !report.interrupted else { break }
      var closed: Set<ObjectIdentifier> = Set(budgets.filter(\.value.isSpent).keys)
      level = chains[first...].flatMap { chain in links(of: chain.step, in: chain.hops, closed: &closed) }
    }
    var said: Set<Report.Remark> = []
    report.leftOut.removeAll { (reached.contains($0.url) && omissions[$0.url] == nil) || !said.insert($0).inserted }
    // A link that two documents share needs to arrive for only one of them.
    let recovered: Set<String> = failedLinks.isEmpty ? [] : failedLinks.intersection(chains.map(\.step.address.id))
    report.failures.removeAll { recovered.contains($0.url) || !said.insert($0).inserted }
  }

  private func isSpent(_ step: CrawlItem) -> Bool {
    step.source != nil && budgets[ObjectIdentifier(step.target)]?.isSpent == true
  }

  private mutating func take(_ visit: ItemOutcome, of step: CrawlItem) {
    let (id, owner): (String, ObjectIdentifier) = (step.address.id, ObjectIdentifier(step.target))
    guard !isSpent(step) else { return leaveOut(id, Omission.overTotal(0).reason) }
    reached.insert(id)
    switch visit {
    case .reached(let hops):
      if step.source != nil {
        let total: Int = (budgets[owner]?.bytes ?? 0) + (hops.last?.size ?? 0)
        guard total <= step.options.maxTotal else {
          if visitor.lock.files[id] != nil && hops.contains(where: { $0.isRenewed && !$0.isCurrent }) {
            let reason: String =
              "it has changed, and no longer fits --max-total. Raise that for its document, or --exclude it."
            report.failures.append(Report.Remark(url: id, reason: reason))
          }
          return take(.omitted(.overTotal(step.options.maxTotal)), of: step)
        }
        budgets[owner]?.bytes = total
      }
      for hop in hops.dropFirst() { reached.insert(hop.address.id) }
      chains.append((step, hops))
    case .omitted(let omission):
      omissions[id] = omission
      if case .overTotal = omission { budgets[owner]?.isSpent = true }
      if case .status = omission, visitor.lock.omissions[id] != omission {
        report.failures.append(Report.Remark(url: id, reason: omission.reason))
      } else {
        leaveOut(id, omission.reason)
      }
    case .failed(let reason):
      if step.source != nil { failedLinks.insert(id) }
      report.failures.append(Report.Remark(url: id, reason: reason))
    case .unknown(let ids, let isLocked):
      reached.formUnion(ids)
      if isLocked { unreadable += ids.suffix(1) } else { unlocked += ids.suffix(1) }
    case .notStarted: break
    }
  }

  /// - Parameter closed: The listed URLs whose links have reached their total size.
  private mutating func links(of step: CrawlItem, in hops: [LoadedReply], closed: inout Set<ObjectIdentifier>)
    -> [CrawlItem]
  {
    guard let hop = hops.last, let document = read(hop, of: step) else { return [] }
    let owner: ObjectIdentifier = ObjectIdentifier(step.target)
    var budget: Budget = budgets.removeValue(forKey: owner) ?? Budget()
    defer { budgets[owner] = budget }
    budget.seen.formUnion(hops.map(\.address.id))
    for link in document.references { leaveOut(link.id, "it is a page or data, not an asset") }
    return document.assets.compactMap { link in
      guard budget.seen.insert(link.id).inserted else { return nil }
      let objection: String? =
        step.options.filter.objection(to: link.key.url)
        ?? (step.depth >= step.options.depth ? "--depth was reached" : nil)
        ?? (budget.files >= step.options.maxFiles ? "--max-files was reached" : nil)
        ?? (closed.contains(owner) ? Omission.overTotal(0).reason : nil)
      if let objection {
        leaveOut(link.id, objection)
        return nil
      }
      budget.files += 1
      let next: CrawlItem = CrawlItem(
        link: link, in: document.format, from: step, origin: hop.address.key.url.origin,
        mode: hop.isRenewed ? .renewing : step.mode)
      if case .overTotal = visitor.standingOmission(of: next) { closed.insert(owner) }
      return next
    }
  }

  private mutating func read(_ hop: LoadedReply, of step: CrawlItem) -> DocumentLinks? {
    if hop.fetched?.isUnsearched == true {
      let limit: String = ByteCount.text(LinkFormat.sizeLimit)
      warn(hop, "it is larger than \(limit), so it was searched neither for secrets nor for links")
    }
    guard step.options.follows || (hop.fetched != nil && !step.mayBePage) else { return nil }
    let start: Data = hop.start
    if !step.mayBePage && [hop.contentType.map(MediaType.essence), MediaType.sniff(start)].contains("text/html") {
      if hop.fetched != nil {
        warn(
          hop,
          "the server sent an HTML page where an image or other asset was expected. It may be an error or sign-in page."
        )
      }
      return nil
    }
    guard step.options.follows, hop.size <= LinkFormat.sizeLimit,
      LinkFormat(contentType: hop.contentType, urlExtension: hop.address.key.url.fileExtension, start: start) != nil,
      let body = try? OpenFile.at(hop.path).read(0..<hop.size)
    else { return nil }
    let document: DocumentLinks? = DocumentLinks(
      body, contentType: hop.contentType, at: hop.address, rules: visitor.rules)
    if hop.fetched != nil, document?.format == .json, document?.assets.isEmpty == true,
      !JSONScanner.scan(Array(body), { _ in })
    {
      warn(hop, "it is not valid JSON, so no link in it was followed")
    }
    return document
  }

  private mutating func leaveOut(_ url: String, _ reason: String) {
    report.leftOut.append(Report.Remark(url: url, reason: reason))
  }

  private mutating func warn(_ hop: LoadedReply, _ reason: String) {
    report.warnings.append(Report.Remark(url: hop.address.id, reason: reason))
  }
}
