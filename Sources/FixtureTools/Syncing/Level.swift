import Foundation
import LocalResources

/// Visits steps in parallel, taking the hosts in turn so that a slow one does not hold up the rest.
final class Level: Sendable {
  private struct Spending {
    var bytes: Int
    /// The latest step that counts towards `bytes`.
    var lastIndex: Int = -1
  }

  private struct State {
    var turn: Int = 0
    var visits: [ItemOutcome]
    var spending: [ObjectIdentifier: Spending]
  }

  private let steps: [CrawlItem]
  private let order: [Int]
  private let hostCount: Int
  private let state: Synchronized<State>

  /// - Parameter spent: The bytes that the links of each listed URL have brought so far.
  init(_ steps: [CrawlItem], spent: [ObjectIdentifier: Int]) {
    var counts: [String: Int] = [:]
    let ranks: [Int] = steps.map { step in
      counts[step.address.key.url.origin.host, default: 0] += 1
      return counts[step.address.key.url.origin.host] ?? 0
    }
    self.steps = steps
    order = steps.indices.sorted { ranks[$0] < ranks[$1] }
    hostCount = counts.count
    state = Synchronized(
      State(visits: steps.map { _ in .notStarted }, spending: spent.mapValues { Spending(bytes: $0) }))
  }

  func run(with visitor: ItemLoader, progress: FetchProgress) async -> [ItemOutcome] {
    progress.update { $0.total += steps.count }
    let options: NetworkOptions = visitor.downloader?.options ?? NetworkOptions()
    await withTaskGroup(of: Void.self) { group in
      for _ in 0..<min(options.jobs, options.perHost * hostCount, steps.count) {
        group.addTask { [self] in
          while !Task.isCancelled, let index = next() {
            record(await visitor.visit(steps[index]), at: index)
            progress.update { $0.done += 1 }
          }
        }
      }
    }
    return state.current.visits
  }

  /// Passes over links that stand after others which already fill their total.
  private func next() -> Int? {
    state.withLock { state in
      while state.turn < order.count {
        let index: Int = order[state.turn]
        state.turn += 1
        guard let spending = state.spending[ObjectIdentifier(steps[index].target)],
          spending.bytes > steps[index].options.maxTotal, index > spending.lastIndex
        else { return index }
      }
      return nil
    }
  }

  private func record(_ visit: ItemOutcome, at index: Int) {
    let step: CrawlItem = steps[index]
    state.withLock { state in
      state.visits[index] = visit
      guard case .reached(let hops) = visit, let spending = state.spending[ObjectIdentifier(step.target)],
        spending.bytes <= step.options.maxTotal
      else { return }
      state.spending[ObjectIdentifier(step.target)] = Spending(
        bytes: spending.bytes + (hops.last?.size ?? 0), lastIndex: max(spending.lastIndex, index))
    }
  }
}
