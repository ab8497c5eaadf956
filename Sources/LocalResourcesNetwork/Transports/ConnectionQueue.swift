import Foundation
import LocalResourcesCore

/// Holds transfers back so that a session has no more connections to one origin than its configuration allows.
struct ConnectionQueue<Transfer> {
  struct Lane: Hashable {
    let limit: ConnectionLimit
    let origin: Origin
  }

  private struct Traffic {
    var running: Set<Int> = []
    /// Oldest first. One that is no longer in `waiting` was cancelled.
    var order: ArraySlice<Int> = []
    var waiting: [Int: Transfer] = [:]
    /// With HTTP/2 any number of transfers share one connection.
    var isMultiplexed: Bool = false
  }

  private var traffic: [Lane: Traffic] = [:]
  private var lanes: [Int: Lane] = [:]

  /// Returns whether the transfer may start now. If not, a later call hands it back.
  mutating func enter(_ transfer: Transfer, id: Int, in lane: Lane) -> Bool {
    lanes[id] = lane
    traffic[lane, default: Traffic()].order.append(id)
    traffic[lane]?.waiting[id] = transfer
    return !advance(lane).isEmpty
  }

  /// Returns the transfers that may start now that this one has ended, or was cancelled while it waited.
  mutating func leave(_ id: Int) -> [Transfer] {
    guard let lane = lanes.removeValue(forKey: id) else { return [] }
    traffic[lane]?.running.remove(id)
    traffic[lane]?.waiting[id] = nil
    return advance(lane)
  }

  /// Returns the transfers that may start now that this one has turned out to use HTTP/2.
  mutating func noteMultiplexed(_ id: Int) -> [Transfer] {
    guard let lane = lanes[id] else { return [] }
    traffic[lane]?.isMultiplexed = true
    return advance(lane)
  }

  private mutating func advance(_ lane: Lane) -> [Transfer] {
    guard var state = traffic.removeValue(forKey: lane) else { return [] }
    var admitted: [Transfer] = []
    while state.isMultiplexed || state.running.count < lane.limit.perHost, let id = state.order.popFirst() {
      guard let transfer = state.waiting.removeValue(forKey: id) else { continue }
      state.running.insert(id)
      admitted.append(transfer)
    }
    if state.order.isEmpty { state.order = [] }
    if !state.running.isEmpty { traffic[lane] = state }
    return admitted
  }
}
