import Foundation

// All that LocalResourcesTesting needs beyond the public API.
extension FixtureService {
  /// The service of the scope that the current task is in.
  package static var inScope: FixtureService? { Routing.scope?.owner as? FixtureService }

  /// The first misses and unreadable fixtures, explained.
  package var problems: [URLError] { pipeline.journal.problems }

  /// The stubs, faults and patches that a request was probably meant for, and that never applied.
  package var unappliedScripts: [String] { pipeline.unappliedScripts }

  /// How many entries of the ``journal`` have made way for newer ones.
  package var droppedJournalEntries: Int { pipeline.journal.droppedCount }

  /// `observe` is told of each problem from now on, before the request's caller is.
  package func observeProblems(_ observe: (@Sendable (URLError) -> Void)?) {
    pipeline.journal.problemObserver.withLock { $0 = observe }
  }

  /// Like ``use(exclusive:allSessions:isolation:_:)``, but every session is answered unless `allSessions` is false.
  package func useForOneTest(exclusive: Bool?, allSessions: Bool?, _ body: @Sendable () async throws -> Void)
    async throws
  {
    if allSessions != false { Routing.foldersOfLatestTrait.withLock { $0 = pipeline.store.roots } }
    let takesTurns = exclusive ?? Self.takesTurns(allSessions: allSessions == true)
    try await use(exclusive: takesTurns, allSessions: allSessions ?? true, body)
  }

  /// Like ``install(allSessions:)``, but no cookie or credential stays behind for the next test.
  package func installForOneTest(allSessions: Bool) throws -> (Scope, Registration) {
    try AllSessions.enable(if: allSessions)
    let scope = Scope(client, isolation: .credentials, catchesAll: allSessions)
    return (scope, Routing.install(scope))
  }
}
