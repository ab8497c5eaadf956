import Foundation
import LocalResourcesCore
import LocalResourcesNetwork

/// Loads one item: from the folder where that will do, else from the network, checked against the lock.
final class ItemLoader: Sendable {
  let rules: KeyRules
  let downloader: Downloader?
  let liveLinks: LiveLinks = .init()
  let stored: StoredReplies
  let validators: ValidatorBook?
  /// URLs to renew wherever they turn up.
  private let renewed: Set<String>

  var root: FixtureRoot { stored.root }
  var lock: Lockfile { stored.lock }

  init(
    _ stored: StoredReplies, rules: KeyRules, downloader: Downloader? = nil, validators: ValidatorBook? = nil,
    renewing renewed: Set<String> = []
  ) {
    self.stored = stored
    self.rules = rules
    self.downloader = downloader
    self.validators = validators
    self.renewed = renewed
  }

  /// What the lock says of a link that was left out, if that still stands.
  func standingOmission(of item: CrawlItem) -> Omission? {
    guard !item.isListed, !renewed.contains(item.address.id), let omission = lock.omissions[item.address.id],
      omission == .unlocked || (item.mode != .retrying && item.mode != .renewing)
    else { return nil }
    return omission.holds(for: item.options) ? omission : nil
  }

  func load(_ item: CrawlItem) async -> ItemOutcome {
    if let omission = standingOmission(of: item) { return .omitted(omission) }
    if item.isListed, item.mode == .locked, lock.hasOtherHeaders(than: item.listed) {
      return .failed(
        "it was locked with other headers than the list gives. Run `\(root.command("sync"))` without --locked.")
    }
    do {
      return try await follow(item)
    } catch let held as UnsafeRequests.HeldBack {
      return .heldBack(held)
    } catch {
      guard !Task.isCancelled else { return .notStarted }
      let status = (error as? StatusFailure)?.status
      let omission = error as? Omission ?? status.flatMap { $0 == 404 || $0 == 410 ? .status($0) : nil }
      if let omission, !item.isListed, lock.files[item.address.id] == nil { return .omitted(omission) }
      return .failed(Failures.describe(error, secrets: rules.secrets))
    }
  }

  private func follow(_ item: CrawlItem) async throws -> ItemOutcome {
    let (replies, gap) = try await storedChain(of: item)
    guard let gap else { return .loaded(replies) }
    let mode = mode(of: gap, for: item)
    let isLocked = lock.files[gap.id] != nil
    if mode == .offline { return .unknown(replies.map(\.address.id) + [gap.id], isLocked: isLocked) }
    if mode == .locked && !isLocked {
      return .failed("it is not in the lock. Run `\(root.command("sync"))` without --locked.")
    }
    // A stored redirect has lost its signature, so the chain is asked for from its start.
    guard let last = replies.last, !gap.lacksSecret else {
      return .loaded(try await fetch(liveAddress(of: item), after: nil, for: item))
    }
    do {
      return .loaded(replies + (try await fetch(gap, after: last, for: item)))
    } catch let failure as StatusFailure where failure.asksForCredentials && item.address.isSafe {
      // It has lost its cookies too.
      return .loaded(try await fetch(liveAddress(of: item), after: nil, for: item))
    }
  }

  private func mode(of address: KeyedURL, for item: CrawlItem) -> CrawlItem.Mode {
    if renewed.contains(address.id) { return .renewing }
    return downloader?.unsafeRequests.spares(address, of: item.listed) == true ? .offline : item.mode
  }

  /// The replies that can be had for an item as they were locked, and the URL at which they break off, if they do.
  private func storedChain(of item: CrawlItem) async throws -> (replies: [LoadedReply], gap: KeyedURL?) {
    guard let first = try await storedReply(at: item.address, for: item) else { return ([], item.address) }
    guard (300..<400).contains(first.status) else { return ([first], nil) }
    let chain: Synchronized<(replies: [LoadedReply], gap: KeyedURL?)> = .init(([], nil))
    let follower = RedirectFollower(secrets: rules.secrets) { [self] request in
      let address = try chain.current.replies.last?.address.redirected(to: request, rules: rules)
      return .pending { [self] in
        let reply: LoadedReply? = if let address { try await storedReply(at: address, for: item) } else { first }
        chain.withLock { if let reply { $0.replies.append(reply) } else { $0.gap = address } }
        return HTTPReply(status: reply?.status ?? 404, headers: reply?.headers ?? HTTPHeaders())
      }
    }
    do {
      _ = try await follower.follow(item.address.firstHop).reply()
    } catch let error as URLError where error.code == .httpTooManyRedirects {
      throw FixtureError("its stored redirects form a loop. Run `\(root.command("update", item.address.id))`.")
    }
    return chain.current
  }

