import Foundation
import LocalResourcesCore

extension ItemLoader {
  /// Loads items side by side, taking the hosts in turn so that a slow one does not hold up the rest.
  /// - Parameter budgets: By listed URL.
  func load(_ items: [CrawlItem], budgets: [ObjectIdentifier: LinkBudget], progress: FetchProgress) async
    -> [ItemOutcome]
  {
    progress.update { $0.total += items.count }
    var countsByHost: [String: Int] = [:]
    let ranks: [Int] = items.map { item in
      countsByHost[item.address.key.url.origin.host, default: 0] += 1
      return countsByHost[item.address.key.url.origin.host] ?? 0
    }
    let waiting = Synchronized(items.indices.sorted { ranks[$0] < ranks[$1] }[...])
    let outcomes = Synchronized([ItemOutcome](repeating: .notStarted, count: items.count))
    let options: NetworkOptions = downloader?.options ?? NetworkOptions()
    await withTaskGroup(of: Void.self) { group in
      for _ in 0..<min(options.jobs, options.perHost * countsByHost.count, items.count) {
        group.addTask { [self] in
          while !Task.isCancelled, let position = waiting.withLock({ $0.popFirst() }) {
            let budget: LinkBudget? = items[position].isLink ? budgets[ObjectIdentifier(items[position].listed)] : nil
            guard budget?.mayFit(at: position) ?? true else { continue }
            let outcome: ItemOutcome = await load(items[position])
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
