import Foundation
import LocalResourcesNetwork

/// All that the server needs of a service beyond the public API.
package struct ServerGateway: Sendable {
  /// What the folders say now about a request that failed earlier.
  package enum SecondLook {
    /// The path is relative to its root.
    case answered(by: String)
    case missing(MissReport)
  }

  /// Held, since the journal lives only as long as the service does.
  package let service: FixtureService

  package init(_ service: FixtureService) { self.service = service }

  private var store: FixtureStore { service.pipeline.store }
  package var roots: [FixtureRoot] { store.roots }
  package var scenarioRoots: [FixtureRoot] { store.scenarioRoots }

  package var scenario: String? { service.pipeline.scenario }
  package var scenarioNames: [String] { store.scenarioNames }

  /// Keeps `allSessions` from catching requests to the server, until the registration is removed.
  package func announce(_ origins: [Origin]) -> Registration { AllSessions.exempt(origins) }

  package func inject(_ script: ReplyScript, into pattern: RequestPattern, times: Int?) -> Registration {
    service.inject(Fault(script: script), into: pattern, times: times)
  }

  /// The next request to name it finds it closed.
  package func forgetGate(named name: String) { service.pipeline.files.player.forgetGate(named: name) }

  /// Throws if a stub could not answer with it.
  package func checkFile(at path: String) throws { _ = try store.file(at: path).files[0].load() }

  /// The file that answered, from its root.
  package func relativePath(of entry: JournalEntry) -> String? {
    entry.path.map { path in roots.first { path.hasPrefix($0.path + "/") }?.relativePath(of: path) ?? path }
  }

  package func hasFolder(for origin: Origin) -> Bool { store.hasFolder(for: origin) }

  /// Through it the service's `idle()` and `goOffline()` see the request.
  package func runner(method: String, url: URL) -> RequestRunner {
    RequestRunner(method: method, url: url, running: service.client.running)
  }

  /// One hop's reply. A redirect is not followed.
  /// - Parameter mayFetch: False makes this one request as if offline.
  package func answer(_ request: HTTPRequest, in runner: RequestRunner?, mayFetch: Bool, edit: ReplyEdit? = nil)
    -> Answer
  {
    service.pipeline.answer(request, in: runner, mayUseNetwork: mayFetch, edit: edit)
  }

  /// Throws if a file that would answer cannot be read.
  package func lookAgain(at entry: JournalEntry) throws -> SecondLook {
    let key = try RequestKey(entry.sent, rules: store.rules)
    guard let found = try Composition(for: entry.sent, key: key, in: store, now: service.pipeline.files.now) else {
      return .missing(MissReport(url: entry.sent.url, key: key, store: store))
    }
    guard let match = found.matches.first else { return .answered(by: "a placeholder") }
    for file in match.files { _ = try file.load() }
    return .answered(by: match.root.relativePath(of: match.files[0].path))
  }
}
