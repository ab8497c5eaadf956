package enum Polling {
  /// Returns whether `condition` came true in time. It uses real time: a test's own clock may never move.
  package static func wait(timeout: Duration, until condition: () -> Bool) async throws -> Bool {
    let start: ContinuousClock.Instant = .now
    while !condition() {
      guard start.duration(to: .now) < timeout else { return false }
      try await Task.sleep(for: .milliseconds(1))
    }
    return true
  }
}
