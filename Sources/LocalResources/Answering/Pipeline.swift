import Foundation
import LocalResourcesNetwork

/// Answers one hop, for every way in: it applies the faults, asks the sources in order, and keeps the journal.
final class Pipeline: Sendable {
  let store: FixtureStore
  let mode: FixtureMode
  let journal: Journal
  let faults: PatternTable<Fault> = .init()
  let files: FileSource
  let stubs: PatternTable<Stub>
  private let sources: [any AnswerSource]

  init(store: FixtureStore, mode: FixtureMode, recorder: Recorder?, options: FixtureOptions) {
    let files = FileSource(player: FaultPlayer(clock: options.clock), usage: Usage(environment: options.environment))
    let stubSource = StubSource(files: files)
    let transport: any Transport = options.transport ?? Transports.standard
    var sources: [any AnswerSource] = [stubSource]
    if let recorder { sources.append(RecordingSource(recorder: recorder, files: files, transport: transport)) }
    sources.append(files)
    if mode == .online { sources.append(NetworkSource(transport: transport)) }
    self.store = store
    self.mode = mode
    self.files = files
    self.sources = sources
    stubs = stubSource.stubs
    journal = Journal(logs: options.environment.isOn("FIXTURES_LOG"))
  }

  /// - Parameter mayUseNetwork: False makes this one request as if offline, `passthrough` hosts included.
  func answer(_ http: HTTPRequest, in runner: RequestRunner? = nil, mayUseNetwork: Bool = true, edit: ReplyEdit? = nil)
    -> Answer
  {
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
      runsUserCode ? .pending { try await self.withFaults(request).reply() } : withFaults(request), on: line)
  }

  private func withFaults(_ request: KeyedRequest) -> Answer {
    let hits: [PatternTable<Fault>.Hit] = faults.take(.max, for: request.http, key: request.key)
    guard !hits.isEmpty else { return askSources(request) }
    return files.player.play(hits.reversed().reduce(Fault()) { $0.adding($1.value) }) { self.askSources(request) }
  }

  private func askSources(_ request: KeyedRequest) -> Answer {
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
    return .failed(MissReport(url: request.http.url, key: request.key, store: store, stubs: patterns).error)
  }
}
