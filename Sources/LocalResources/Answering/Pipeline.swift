import Foundation
import LocalResourcesNetwork

/// Answers one hop, for every way in: it applies the faults, asks the sources in order, and keeps the journal.
final class Pipeline: Sendable {
  /// All that depends on the scenario.
  private struct Stage {
    let scenario: String?
    let store: FixtureStore
    let sources: [any AnswerSource]
    var interception: (see: Interceptor, mayFetch: Bool)?
  }

  let mode: FixtureMode
  let journal: Journal
  let faults: PatternTable<Fault> = .init()
  let patches: PatternTable<ReplyPatch> = .init()
  let files: FileSource
  let recorder: Recorder?
  private let test: TestIdentity?
  private let environment: Environment
  private let stubSource: StubSource
  private let stage: Synchronized<Stage>
  private let makeStage: @Sendable (String?) throws -> Stage

  var stubs: PatternTable<Stub> { stubSource.stubs }
  var store: FixtureStore { stage.current.store }
  var scenario: String? { stage.current.scenario }

  /// The stubs, faults and patches that never applied, though a request nearly fitted them, each explained.
  var unappliedScripts: [String] {
    let secrets = store.rules.secrets
    func explain<Value>(_ kind: String, in table: PatternTable<Value>) -> [String] {
      table.slips.map { slip in
        Wording.printable(
          "The \(kind) for \(secrets.redact(link: slip.pattern.description)) never applied, and "
            + "\(slip.method) \(store.rules.shown(slip.url)) nearly fitted it. A pattern's path starts at the host, and "
            + "its host and query must fit too. Mend the pattern, or remove the \(kind).")
      }
    }
    return explain("stub", in: stubs) + explain("fault", in: faults) + explain("patch", in: patches)
  }

  /// - Parameter mode: With `FIXTURES_MODE` applied already.
  init(roots: [FixtureRoot], mode: FixtureMode, options: FixtureOptions) throws {
    let folders = try FolderSetUp(roots, mode: mode, environment: options.environment)
    let files = FileSource(
      playback: options.test?.playback ?? Playback(), player: FaultPlayer(clock: options.clock),
      usage: Usage(environment: options.environment), evidence: options.recordingRun.evidence,
      now: try options.now ?? TemplateTime.fixed(by: options.environment), mayBorrow: mode != .online)
    let stubSource = StubSource(files: files, isRecording: mode.isRecording)
    self.mode = mode
    self.files = files
    self.stubSource = stubSource
    journal = Journal(logs: options.environment.isOn("FIXTURES_LOG"))
    let transport = options.transport ?? Transports.standard
    let isRecorded: @Sendable (String) -> Bool = {
      mode.isRecording && (options.recordsScenario || options.environment["FIXTURES_RECORD_SCENARIO"] == $0)
    }
    test = options.test
    environment = options.environment
    if mode.isRecording { options.recordingRun.learn(from: options.environment) }
    recorder = folders.target.map { root in
      let new = Recorder(root: root, mode: mode, run: options.recordingRun, test: options.test)
      return options.test?.adopt(new) ?? new
    }
    let recording = recorder.map {
      RecordingSource(recorder: $0, files: files, transport: transport, isNamed: isRecorded)
    }
    makeStage = { scenario in
      let store = try folders.open(scenario: scenario, isRecorded: scenario.map(isRecorded) == true, options: options)
      var sources: [any AnswerSource] = [stubSource]
      if let recording { sources.append(recording) }
      sources.append(files)
      if store.rules.usesPlaceholders { sources.append(PlaceholderSource()) }
      if mode == .online { sources.append(NetworkSource(transport: transport)) }
      return Stage(scenario: scenario, store: store, sources: sources)
    }
    stage = Synchronized(try makeStage(options.scenario))
  }

  /// One that is offline, and has no folder and no settings.
  convenience init() {
    var options = FixtureOptions()
    options.environment = Environment([:])
    do { try self.init(roots: [], mode: .offline, options: options) } catch {
      preconditionFailure("Only a folder or a variable can be at fault, and there is none.")
    }
  }

  func setScenario(_ name: String?) throws {
    var new = try makeStage(name)
    stage.withLock { stage in
      new.interception = stage.interception
      stage = new
    }
  }

  func intercept(mayFetch: Bool, _ see: @escaping Interceptor) -> Registration {
    let former = stage.current.interception
    stage.withLock { $0.interception = (see, mayFetch) }
    return Registration { [stage] in stage.withLock { $0.interception = former } }
  }

