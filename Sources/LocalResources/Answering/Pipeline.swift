import Foundation
import LocalResourcesNetwork

/// Answers one hop, for every way in: it applies the faults, asks the sources in order, and keeps the journal.
final class Pipeline: Sendable {
  /// All that depends on the scenario.
  private final class Stage: Sendable {
    let scenario: String?
    let store: FixtureStore
    let sources: [any AnswerSource]

    init(folders: FolderSetUp, mode: FixtureMode, options: FixtureOptions, stubs: StubSource, files: FileSource) throws
    {
      let (store, recorder): (FixtureStore, Recorder?) = try folders.open(mode: mode, options: options)
      let transport: any Transport = options.transport ?? Transports.standard
      var sources: [any AnswerSource] = [stubs]
      if let recorder { sources.append(RecordingSource(recorder: recorder, files: files, transport: transport)) }
      sources.append(files)
      if mode == .online { sources.append(NetworkSource(transport: transport)) }
      scenario = options.scenario
      self.store = store
      self.sources = sources
    }
  }

  let mode: FixtureMode
  let journal: Journal
  let faults: PatternTable<Fault> = .init()
  let files: FileSource
  let stubs: PatternTable<Stub>
  private let stage: Synchronized<Stage>
  private let makeStage: @Sendable (String?) throws -> Stage

  var store: FixtureStore { stage.current.store }
  var scenario: String? { stage.current.scenario }

  /// - Parameter mode: With `FIXTURES_MODE` applied already.
  init(roots: [FixtureRoot], mode: FixtureMode, options: FixtureOptions) throws {
    let folders = try FolderSetUp(roots, mode: mode, environment: options.environment)
    let files = FileSource(player: FaultPlayer(clock: options.clock), usage: Usage(environment: options.environment))
    let stubSource = StubSource(files: files)
    self.mode = mode
    self.files = files
    stubs = stubSource.stubs
    journal = Journal(logs: options.environment.isOn("FIXTURES_LOG"))
    makeStage = { scenario in
      var options: FixtureOptions = options
      options.scenario = scenario
      return try Stage(folders: folders, mode: mode, options: options, stubs: stubSource, files: files)
    }
    stage = Synchronized(try makeStage(options.scenario))
  }

  func setScenario(_ name: String?) throws {
    let new: Stage = try makeStage(name)
    stage.withLock { $0 = new }
  }

  /// - Parameter mayUseNetwork: False makes this one request as if offline, `passthrough` hosts included.
  func answer(_ http: HTTPRequest, in runner: RequestRunner? = nil, mayUseNetwork: Bool = true, edit: ReplyEdit? = nil)
    -> Answer
  {
    let stage: Stage = stage.current
    let store: FixtureStore = stage.store
    let key: RequestKey
    do { key = try RequestKey(http, rules: store.rules) } catch { return .failed(error) }
    if mayUseNetwork && store.rules.hasPassthrough && store.rules.isPassthrough(key.url.origin) {
      return Answer.pending { try await SessionTransport.shared.send(http) }.then { .ready(try edit?($0, true) ?? $0) }
    }
    let line: Journal.Line = journal.open(http, key: key, rules: store.rules)
    runner?.observeFailure { [journal, store] in
      journal.noteCallerGot($0, on: line, forgivesMiss: !store.testRoots.isEmpty)
    }
    let request = KeyedRequest(
      http, key: key, store: store, mayUseNetwork: mayUseNetwork, edit: edit, journalLine: line)
    let runsUserCode: Bool = stubs.hasPredicates || faults.hasPredicates
    return journal.track(
      runsUserCode ? .pending { try await self.withFaults(request, stage).reply() } : withFaults(request, stage),
      on: line)
  }

  private func withFaults(_ request: KeyedRequest, _ stage: Stage) -> Answer {
    let hits: [PatternTable<Fault>.Hit] = faults.take(.max, for: request.http, key: request.key)
    guard !hits.isEmpty else { return ask(stage.sources, request) }
    return files.player.play(hits.reversed().reduce(Fault()) { $0.adding($1.value) }) {
      self.ask(stage.sources, request)
    }
  }

  private func ask(_ sources: [any AnswerSource], _ request: KeyedRequest) -> Answer {
    do {
      var index = 0
      while index < sources.count {
        if let offer = try sources[index].offer(for: request) {
          request.journalLine.answered(by: offer.tier, file: offer.file)
          return offer.answer
        }
        index &+= 1
      }
    } catch {
      return .failed(error)
    }
    let patterns: [String] = stubs.patterns.map(\.description)
    return .failed(MissReport(url: request.http.url, key: request.key, store: request.store, stubs: patterns).error)
  }
}
