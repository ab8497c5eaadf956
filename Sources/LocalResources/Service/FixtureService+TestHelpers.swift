import Foundation

// All that LocalResourcesTesting needs beyond the public API.
extension FixtureService {
  /// The service of the scope that the current task is in.
  package static var inScope: FixtureService? { SharedRouting.scope?.owner as? FixtureService }

  /// The first misses and unreadable fixtures, explained.
  package var problems: [URLError] { pipeline.journal.problems }

  /// How many entries of the ``journal`` have made way for newer ones.
  package var droppedJournalEntries: Int { pipeline.journal.droppedCount }

  /// Like ``install()``, but no cookie or credential stays behind for the next test.
  package func installForOneTest(allSessions: Bool) throws -> Registration {
    if allSessions { try AllSessions.enable() }
    let cookies: Registration = SharedSession.preserveCookies()
    let installed: Registration = SharedRouting.install(
      ServiceRoute(client, isolation: .credentials, catchesAll: allSessions))
    return Registration {
      installed.remove()
      cookies.remove()
    }
  }
}