  func answer(
    _ http: HTTPRequest, in runner: RequestRunner? = nil, purpose: KeyedRequest.Purpose = .load, edit: ReplyEdit? = nil
  ) -> Answer {
    let stage = stage.current
    let store = stage.store
    let purpose = stage.interception?.mayFetch == false ? .loadLocally : purpose
    var key: RequestKey
    do { key = try RequestKey(http, rules: store.rules) } catch { return .failed(error) }
    if purpose == .load && store.rules.isPassthrough(key.url.origin) {
      let send = http.sendAsItsSession ?? SessionTransport.shared.send
      return Answer.pending { try await send(http) }.then { .ready(try edit?($0, true) ?? $0) }
    }
    let line = journal.open(http, key: key, rules: store.rules)
    runner?.observeFailure { [journal] in journal.noteCallerGot($0, on: line, forgivesMiss: !store.testRoots.isEmpty) }
    key.sent = sent(http, rules: store.rules)
    let request = KeyedRequest(http, key: key, store: store, purpose: purpose, edit: edit, journalLine: line)
    request.interceptor = stage.interception?.see
    guard stubs.hasPredicates || faults.hasPredicates || patches.hasPredicates else {
      return journal.track(askWithScripts(request, on: stage), on: line)
    }
    return journal.track(.pending { try await self.askWithScripts(request, on: stage).reply() }, on: line)
  }

  /// What would answer now, for a caller that only asks. The journal does not see it.
  /// - Throws: A `URLError` that explains a miss.
  func look(at http: HTTPRequest) throws -> Resolution {
    let stage = stage.current
    var key = try RequestKey(http, rules: stage.store.rules)
    key.sent = sent(http, rules: stage.store.rules)
    let line = Journal.Line(JournalEntry(sent: http, key: key, rules: stage.store.rules))
    let request = KeyedRequest(http, key: key, store: stage.store, purpose: .look, journalLine: line)
    switch askWithScripts(request, on: stage) {
    case .ready(let reply):
      let matches = request.layers.map(\.match) + (request.match.map { [$0] } ?? [])
      return Resolution(reply: reply, tier: line.entry.tier ?? .stub, matches: matches, features: line.entry.features)
    case .failed(let error): throw error
    case .pending: throw FixtureError("A stub's closure answers \(key), and has to be awaited. Use data(for:).")
    }
  }

  func sent(_ http: HTTPRequest, rules: KeyRules) -> SentRequest {
    SentRequest(
      http, rules: rules, bindings: files.playback.bindings, evidence: files.evidence,
      clocks: files.now.map { [$0, Date()] } ?? [Date()], mayStartOver: http.isFromAnotherProcess && !mode.isRecording)
  }

  /// With the patches and faults that the test has added.
  private func askWithScripts(_ request: KeyedRequest, on stage: Stage) -> Answer {
    guard !patches.isUnused || !faults.isUnused else { return askWithStubs(request, on: stage) }
    let isLook = request.purpose == .look
    let changes =
      request.http.opensSocket ? [] : patches.take(.max, for: request.http, key: request.key, isLook: isLook)
    for hit in changes { request.add(hit.value) }
    let hits = isLook ? [] : faults.take(.max, for: request.http, key: request.key)
    guard !hits.isEmpty else { return askWithStubs(request, on: stage) }
    let fault = hits.reversed().reduce(Fault()) { $0.adding($1.value) }
    return files.player.play(fault) { self.askWithStubs(request, on: stage) }
  }

  private func askWithStubs(_ request: KeyedRequest, on stage: Stage) -> Answer {
    guard let runClosure = stubSource.choose(for: request) else { return Answer { try ask(request, on: stage) } }
    return .pending {
      try await runClosure()
      return try await self.ask(request, on: stage).reply()
    }
  }

  private func ask(_ request: KeyedRequest, on stage: Stage) throws -> Answer {
    for source in stage.sources {
      guard let offer = try source.offer(for: request) else { continue }
      guard let top = request.layers.first else {
        request.journalLine.answered(by: offer.tier, file: offer.file)
        return offer.answer
      }
      request.journalLine.answered(by: top.match.tier, file: top.file.path)
      let faults = request.purpose == .look ? [] : request.layers.compactMap(\.fault)
      return faults.reversed().reduce(offer.answer) { answer, fault in files.player.play(fault) { answer } }
    }
    if let lowest = request.layers.last { throw lowest.recipe.nothingUnder(request.key) }
    let patterns = stubs.patterns.map(\.description)
    let mayAddToIt = !request.store.hasOwnRecording && !mode.isRecording
    let command = test?.command(mayAddToIt ? .record : .rerecord)
    throw MissReport(
      url: request.http.url, key: request.key, store: request.store, stubs: patterns, recordingCommand: command,
      environment: environment
    ).error
  }
}

/// The first reply that a request would get, with templates filled and patches applied.
package struct Resolution: Sendable {
  package let reply: HTTPReply
  package let tier: FixtureTier
  /// The topmost first, so all but the last are patches. A stub or a placeholder has none.
  package let matches: [Match]
  package let features: [Feature]

  /// The file that holds the reply as it is, if one does.
  var storedFile: String? {
    guard let path = matches.first?.files[0].path, features.allSatisfy({ $0 == .wildcard }) else { return nil }
    return FileStamp(path: path)?.size == reply.body.length ? path : nil
  }
}
