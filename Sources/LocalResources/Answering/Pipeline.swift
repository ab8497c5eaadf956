import Foundation

/// Answers one hop, for every door: faults, then stubs, then files, then the network.
package final class Pipeline: Sendable {
  package let store: FixtureStore
  package let mode: FixtureMode
  package let journal: Journal
  package let running: RunningRequests = RunningRequests()
  let stubs: PatternTable<Stub> = PatternTable()
  let faults: PatternTable<Fault> = PatternTable()
  let player: FaultPlayer
  let positions: SequencePositions = SequencePositions()
  let usage: Usage
  let clientStorage: ClientStorage = ClientStorage()
  private let recorder: Recorder?
  private let transport: any Transport

  init(store: FixtureStore, mode: FixtureMode, recorder: Recorder?, options: FixtureOptions) {
    self.store = store
    self.mode = mode
    self.recorder = recorder
    transport = options.transport ?? Transports.standard
    player = FaultPlayer(clock: options.clock)
    journal = Journal(logs: options.environment.isOn("FIXTURES_LOG"))
    usage = Usage(environment: options.environment)
  }

  package typealias Edit = @Sendable (HTTPReply) throws -> HTTPReply

  /// - Parameters:
  ///   - mayUseNetwork: False makes this one request as if offline, `passthrough` hosts included.
  ///   - edit: Changes a stub's or a file's whole reply, before ranges, conditions and faults apply to it.
  package func answer(
    _ request: HTTPRequest, in runner: RequestRunner? = nil, mayUseNetwork: Bool = true, edit: Edit? = nil
  )
    -> Answer
  {
    let key: RequestKey
    do { key = try RequestKey(request, rules: store.rules) } catch { return .failed(URLError(wrapping: error)) }
    if mayUseNetwork && store.rules.hasPassthrough && store.rules.isPassthrough(key.url.origin) {
      return .pending { try await SessionTransport.shared.send(request) }
    }
    let hop: Hop = Hop(
      request: request, key: key, mayUseNetwork: mayUseNetwork, edit: edit,
      line: journal.open(request, key: key, rules: store.rules))
    runner?.observeFailure { [journal, line = hop.line] in journal.noteCallerGot($0, on: line) }
    let runsUserCode: Bool = stubs.hasPredicates || faults.hasPredicates
    return journal.track(
      runsUserCode ? .pending { try await self.withFaults(hop).reply() } : withFaults(hop), on: hop.line)
  }

  private final class Hop: Sendable {
    let request: HTTPRequest
    let key: RequestKey
    let mayUseNetwork: Bool
    let edit: Edit?
    let line: Journal.Line

    init(request: HTTPRequest, key: RequestKey, mayUseNetwork: Bool, edit: Edit?, line: Journal.Line) {
      self.request = request
      self.key = key
      self.mayUseNetwork = mayUseNetwork
      self.edit = edit
      self.line = line
    }

    func served(_ reply: HTTPReply) throws -> HTTPReply { try (edit?(reply) ?? reply).served(to: request) }
  }

  private func withFaults(_ hop: Hop) -> Answer {
    let hits: [PatternTable<Fault>.Hit] = faults.take(.max, for: hop.request, key: hop.key)
    guard !hits.isEmpty else { return source(hop) }
    return player.play(hits.reversed().reduce(Fault()) { $0.adding($1.value) }) { self.source(hop) }
  }

  private func source(_ hop: Hop) -> Answer {
    do {
      let hits: [PatternTable<Stub>.Hit] = stubs.take(1, for: hop.request, key: hop.key)
      return try hits.isEmpty ? fromFilesOrNetwork(hop) : fromStub(hits[0], hop)
    } catch {
      return .failed(URLError(wrapping: error))
    }
  }

  private func fromStub(_ hit: PatternTable<Stub>.Hit, _ hop: Hop) throws -> Answer {
    hop.line.answered(by: .stub)
    switch hit.value {
    case .replies(let steps): return try play(steps, of: hit.id, hop)
    case .closure(let closure):
      return .pending {
        let reply: StubReply = try await closure(
          StubRequest(request: hop.request.urlRequest, parameters: hit.parameters))
        return try await self.play(reply.steps, of: hit.id, hop).reply()
      }
    }
  }

  private func play(_ steps: [StubReply], of stub: Int, _ hop: Hop) throws -> Answer {
    let step: StubReply = steps[positions.next(in: "stub \(stub)", count: steps.count, for: hop.request)]
    switch step.content {
    case .reply(let reply): return player.replay(try hop.served(reply), fault: step.fault)
    case .invalid(let error): throw error
    case .sequence(let inner): return try play(inner, of: stub, hop)
    case .file(let path):
      let (file, root): (FixtureFile, FixtureRoot) = try store.file(at: path)
      hop.line.answered(by: .stub, file: file.path)
      try usage.note(file.path, in: root, of: store)
      let loaded: LoadedFixture = try store.consistently(repairs: true) {
        try file.load(urlExtension: hop.key.url.fileExtension)
      }
      let fault: Fault? = step.fault.map { loaded.fault?.adding($0) ?? $0 } ?? loaded.fault
      return player.replay(try hop.served(loaded.reply), fault: fault)
    }
  }

  private func fromFilesOrNetwork(_ hop: Hop) throws -> Answer {
    let recorder: Recorder? = hop.mayUseNetwork ? recorder : nil
    // The read may be repeated, but the sequence must move on only once.
    var position: Int?
    return try store.consistently(repairs: true) { tops in
      let match: Match? = try store.resolve(
        hop.key, tops: tops, usesPathTier: recorder == nil, onlyScenario: recorder?.scenario != nil)
      switch try recorder?.decide(hop.key, continuesBody: hop.request.continuesBody, match: match) ?? match.map(
        Recorder.Decision.replay) ?? .fetch(nil)
      {
      case .fetch(let subject): return try fromNetwork(hop, savingAs: subject)
      case .replay(let match):
        let first: FixtureFile = match.files[0]
        let isPeek: Bool = hop.key.method == "HEAD" && first.name.method != "HEAD"
        let index: Int =
          position ?? positions.next(in: first.path, count: match.files.count, for: hop.request, isPeek: isPeek)
        position = index
        let file: FixtureFile = match.files[min(index, match.files.count - 1)]
        hop.line.answered(by: match.tier, file: file.path)
        try usage.note(file.path, in: match.root, of: store)
        let loaded: LoadedFixture = try file.load(urlExtension: hop.key.url.fileExtension)
        return player.replay(try hop.served(loaded.reply), fault: loaded.fault)
      }
    }
  }

  private func fromNetwork(_ hop: Hop, savingAs subject: RecordingRun.Subject?) throws -> Answer {
    guard mode != .offline && hop.mayUseNetwork else {
      throw MissReport(url: hop.request.url, key: hop.key, store: store, stubs: stubs.patterns).error
    }
    hop.line.answered(by: .network)
    return .pending { [recorder, transport] in
      guard let recorder, let subject else { return try await transport.send(hop.request) }
      return try await recorder.fetch(hop.request, savingAs: subject, over: transport)
    }
  }
}
