import Foundation
import LocalResourcesCore

/// Holds transfers back so that a session has no more connections to one origin than its configuration allows, and the
/// process no more than it has descriptors for. libcurl could do the second, but would not say who is waiting.
struct ConnectionQueue<Transfer> {
  struct Lane: Hashable {
    let limit: ConnectionLimit?
    let origin: Origin?
  }

  private struct Traffic {
    var running: Set<Int> = []
    /// Oldest first. One that is no longer in `waiting` was cancelled.
    var order: ArraySlice<Int> = []
    var waiting: [Int: Transfer] = [:]
    /// With HTTP/2 any number of transfers share one connection.
    var isMultiplexed: Bool = false

    var connections: Int { isMultiplexed ? min(running.count, 1) : running.count }
  }

  var total: Int = .max
  private var connections: Int = 0
  private var traffic: [Lane: Traffic] = [:]
  private var lanes: [Int: Lane] = [:]
  /// The lanes that wait only because of ``total``, in turn.
  private var starved: [Lane] = []

  /// Returns whether the transfer may start now. If not, a later call hands it back.
  mutating func enter(_ transfer: Transfer, id: Int, in lane: Lane) -> Bool {
    lanes[id] = lane
    return !advance(lane) { state in
      state.order.append(id)
      state.waiting[id] = transfer
    }.isEmpty
  }

  /// Returns the transfers that may start now that this one has ended, or was cancelled while it waited.
  mutating func leave(_ id: Int) -> [Transfer] {
    guard let lane = lanes.removeValue(forKey: id) else { return [] }
    return advanceAll(after: lane) { state in
      state.running.remove(id)
      state.waiting[id] = nil
    }
  }

  /// Returns the transfers that may start now that this one has turned out to use HTTP/2.
  mutating func noteMultiplexed(_ id: Int) -> [Transfer] {
    lanes[id].map { advanceAll(after: $0) { $0.isMultiplexed = true } } ?? []
  }

  private mutating func advanceAll(after lane: Lane, change: (inout Traffic) -> Void) -> [Transfer] {
    var admitted = advance(lane, change: change)
    while connections < total && !starved.isEmpty { admitted += advance(starved.removeFirst()) { _ in } }
    return admitted
  }

  private mutating func advance(_ lane: Lane, change: (inout Traffic) -> Void) -> [Transfer] {
    var state = traffic.removeValue(forKey: lane) ?? Traffic()
    let others = connections - state.connections
    var hasRoom: Bool { state.isMultiplexed || state.running.count < lane.limit?.perHost ?? .max }
    var admitted: [Transfer] = []
    change(&state)
    while hasRoom && (state.isMultiplexed || others + state.connections < total), let id = state.order.popFirst() {
      guard let transfer = state.waiting.removeValue(forKey: id) else { continue }
      state.running.insert(id)
      admitted.append(transfer)
    }
    connections = others + state.connections
    if state.waiting.isEmpty { state.order = [] } else if hasRoom && !starved.contains(lane) { starved.append(lane) }
    if !state.running.isEmpty || !state.waiting.isEmpty { traffic[lane] = state }
    return admitted
  }
}