  private func storedReply(at address: KeyedURL, for item: CrawlItem) async throws -> LoadedReply? {
    let mode = mode(of: address, for: item)
    guard mode != .renewing, mode != .comparing else { return nil }
    return try await stored.reply(at: address, for: item, isOffline: mode == .offline)
  }

  private func fetch(_ address: KeyedURL, after previous: LoadedReply?, for item: CrawlItem, isConditional: Bool = true)
    async throws -> [LoadedReply]
  {
    // A loose file answers by name, so it takes the name that was asked for.
    let isLoose = item.options.isFlat && !item.options.follows
    var isRenewed = mode(of: address, for: item) == .renewing
    // After a 304 the request might be needed once more.
    let mayAsk = isConditional && isRenewed && address.isSafe
    var chain = try await download(address, referrer: previous?.address.key.url.origin, for: item) {
      [self] hop in mayAsk ? validator(of: isLoose ? address : hop, for: item) : nil
    }
    var unchanged: [LoadedReply] = []
    if let hop = chain.unchanged {
      guard var reply = try await stored.reply(at: isLoose ? address : hop, for: item, isOffline: false) else {
        return try await fetch(address, after: previous, for: item, isConditional: false)
      }
      reply.isRenewed = true
      unchanged = [reply]
    }
    if isLoose {
      chain.fetched = unchanged.isEmpty ? chain.fetched.suffix(1) : []
      for index in chain.fetched.indices { chain.fetched[index].address = address }
    }
    return try chain.fetched.map { fetched in
      isRenewed = isRenewed || renewed.contains(fetched.address.id)
      return try accept(fetched, isRenewed: isRenewed, for: item)
    } + unchanged
  }

  func download(
    _ address: KeyedURL, referrer: Origin?, for item: CrawlItem,
    validator: @escaping @Sendable (KeyedURL) -> Validator? = { _ in nil }
  ) async throws -> Downloader.Chain {
    guard let downloader else { throw URLError(.notConnectedToInternet, "This command does not use the network.") }
    let order = Downloader.Order(
      target: item.listed, referrer: referrer ?? item.referrer?.origin, limit: item.sizeLimit,
      acceptedStatuses: item.acceptedStatuses, page: item.isLink ? item.referrer?.origin : nil, validator: validator)
    let chain = try await downloader.fetch(address, order)
    if item.mayLeadOn, let last = chain.fetched.last, last.hadSecrets(rules: rules) { liveLinks.keep(last, of: item) }
    if item.mayLeadOn && !address.isSafe { liveLinks.noteSent(item) }
    return chain
  }
}

extension ItemLoader {
  /// Loads items side by side, taking the hosts in turn so that a slow one does not hold up the rest.
  /// - Parameter budgets: By listed URL.
  func load(_ items: [CrawlItem], budgets: [ObjectIdentifier: LinkBudget], progress: FetchProgress) async
    -> [ItemOutcome]
  {
    progress.update { $0.total += items.count }
    var countsByHost: [String: Int] = [:]
    let ranks = items.map { item in
      countsByHost[item.address.key.url.origin.host, default: 0] += 1
      return countsByHost[item.address.key.url.origin.host] ?? 0
    }
    let waiting = Synchronized(items.indices.sorted { ranks[$0] < ranks[$1] }[...])
    let outcomes = Synchronized([ItemOutcome](repeating: .notStarted, count: items.count))
    let options = downloader?.options ?? NetworkOptions()
    await withTaskGroup(of: Void.self) { group in
      for _ in 0..<min(options.jobs, options.perHost * countsByHost.count, items.count) {
        group.addTask { [self] in
          while !Task.isCancelled, let position = waiting.withLock({ $0.popFirst() }) {
            let budget = items[position].isLink ? budgets[ObjectIdentifier(items[position].listed)] : nil
            guard budget?.mayFit(at: position) ?? true else { continue }
            let outcome = await load(items[position])
            if case .loaded(let replies) = outcome { budget?.noteArrival(bytes: replies.last?.size ?? 0, at: position) }
            outcomes.withLock { $0[position] = outcome }
            progress.update { $0.done += 1 }
          }
        }
      }
    }
    for budget in budgets.values { budget.endRound() }
    return outcomes.current
  }
}
