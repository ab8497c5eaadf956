import Foundation
import LocalResourcesNetwork

/// In the modes that record, decides for each request between a file and the real server, so that a test never sees a
/// mixture of the server and of recordings that it has moved on from.
final class RecordingSource: AnswerSource {
  private struct State {
    /// Whether a test that has a folder of its own runs live. It is settled at its first request.
    var isLive: Bool?
    var hasClaimed: Bool = false
    var hasSentWrite: Bool = false
    /// Whether it has replayed a write or a stand-in, of which the server knows nothing.
    var isOutOfStep: Bool = false
    /// The keys that no file answered, so that all their files are this service's own.
    var fetchedKeys: Set<RequestKey> = []
    var fetchedVariants: [RequestKey: Set<Conditions>] = [:]
  }

  private enum Decision {
    case replay(Match)
    /// An edited write is sent all the same, since later replies depend on it.
    case sendAndReplay(Match)
    case fetch(RequestKey, ExchangeSaver.Destination)
    /// It is left to plain replay, and is a miss if that has no answer.
    case decline
  }

  private let recorder: Recorder
  private let files: FileSource
  private let transport: any Transport
  private let isNamed: @Sendable (String) -> Bool
  private let state: Synchronized<State> = .init(State())
  private var saver: ExchangeSaver { recorder.saver }
  private var run: RecordingRun { recorder.run }

