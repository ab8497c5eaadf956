import Foundation
import LocalResourcesCore

/// What the links of one listed URL may still use of `--depth`, `--max-files` and `--max-total`.
///
/// Links are charged in the order in which they stand, not that of their arrival, so a limit leaves out the same files
/// on any machine. Arrivals only tell which downloads are no longer worth starting.
final class LinkBudget: Sendable {
  private struct State {
    var seen: Set<String> = []
    var files: Int = 0
    var chargedBytes: Int = 0
    /// A link has not fitted, so no later one is charged.
    var isSpent: Bool = false
    /// An earlier run found that a link does not fit, so no later one is admitted.
    var isClosed: Bool = false
    /// What has arrived in this round and is yet to be charged, and the last position among those links.
    var arrivedBytes: Int = 0
    var lastArrival: Int = -1
  }

  static let spentReason: String = Omission.overTotal(0).reason

  private let options: EntryOptions
  private let state: Synchronized<State> = .init(State())

  init(options: EntryOptions) { self.options = options }

  var isSpent: Bool { state.withLock { $0.isSpent } }

  /// Returns whether this is the first time that the URL is met.
  @discardableResult
  func notice(_ address: KeyedURL) -> Bool { state.withLock { $0.seen.insert(address.id).inserted } }

  /// Counts the link, unless it returns why that is left out.
  func admit(_ link: CrawlItem) -> String? {
    if let objection = options.filter.objection(to: link.address.key.url) { return objection }
    if link.depth > options.depth { return "--depth was reached" }
    return state.withLock { state in
      if state.files >= options.maxFiles { return "--max-files was reached" }
      if state.isSpent || state.isClosed { return Self.spentReason }
      state.files += 1
      return nil
    }
  }

  func close() { state.withLock { $0.isClosed = true } }

  func spend() { state.withLock { $0.isSpent = true } }

  /// Returns whether a link of this size fits.
  func charge(bytes: Int) -> Bool {
    state.withLock { state in
      guard state.chargedBytes + bytes <= options.maxTotal else { return false }
      state.chargedBytes += bytes
      return true
    }
  }

  func noteArrival(bytes: Int, at position: Int) {
    state.withLock { state in
      guard state.chargedBytes + state.arrivedBytes <= options.maxTotal else { return }
      state.arrivedBytes += bytes
      state.lastArrival = max(state.lastArrival, position)
    }
  }

  /// False for a link that stands after others which fill the total already.
  func mayFit(at position: Int) -> Bool {
    state.withLock { $0.chargedBytes + $0.arrivedBytes <= options.maxTotal || position <= $0.lastArrival }
  }

  func endRound() {
    state.withLock { state in
      state.arrivedBytes = 0
      state.lastArrival = -1
    }
  }
}
