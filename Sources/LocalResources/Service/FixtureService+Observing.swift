import Foundation

extension FixtureService {
  /// The requests so far, oldest first. The latest 10,000 are kept, with 32 MiB of bodies.
  public var journal: [JournalEntry] { pipeline.journal.entries }

  /// The part of the ``journal`` that matches `pattern`.
  public func requests(_ pattern: RequestPattern) -> [JournalEntry] { journal.filter { $0.matches(pattern) } }

  /// The fixtures that have not answered a request to this service. Other scenarios and tests are left out.
  ///
  /// For a whole test run, set `FIXTURES_USAGE` and use `fixture-fetch list --unused`.
  public func unusedFixtures() throws -> [URL] {
    let used: Set<String> = pipeline.files.usage.paths
    return try pipeline.store.allRoots.flatMap { try $0.entries() }
      .filter { $0.scenario == nil && $0.test == nil && !used.contains($0.file.path) }
      .map { URL(fileURLWithPath: $0.file.path, isDirectory: false) }
  }

  /// Whether nothing is loading at this moment.
  public var isIdle: Bool { client.running.isIdle }

  /// Returns once nothing has been loading for `quiet`, which gives one reply time to start the next request.
  /// - Throws: A ``FixtureError`` that names what is still loading after `timeout`.
  public func idle(quiet: Duration = .milliseconds(50), timeout: Duration = .seconds(10)) async throws {
    guard try await !client.running.waitUntilIdle(quiet: quiet, timeout: timeout) else { return }
    let secrets: Secrets = pipeline.store.rules.secrets
    let loading: [String] = client.running.runners.map {
      Wording.printable("\($0.method) \(secrets.redact($0.url))")
    }.sorted()
    let lines: [String] =
      loading.isEmpty
      ? ["Requests kept starting for \(timeout). The latest:"] + journal.suffix(3).map { "  \($0)" }
      : ["Still loading after \(timeout). Open any gate that holds them, or allow more time:"]
        + loading.prefix(20).map { "  " + $0 }
    throw FixtureError(lines.joined(separator: "\n"))
  }
}
