import Foundation
import LocalResourcesCore

/// What a service is loading now.
package final class RunningRequests: Sendable {
  private struct State {
    var runners: [ObjectIdentifier: RequestRunner] = [:]
    /// Goes up with every start, so that a request between two looks is noticed.
    var starts: Int = 0
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  package var isIdle: Bool { state.withLock { $0.runners.isEmpty } }

  package var runners: [RequestRunner] { state.withLock { Array($0.runners.values) } }

  func add(_ runner: RequestRunner) {
    state.withLock { state in
      state.runners[ObjectIdentifier(runner)] = runner
      state.starts &+= 1
    }
  }

  func remove(_ runner: RequestRunner) { state.withLock { $0.runners[ObjectIdentifier(runner)] = nil } }

  /// Returns whether there was a whole `quiet` period with nothing loading, before `timeout`.
  package func waitUntilIdle(quiet: Duration, timeout: Duration) async throws -> Bool {
    var calm: (since: ContinuousClock.Instant, starts: Int)?
    return try await Polling.wait(timeout: timeout + quiet) {
      let starts: Int? = state.withLock { $0.runners.isEmpty ? $0.starts : nil }
      if starts != calm?.starts { calm = starts.map { (.now, $0) } }
      return calm.map { $0.since.duration(to: .now) >= quiet } ?? false
    }
  }
}
