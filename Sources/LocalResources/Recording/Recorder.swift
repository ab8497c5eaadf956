import Foundation

/// Decides what the `record` and `rerecord` modes fetch, and where it belongs.
final class Recorder: Sendable {
  enum Decision {
    case replay(Match)
    case fetch(Subject)
  }

  /// A request that is due to be fetched, as the app will make it on replay.
  struct Subject {
    let key: RequestKey
    let traits: RequestTraits
    /// Tells requests apart by all that their key and their conditions leave out, but for what is ignored.
    let unmarked: [String]
    var root: FixtureRoot
    var area: Transaction.Area
    /// Whether an image, a font or media would go to the shared folders instead.
    var mayBeShared: Bool = false
    /// The files that answer it now, and that a new recording is to replace.
    var outdated: [FixtureFile] = []

    var isPerTest: Bool { if case .test = area { true } else { false } }

    func tapeID(for conditions: Conditions) -> RecordingRun.TapeID {
      RecordingRun.TapeID(root: root, area: area, key: key, conditions: conditions)
    }
  }

  let id: UUID = .init()
  /// The scenario that is being recorded by name.
  let scenario: String?
  let store: FixtureStore
  let replaces: Bool
  let run: RecordingRun
  private let root: FixtureRoot
  private let lockedFiles: Synchronized<[FixtureRoot: Set<String>]> = .init([:])

  init(root: FixtureRoot, scenario: String?, store: FixtureStore, replaces: Bool, run: RecordingRun) {
    self.root = root
    self.scenario = scenario
    self.store = store
    self.replaces = replaces
    self.run = run
  }

  /// Learns the request's credentials, and takes them out of what has been saved already.
  func subject(of request: HTTPRequest, key: RequestKey) throws -> Subject {
    let news = run.ledger.learn(RequestTraits(key, rules: store.rules, ledger: run.ledger).secrets)
    if !news.isEmpty { try run.saving.withLock { try $0.takeBack(news, run: run, rules: store.rules) } }
    let replayed = run.ledger.asOnReplay(request)
    let patchPaths = key.patchPaths
    var key = try replayed.map { try RequestKey($0, rules: store.rules) } ?? key
    key.patchPaths = patchPaths
    let query = store.rules.ignoresSomeParameters ? "" : (replayed ?? request).url.query ?? ""
    key.hide(knownTo: run.ledger)
    let path = key.url.path
    key = try storedKey(for: key)
    let test: Transaction.Area? = store.testRoots.first.map { .test($0.path.lastComponent) }
    return Subject(
      key: key, traits: RequestTraits(key, rules: store.rules, ledger: run.ledger),
      unmarked: (query.pieces(separatedBy: "&") + key.headers.values("Cookie") + [path]).sorted(), root: root,
      area: scenario.map { .scenario($0) } ?? test ?? .hosts, mayBeShared: scenario == nil && test != nil)
  }

  func decide(on subject: Subject, continuesBody: Bool, identities: Identities) throws -> Decision {
    var subject = subject
    let key = subject.key
    guard let all = try files(for: key) else { return .fetch(subject) }
    let chosen = try store.choose(from: all, for: key, identities: identities)
    guard all.tier == .url, all.files[0].method == key.method,
      scenario != nil || !store.scenarioRoots.contains(all.root)
    else {
      return chosen.map(Decision.replay) ?? .fetch(subject)
    }
    let variants = try Variant.all(in: all.files, for: key)
    let fitting = Variant.fitting(subject.traits, among: variants)
    let answering = fitting ?? variants.first { !$0.isRecorded && $0.files[0] === chosen?.files[0] }
    let isDue = try answering.map { try replaces && isReplaceable($0, in: all.root) } ?? true
    if store.roots.contains(all.root) {
      // What other tests have recorded may hold their state, so this test records its own.
      if subject.mayBeShared && !MediaType.isMedia(extension: all.files[0].name.ext) {
        guard let answering, !isDue, !answering.isRecorded else { return .fetch(subject) }
        return .replay(all.narrowed(to: answering))
      }
      subject.area = .hosts
      if !all.root.isBuildProduct { subject.root = all.root }
    }
    subject.mayBeShared = false
    // A file for any body is replaced as one, not joined by a file for this body.
    if (replaces || variants.contains(where: \.isRecorded)) && all.files[0].name.body == .any {
      subject = subject.forAnyBody
    }
    guard let answering else { return .fetch(subject) }
    if isDue { subject.outdated = answering.files }
    return isFetched(answering, for: subject, isDue: isDue, continuesBody: continuesBody)
      ? .fetch(subject) : .replay(all.narrowed(to: answering))
  }

  /// Whether the reply under a patch can be recorded without taking the patch's own name.
  func recordsApart(from patch: String) -> Bool {
    scenario == nil && store.scenarioRoots.contains { patch.hasPrefix($0.path + "/") }
  }

  /// A file that is locked, or that a person has scripted, is not the recorder's to replace.
  func isReplaceable(_ variant: Variant, in root: FixtureRoot) throws -> Bool {
    let locked = try lockedFiles.withLock { known in
      let files = try known[root] ?? LockfileText(in: root.path).lockedPaths
      known[root] = files
      return files
    }
    return try variant.files.allSatisfy { file in
      let isRecordedFailure =
        variant.isRecorded && file.path.contains("/\(FixturePath.tests)/") && FileStamp(path: file.path)?.size == 0
      return try !locked.contains(root.relativePath(of: file.path))
        && (isRecordedFailure || !file.sideFile().isScripted)
    }
  }

  /// Under the host's alias and the configuration's wildcards, unless the request has files of its own.
  private func storedKey(for key: RequestKey) throws -> RequestKey {
    let general = key.generalized(by: store.rules)
    guard key.alias != nil || general != nil else { return key }
    let found = try files(for: key)
    let named = found?.tier == .url ? key : general ?? key
    return found?.isAliased == false ? named : named.aliased ?? named
  }

  private func files(for key: RequestKey) throws -> Match? {
    for layer in scenario == nil ? [store.scenarioRoots, store.testRoots, store.roots] : [store.scenarioRoots] {
      if let match = try store.files(for: key, in: layer, isRecording: true) { return match }
    }
    return nil
  }

  private func isFetched(_ variant: Variant, for subject: Subject, isDue: Bool, continuesBody: Bool) -> Bool {
    guard variant.isRecorded, let conditions = variant.conditions else { return isDue }
    let tapeID = subject.tapeID(for: conditions)
    let passwords = variant.isRefusal ? [] : subject.traits.passwords
    return run.tapes.withLock { tapes in
      guard let tape = tapes[tapeID] else { return isDue || !passwords.isEmpty }
      if tape.isUnfitForLiveUse || (!passwords.isEmpty && !tape.passwords.contains(passwords)) { return true }
      if tape.owner != id { tapes[tapeID]?.hasOtherReaders = true }
      // A player asks for many ranges, and each would fetch the whole file again.
      return tape.owner == id && !continuesBody
    }
  }
}

extension Recorder.Subject {
  fileprivate var forAnyBody: Self {
    var general = key
    general.body = .any
    return Self(key: general, traits: traits, unmarked: unmarked, root: root, area: area)
  }
}
