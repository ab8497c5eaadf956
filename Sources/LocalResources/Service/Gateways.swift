import Foundation
import LocalResourcesNetwork

/// All that the server and the command need of a service beyond the public API.
package struct ServerGateway: Sendable {
  /// Held, since the journal lives only as long as the service does.
  package let service: FixtureService

  package init(_ service: FixtureService) { self.service = service }

  package var store: FixtureStore { service.pipeline.store }
  package var scenario: String? { service.pipeline.scenario }

  /// Keeps `allSessions` from catching requests to the server, until the registration is removed.
  package func announce(_ origins: [Origin]) -> Registration { AllSessions.exempt(origins) }

  package func inject(_ script: ReplyScript, into pattern: RequestPattern, times: Int?) -> Registration {
    service.inject(Fault(script: script), into: pattern, times: times)
  }

  /// The next request to name it finds it closed.
  package func forgetGate(named name: String) { service.pipeline.files.player.forgetGate(named: name) }

  /// The file that answered, from its root.
  package func relativePath(of entry: JournalEntry) -> String? {
    entry.path.map { path in store.roots.first { path.hasPrefix($0.path + "/") }?.relativePath(of: path) ?? path }
  }

  /// Through it the service's `idle()` and `goOffline()` see the request.
  package func runner(method: String, url: URL) -> RequestRunner {
    RequestRunner(method: method, url: url, running: service.client.running)
  }

  /// One hop's reply. A redirect is not followed.
  /// - Parameter mayFetch: False makes this one request as if offline.
  package func answer(_ request: HTTPRequest, in runner: RequestRunner?, mayFetch: Bool, edit: ReplyEdit? = nil)
    -> Answer
  {
    var request = request
    request.isFromAnotherProcess = true
    return service.pipeline.answer(request, in: runner, purpose: mayFetch ? .load : .loadLocally, edit: edit)
  }

  /// What would answer now. It throws a `URLError` for a miss.
  package func look(at request: HTTPRequest) throws -> Resolution { try service.pipeline.look(at: request) }

  package func missReport(for request: HTTPRequest) throws -> MissReport {
    var key = try RequestKey(request, rules: store.rules)
    key.sent = sent(request)
    return MissReport(url: request.url, key: key, store: store)
  }

  /// The request, in the service's present circumstances.
  package func sent(_ request: HTTPRequest) -> SentRequest { service.pipeline.sent(request, rules: store.rules) }

  /// The time in templates. Nil for the real one.
  package var now: Date? { service.pipeline.files.now }

  /// Nil unless the service records.
  package var ledger: SecretLedger? { service.pipeline.recorder?.run.ledger }

  /// Learns the credentials in a request that is no exchange of its own.
  package func learn(from key: RequestKey) throws {
    try service.pipeline.recorder?.run.learn(from: key, rules: store.rules)
  }
}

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

  /// Waits a moment for clean-up that the test has not waited for: on replay while its recording has more replies, and
  /// in the modes that record while requests are under way.
  package func awaitLastRequests(patience: Duration? = nil) async {
    var unplayed = pipeline.recorder?.saver.replaces == true ? [] : pipeline.store.ownRecordedPaths
    var isMoving = true
    while case let count = unplayed.count, count > 0, isMoving {
      let moved = try? await Polling.wait(timeout: .milliseconds(100)) {
        unplayed.subtract(pipeline.files.usage.paths)
        return unplayed.count < count
      }
      isMoving = moved == true
    }
    guard let recorder = pipeline.recorder else { return }
    _ = try? await Polling.wait(timeout: patience ?? Recorder.patience) {
      client.running.runners.isEmpty && client.running.hasBeenIdle(for: .milliseconds(10)) && recorder.isIdle
    }
  }

  /// Saves what the test has fetched, if it has passed.
  package func endTest(passed: Bool) throws { try pipeline.recorder?.endTest(saving: passed) }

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

// All that LocalResourcesOpenAPI needs beyond the public API.
extension FixtureService {
  package var fetchedCount: Int { journal.count { $0.tier == .network } }

  /// - Parameter mayFetch: False keeps every request off the network, even one for a `passthrough` host.
  package func intercept(mayFetch: Bool, _ see: @escaping Interceptor) -> Registration {
    pipeline.intercept(mayFetch: mayFetch, see)
  }

  /// Returns what brings the sequences, slots, cookies and journal back to where they are now.
  package func checkpoint() -> () -> Void {
    let steps = pipeline.files.playback.checkpoints() + [client.cookies.checkpoint(), pipeline.journal.checkpoint()]
    return { for step in steps { step() } }
  }
}
