import Foundation

/// What a service is loading now.
package final class Activity: Sendable {
  private struct State {
    var flights: [ObjectIdentifier: Flight] = [:]
    /// Goes up with every start, so that a request between two looks is noticed.
    var starts: Int = 0
  }

  private let state: Locked<State> = Locked(State())

  var isIdle: Bool { state.withLock { $0.flights.isEmpty } }

  var flights: [Flight] { state.withLock { Array($0.flights.values) } }

  func add(_ flight: Flight) {
    state.withLock { state in
      state.flights[ObjectIdentifier(flight)] = flight
      state.starts &+= 1
    }
  }

  func remove(_ flight: Flight) { state.withLock { $0.flights[ObjectIdentifier(flight)] = nil } }

  /// Returns whether there was a whole `quiet` period with nothing loading, before `timeout`.
  func waitUntilIdle(quiet: Duration, timeout: Duration) async throws -> Bool {
    var calm: (since: ContinuousClock.Instant, starts: Int)?
    return try await Polling.wait(timeout: timeout + quiet) {
      let starts: Int? = state.withLock { $0.flights.isEmpty ? $0.starts : nil }
      if starts != calm?.starts { calm = starts.map { (.now, $0) } }
      return calm.map { $0.since.duration(to: .now) >= quiet } ?? false
    }
  }
}
