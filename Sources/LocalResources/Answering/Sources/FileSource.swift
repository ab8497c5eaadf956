import Foundation

/// Answers from the fixture folders, and moves sequences on.
final class FileSource: AnswerSource {
  let playback: Playback
  let player: FaultPlayer
  let usage: Usage
  let evidence: Evidence
  /// The time in templates. Nil for the real one.
  let now: Date?
  /// Not while the real server answers too.
  private let mayBorrow: Bool

  init(playback: Playback, player: FaultPlayer, usage: Usage, evidence: Evidence, now: Date?, mayBorrow: Bool) {
    self.evidence = evidence
    self.playback = playback
    self.mayBorrow = mayBorrow
    self.now = now
    self.player = player
    self.usage = usage
  }

  func offer(for request: KeyedRequest) throws -> Offer? {
    let identities = request.purpose == .look ? Identities() : playback.identities
    let found = try offer(for: request) { tops in
      try request.store.resolve(request.key, tops: tops, identities: identities) ?? borrow(for: request)
    }
    if found == nil { noteIfWrite(request, answeredBy: nil) }
    return found
  }

  /// Until a test has written, what its own recording lacks may come from other tests'.
  func borrow(for request: KeyedRequest) throws -> Match? {
    guard mayBorrow, !playback.hasWritten.current, !request.store.testRoots.isEmpty else { return nil }
    return try request.store.borrowed(for: request.key, isSignIn: !request.http.onlyReads)
  }

  /// - Parameter find: Chooses the files, from the listings of the roots. It runs again under each patch.
  func offer(for request: KeyedRequest, find: (FixtureStore.Tops) throws -> Match?) throws -> Offer? {
    while let (match, file, loaded) = try read(for: request, find: find) {
      if let offer = try offer(file, loaded, of: match, for: request) { return offer }
    }
    return nil
  }

  /// Nil if the file is a patch, which the request then carries.
  /// - Parameter stub: The stub that names the file, if one does.
  func offer(
    _ file: FixtureFile, _ loaded: LoadedFixture, of match: Match, for request: KeyedRequest, stub: StubbedFile? = nil
  ) throws -> Offer? {
    if request.purpose != .look, try usage.note(file.path, in: match.root, of: request.store) {
      evidence.note(file)
    }
    if stub == nil { noteIfWrite(request, answeredBy: loaded.side) }
    var fault = loaded.side.script.map { Fault(script: $0).adding(stub?.fault ?? Fault()) } ?? stub?.fault
    var isRecorded: Bool { loaded.side.digest != nil || request.store.testRoots.contains(match.root) }
    if fault != nil && isRecorded { fault?.recordedIn = Wording.printable(file.path) }
    var reply = loaded.reply
    let fit = match.described?.fit
    if let recipe = try loaded.recipe ?? fit.flatMap({ try file.recipe(givingBack: $0.names, from: loaded) }) {
      request.journalLine.note(recipe.features)
      let path = stub?.parameters ?? file.wildcardValues(in: request.http.url)
      let values = TemplateValues(request: request.http, path: path, now: now)
      values.give(fit, bindings: playback.bindings)
      if recipe.isPatch {
        var patch = try recipe.patch(with: values)
        patch.status = stub?.status ?? patch.status
        patch.headers.replace(with: stub?.headers ?? [:])
        request.add(patch, from: KeyedRequest.Layer(match: match, file: file, recipe: recipe, fault: fault))
        return nil
      }
      reply = try recipe.reply(with: values)
    }
    if let stub {
      reply.status = stub.status ?? reply.status
      reply.headers.replace(with: stub.headers)
    }
    request.match = match
    let answer = Answer { try replay(reply, from: file.path, fault: fault, to: request) }
    return Offer(tier: match.tier, file: file.path, answer: answer)
  }

  /// A reply that never arrives is neither patched nor edited.
  func replay(_ reply: HTTPReply, from file: String? = nil, fault: Fault?, to request: KeyedRequest) throws -> Answer {
    if request.purpose == .look { return .ready(try request.served(reply, from: file)) }
    let sent =
      fault?.script.withholdsReply == true
      ? reply : try request.served(reply, from: file, isWhole: fault?.script.staysOpen != true)
    return player.replay(sent, fault: fault)
  }

  /// A sign-in that a recording knows for one is no write.
  private func noteIfWrite(_ request: KeyedRequest, answeredBy side: SideFile?) {
    guard !request.http.isSafe, request.purpose != .look else { return }
    playback.unsafeCount.withLock { $0 += 1 }
    let mayBeFirstWrite =
      side?.isAfterWrite != false && !playback.hasWritten.current && !request.store.testRoots.isEmpty
    if mayBeFirstWrite && !request.http.onlyReads { playback.hasWritten.withLock { $0 = true } }
  }

  private func read(for request: KeyedRequest, find: (FixtureStore.Tops) throws -> Match?) throws
    -> (Match, FixtureFile, LoadedFixture)?
  {
    // The read may be repeated, but the sequence must move on only once.
    var position = request.purpose == .look ? 0 : nil
    return try request.store.consistently(repairs: request.purpose != .look) { tops in
      guard let match = try take(for: request, find: { try find(tops) }) else { return nil }
      let index = position ?? advance(match, for: request)
      position = index
      let file = match.files[min(index, match.files.count - 1)]
      if match.isWildcard { request.journalLine.note([.wildcard]) }
      return (match, file, try file.load(urlExtension: request.key.url.fileExtension))
    }
  }

  /// Looks again if a request beside this one has taken the names of the slots first.
  private func take(for request: KeyedRequest, find: () throws -> Match?) throws -> Match? {
    while let match = try find() {
      guard let fit = match.described?.fit else { return match }
      guard request.purpose == .look || fit.take(in: playback.bindings) else { continue }
      if fit.hasSlots { request.journalLine.note([.slots]) }
      return match
    }
    return nil
  }

  private func advance(_ match: Match, for request: KeyedRequest) -> Int {
    let first = match.files[0]
    if match.refusesCredential { playback.identities.noteRefusal(of: match.described?.key ?? request.key) }
    let isPeek = request.key.method == "HEAD" && first.name.method != "HEAD"
    guard match.files.count > 1 else { return 0 }
    let era = playback.unsafeCount.current
    return playback.positions.next(
      in: first.path, count: match.files.count, for: request.http, isPeek: isPeek, era: era
    ) {
      let side = try? match.files[$0].load(urlExtension: request.key.url.fileExtension).side
      return (side?.times ?? 1, side?.status == 200 && side?.script?.withholdsReply != true)
    }
  }
}

/// Which fixtures have answered a service's requests.
final class Usage: Sendable {
  private let used: Synchronized<Set<String>> = .init([])
  private let log: UsageLog?

  init(environment: Environment) { log = environment[UsageLog.variable].map(UsageLog.init) }

  var paths: Set<String> { used.current }

  /// Returns whether it is the file's first use.
  @discardableResult
  func note(_ path: String, in root: FixtureRoot, of store: FixtureStore) throws -> Bool {
    guard used.withLock({ $0.insert(path).inserted }) else { return false }
    let base = log == nil || store.roots.contains(root) ? root : FixtureRoot(path: root.path + "/../..")
    try log?.add(base.relativePath(of: path))
    return true
  }
}
