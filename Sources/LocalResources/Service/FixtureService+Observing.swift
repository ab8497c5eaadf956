import Foundation

extension FixtureService {
  /// The requests so far, oldest first. The latest 10,000 are kept, with 32 MiB of bodies.
  public var journal: [JournalEntry] { pipeline.journal.entries }

  /// The part of the ``journal`` that matches `pattern`.
  public func requests(_ pattern: any RequestPatternConvertible) -> [JournalEntry] {
    let pattern = pattern.requestPattern
    return journal.filter { $0.matches(pattern) }
  }

  /// The fixtures that have not answered a request to this service. Other scenarios and tests are left out.
  ///
  /// For a whole test run, set `FIXTURES_USAGE` and use `fixture-fetch list --unused`.
  public func unusedFixtures() throws -> [URL] {
    let used = pipeline.files.usage.paths
    let entries = try pipeline.store.allRoots.flatMap { try $0.entries() }
    let paths = entries.filter { ($0.scenario ?? $0.test) == nil }.map(\.file.path)
    return paths.filter { !used.contains($0) }.map { URL(fileURLWithPath: $0, isDirectory: false) }
  }

  /// Whether nothing is loading at this moment.
  public var isIdle: Bool { client.running.isIdle }

  /// Whether a request has been made for each pattern, and then nothing has been loading for `quiet`, which gives the
  /// app time to use the last reply.
  ///
  /// Unlike ``isIdle``, it is false before the app has asked for anything, so a snapshot library can poll it.
  public func isIdle(after patterns: any RequestPatternConvertible..., quiet: Duration = .milliseconds(50)) -> Bool {
    unseen(patterns.map(\.requestPattern)).isEmpty && client.running.hasBeenIdle(for: quiet)
  }

  /// Returns once a request has been made for each pattern, if any are given, and then nothing has been loading for
  /// `quiet`, which gives one reply time to start the next request.
  /// - Throws: A `FixtureError` that names what has not come, or is still loading, after `timeout`.
  public func idle(
    after patterns: any RequestPatternConvertible..., quiet: Duration = .milliseconds(50),
    timeout: Duration = .seconds(10)
  ) async throws {
    try await idle(afterAll: patterns.map(\.requestPattern), quiet: quiet, timeout: timeout)
  }

  package func idle(afterAll patterns: [RequestPattern], quiet: Duration = .milliseconds(50), timeout: Duration)
    async throws
  {
    let start = ContinuousClock.now
    var missing = patterns
    let haveCome = try await Polling.wait(timeout: timeout) {
      missing = unseen(missing)
      return missing.isEmpty
    }
    guard haveCome else {
      let seen = journal.suffix(10).map { "\n  \($0)" }
      let news = seen.isEmpty ? "None came at all." : "The latest:" + seen.joined()
      throw FixtureError("No request for \(missing[0]) came in \(timeout). \(news)")
    }
    let left = max(.zero, timeout - start.duration(to: .now))
    guard try await !client.running.waitUntilIdle(quiet: quiet, timeout: left) else { return }
    let loading = client.running.runners.map { Wording.printable("  \($0.method) \(client.secrets.redact($0.url))") }
    let lines =
      loading.isEmpty
      ? ["Requests kept starting for \(timeout). The latest:"] + journal.suffix(3).map { "  \($0)" }
      : ["Still loading after \(timeout). Open any gate that holds them, or allow more time:"]
        + loading.sorted().prefix(20)
    throw FixtureError(lines.joined(separator: "\n"))
  }

  private func unseen(_ patterns: [RequestPattern]) -> [RequestPattern] {
    let entries = patterns.isEmpty ? [] : journal
    return patterns.filter { pattern in !entries.contains { $0.matches(pattern) } }
  }
}
