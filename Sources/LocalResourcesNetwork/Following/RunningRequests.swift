import Foundation
import LocalResourcesCore

/// What a service is loading now.
package final class RunningRequests: Sendable {
  private struct State {
    var runners: [ObjectIdentifier: RequestRunner] = [:]
    /// When a request last ended.
    var lastEnd: UInt64 = 0
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  package var isIdle: Bool { state.withLock { $0.runners.isEmpty } }

  package var runners: [RequestRunner] { state.withLock { Array($0.runners.values) } }

  func add(_ runner: RequestRunner) { state.withLock { $0.runners[ObjectIdentifier(runner)] = runner } }

  func remove(_ runner: RequestRunner) {
    state.withLock { state in
      state.runners.removeValue(forKey: ObjectIdentifier(runner))
      state.lastEnd = DispatchTime.now().uptimeNanoseconds
    }
  }

  /// Whether nothing has been loading for `quiet`.
  /// - Parameter start: The time before this does not count.
  package func hasBeenIdle(for quiet: Duration, since start: UInt64 = 0) -> Bool {
    state.withLock { state in
      state.runners.isEmpty && .nanoseconds(DispatchTime.now().uptimeNanoseconds - max(start, state.lastEnd)) >= quiet
    }
  }

  /// Returns whether there was a whole `quiet` period with nothing loading, before `timeout`.
  package func waitUntilIdle(quiet: Duration, timeout: Duration) async throws -> Bool {
    let start: UInt64 = DispatchTime.now().uptimeNanoseconds
    return try await Polling.wait(timeout: timeout + quiet) { hasBeenIdle(for: quiet, since: start) }
  }
}