  /// - Parameter isNamed: Whether a scenario is being recorded by name.
  init(recorder: Recorder, files: FileSource, transport: any Transport, isNamed: @escaping @Sendable (String) -> Bool) {
    self.recorder = recorder
    self.files = files
    self.transport = transport
    self.isNamed = isNamed
  }

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard request.purpose == .load else { return nil }
    try run.learn(from: request.key, rules: request.store.rules)
    var decision = Decision.decline
    let replayed = try files.offer(for: request) { _ in
      decision = try decide(on: request)
      switch decision {
      case .replay(let match), .sendAndReplay(let match): return match
      case .fetch, .decline: return nil
      }
    }
    if !request.http.isSafe {
      let isSent = if case .sendAndReplay = decision { true } else { false }
      recorder.noteUnsafeRequest(isUnheldWrite: isSent)
    }
    switch (decision, replayed) {
    case (.fetch(let key, let destination), _):
      try noteSending(request)
      return recorder.fetch(request, as: key, to: destination, over: transport)
    case (.sendAndReplay, let offer?):
      try noteSending(request)
      let answer = Answer.pending { [transport] in
        _ = try await transport.send(request.http).body.collect()
        return try await offer.answer.reply()
      }
      return Offer(tier: offer.tier, file: offer.file, answer: answer)
    default: return replayed
    }
  }

  private func decide(on request: KeyedRequest) throws -> Decision {
    let store = request.store
    let area = area(in: store)
    // The reply under a patch would take the patch's own name, or hide it.
    let isUnderScenario = { (path: String) in store.scenarioRoots.contains { path.hasPrefix($0.path + "/") } }
    guard request.key.patchPaths.allSatisfy({ !area.isScenario && isUnderScenario($0) }) else { return .decline }
    if case .test(let name) = area { try claim(name) }
    let key = try recorder.storedKey(for: request.http, key: request.key, in: store)
    let traits = RequestTraits(key, rules: store.rules, ledger: run.ledger)
    var destination = ExchangeSaver.Destination(store: store, area: area)
    var isKnown = false
    let layers =
      state.withLock { $0.fetchedKeys.contains(key) } ? [] : area.isScenario ? [store.scenarioRoots] : store.layers
    for layer in layers {
      guard let all = try store.files(for: key, in: layer, isRecording: true) else { continue }
      isKnown = true
      let chosen = try store.choose(from: all, for: key, identities: files.playback.identities)
      let mayBeRecorded = all.tier == .url && all.files[0].method == key.method
      let isLaidOnTop = !area.isScenario && layer == store.scenarioRoots
      guard mayBeRecorded && !isLaidOnTop else {
        // A recorded GET would answer a HEAD, for one, with what the server may no longer say.
        guard let chosen, try isLaidOnTop || !runsLive(in: area, store) || !Author(of: chosen.files).isRecording else {
          continue
        }
        return .replay(chosen)
      }
      let variants = try Variant.all(in: all.files, for: key)
      let answering = variants.first { $0.files[0] === chosen?.files[0] }
      let takesAnyCredential = area.isTest && !isLive(in: store) || answering?.isRecorded == false
      let asDescribed = all.described.map { RequestTraits($0.key, rules: store.rules, ledger: run.ledger) }
      guard
        let variant = Variant.fitting(asDescribed ?? traits, among: variants) ?? (takesAnyCredential ? answering : nil),
        !isFetched(key, traits: traits)
      else { continue }
      if let decision = try decide(on: variant, of: all, for: request, area: area) { return decision }
      if saver.replaces && !area.isTest { destination.outdated = outdatedFiles(of: variant, for: key, in: area) }
    }
    if area.isTest && !isLive(in: store), let borrowed = try files.borrow(for: request) {
      return replay(borrowed, to: request)
    }
    let mayGoLive = !area.isTest || isLive(in: store) || request.http.onlyReads
    guard recorder.test == nil || (mayGoLive && !state.withLock({ $0.isOutOfStep })) else { return .decline }
    state.withLock { state in
      if !isKnown { state.fetchedKeys.insert(key) }
      state.fetchedVariants[key, default: []].insert(Conditions(traits, status: 200, varying: []))
    }
    return .fetch(key, destination)
  }

  /// Nil if the variant does not answer.
  private func decide(on variant: Variant, of all: Match, for request: KeyedRequest, area: Transaction.Area) throws
    -> Decision?
  {
    let match = all.narrowed(to: variant)
    let hasSentWrite = state.withLock { $0.hasSentWrite }
    let isLive = runsLive(in: area, request.store)
    if !area.isTest && variant.isRecorded && !variant.isRefusal && Self.triesPassword(request) { return nil }
    if !area.isTest && run.hasWritten(variant.files[0]) {
      // It is another test's, and may hold that one's state.
      let isHarmless = request.http.onlyReads && !hasSentWrite && !variant.wasLeftOpen && !match.holdsStandIn
      return isHarmless && variant.status != 401 && all.described?.fit.hasSlots != true ? .replay(match) : nil
    }
    let author = try Author(of: variant.files)
    let isRecorded = try author.isRecording || (!area.isTest && saver.replaces && saver.isReplaceable(variant))
    guard isRecorded else {
      if try saver.replaces && !request.store.testRoots.contains(all.root) && !saver.isLocked(variant) {
        run.say("kept \(variant.files[0].path), which a person has made or edited. Delete it to record it again.")
      }
      guard author == .editor else { return .replay(match) }
      guard isLive else { return replay(match, to: request) }
      return request.http.onlyReads || request.http.opensSocket ? .replay(match) : .sendAndReplay(match)
    }
    let isShort = !area.isTest && variant.wasLeftOpen
    return isLive || isShort ? nil : replay(match, to: request)
  }

  /// A recording keeps no trace of a password that works, so only the server can tell it from a wrong one. That is asked
  /// where it changes nothing, which rules out a sign-up.
  private static func triesPassword(_ request: KeyedRequest) -> Bool {
    let leaf = request.key.url.leaf.lowercased().filter(\.isLetter)
    let isSignIn = ["login", "signin", "session", "token", "auth"].contains(where: leaf.holds)
    return (isSignIn || request.http.onlyReads) && RequestTraits(request.key, rules: request.store.rules).hasPassword
  }

  /// Those under an earlier format's name for the key, which would go on answering in the new recording's place.
  private func outdatedFiles(of variant: Variant, for key: RequestKey, in area: Transaction.Area) -> [FixtureFile] {
    let first = variant.files[0]
    let isInArea = first.path.hasPrefix(saver.root.path + "/" + area.prefix)
    return isInArea && key.hasNewerName(than: first.name) && !run.hasWritten(first) ? variant.files : []
  }

  private func replay(_ match: Match, to request: KeyedRequest) -> Decision {
    if !request.http.onlyReads || match.holdsStandIn { state.withLock { $0.isOutOfStep = true } }
    return .replay(match)
  }

  private func claim(_ name: String) throws {
    guard let test = recorder.test, !state.withLock({ $0.hasClaimed }) else { return }
    try run.claim("\(saver.root.path)/\(FixturePath.tests)/\(name)", for: test, isRecording: true)
    state.withLock { $0.hasClaimed = true }
  }

  private func area(in store: FixtureStore) -> Transaction.Area {
    if let scenario = store.scenarioRoots.first?.path.lastComponent, isNamed(scenario) { return .scenario(scenario) }
    return store.testRoots.first.map { .test($0.path.lastComponent) } ?? .hosts
  }

  /// Whether no recording answers any more. Where recordings are shared, a test runs live from its first write.
  private func runsLive(in area: Transaction.Area, _ store: FixtureStore) -> Bool {
    if area.isTest { return isLive(in: store) }
    return saver.replaces || (recorder.test != nil && state.withLock { $0.hasSentWrite })
  }

  private func isLive(in store: FixtureStore) -> Bool {
    state.withLock { state in
      let isLive = state.isLive ?? (saver.replaces || !store.hasOwnRecording)
      state.isLive = isLive
      return isLive
    }
  }

  private func isFetched(_ key: RequestKey, traits: RequestTraits) -> Bool {
    state.withLock { $0.fetchedVariants[key]?.contains(Conditions(traits, status: 200, varying: [])) == true }
  }

  /// The server would refuse a token that came from a replayed file, and its refusal would be saved.
  private func noteSending(_ request: KeyedRequest) throws {
    let http = request.http
    let isBlanked = ([http.url.absoluteString] + http.headers.fields.map(\.value)).contains {
      $0.holds(Secrets.placeholder)
    }
    guard !isBlanked && !http.carriesStandIn else {
      throw FixtureError(
        "\(request.key) cannot be recorded: it carries a secret that an earlier recording blanked. To get a real one, "
          + "delete any sign-in that you have edited, and run \(recorder.test?.command(.rerecord) ?? "with FIXTURES_MODE=rerecord")"
      )
    }
    if !http.onlyReads { state.withLock { $0.hasSentWrite = true } }
  }
}

extension Match {
  fileprivate var holdsStandIn: Bool { files.contains { $0.firstStandIn != nil } }
}
