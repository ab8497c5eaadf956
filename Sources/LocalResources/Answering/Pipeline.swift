import Foundation
import LocalResourcesNetwork

/// Answers one hop, for every way in: it applies the faults, asks the sources in order, and keeps the journal.
final class Pipeline: Sendable {
  let mode: FixtureMode
  let journal: Journal
  let faults: PatternTable<Fault> = .init()
  let patches: PatternTable<ReplyPatch> = .init()
  let files: FileSource
  let stubs: PatternTable<Stub>
  private let stage: Synchronized<Stage>
  private let makeStage: @Sendable (String?) throws -> Stage

  var store: FixtureStore { stage.current.store }
  var scenario: String? { stage.current.scenario }

  /// The stubs, faults and patches that never applied, though a request nearly fitted them, each explained.
  var unappliedScripts: [String] {
    let secrets: Secrets = store.rules.secrets
    func explain<Value>(_ kind: String, in table: PatternTable<Value>) -> [String] {
      table.slips.map { slip in
        Wording.printable(
          "The \(kind) for \(secrets.redact(link: slip.pattern.description)) never applied, and "
            + "\(slip.method) \(secrets.redact(slip.url)) nearly fitted it. A pattern's path starts at the host, and "
            + "its host and query must fit too. Mend the pattern, or remove the \(kind).")
      }
    }
    return explain("stub", in: stubs) + explain("fault", in: faults) + explain("patch", in: patches)
  }

  /// - Parameter mode: With `FIXTURES_MODE` applied already.
  init(roots: [FixtureRoot], mode: FixtureMode, options: FixtureOptions) throws {
    let folders = try FolderSetUp(roots, mode: mode, environment: options.environment)
    let files = FileSource(
      player: FaultPlayer(clock: options.clock), usage: Usage(environment: options.environment),
      now: try options.now ?? TemplateTime.fixed(by: options.environment))
    let stubSource = StubSource(files: files)
    self.mode = mode
    self.files = files
    stubs = stubSource.stubs
    journal = Journal(logs: options.environment.isOn("FIXTURES_LOG"))
    makeStage = { scenario in
      var options: FixtureOptions = options
      options.scenario = scenario
      let (store, recorder): (FixtureStore, Recorder?) = try folders.open(mode: mode, options: options)
      let transport: any Transport = options.transport ?? Transports.standard
      var sources: [any AnswerSource] = [stubSource]
      if let recorder { sources.append(RecordingSource(recorder: recorder, files: files, transport: transport)) }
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
      return Answer.pending { try await (http.sendAsItsSession ?? SessionTransport.shared.send)(http) }.then {
        .ready(try edit?($0, true) ?? $0)
      }
    }
    let line: Journal.Line = journal.open(http, key: key, rules: store.rules)
    runner?.observeFailure { [journal, store] in
      journal.noteCallerGot($0, on: line, forgivesMiss: !store.testRoots.isEmpty)
    }
    let request = KeyedRequest(
      http, key: key, stage: stage, mayUseNetwork: mayUseNetwork, edit: edit, journalLine: line)
    let answer: Answer =
      switch (stubs.contents, faults.contents, patches.contents) {
      case (.predicates, _, _), (_, .predicates, _), (_, _, .predicates):
        .pending { try await self.askWithScripts(request).reply() }
      case (_, .none, .none): ask(request)
      default: askWithScripts(request)
      }
    return journal.track(answer, on: line)
  }

  /// With the patches and faults that the test has added.
  private func askWithScripts(_ plain: KeyedRequest) -> Answer {
    let request: KeyedRequest = patches.take(.max, for: plain.http, key: plain.key).reduce(plain) { $0.under($1.value) }
    let hits: [PatternTable<Fault>.Hit] = faults.take(.max, for: request.http, key: request.key)
    guard !hits.isEmpty else { return ask(request) }
    return files.player.play(hits.reversed().reduce(Fault()) { $0.adding($1.value) }) { self.ask(request) }
  }

  private func ask(_ request: KeyedRequest) -> Answer {
    do {
      if let offer = try request.firstOffer() {
        request.journalLine.answered(by: offer.tier, file: offer.file)
        return offer.answer
      }
    } catch {
      return .failed(error)
    }
    let patterns: [String] = stubs.patterns.map(\.description)
    return .failed(MissReport(url: request.http.url, key: request.key, store: request.store, stubs: patterns).error)
  }
}
