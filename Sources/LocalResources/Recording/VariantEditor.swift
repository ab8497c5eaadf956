import Foundation

/// In one transaction, finds the variant that a live reply belongs to, and starts it, replaces it, adds to it or checks it.
struct VariantEditor {
  private let subject: Recorder.Subject
  private let recorder: Recorder
  private let playback: Playback
  private let writer: FixtureWriter
  private let transaction: Transaction
  private let stored: [Variant]
  private let own: Variant?
  private let id: RecordingRun.TapeID
  private var tape: RecordingRun.Tape
  private let isFirstInRun: Bool
  private var news: [String] = []
  private var savedText: [(path: String?, text: Data)] = []
  private var run: RecordingRun { recorder.run }
  private var label: String { subject.key.standInLabel(for: id.conditions) }

  init(
    _ subject: Recorder.Subject, head: HTTPReply, recorder: Recorder, playback: Playback, writer: FixtureWriter,
    transaction: Transaction
  ) throws {
    self.subject = subject
    self.recorder = recorder
    self.playback = playback
    self.writer = writer
    self.transaction = transaction
    stored = try Variant.all(in: transaction.files(for: subject.key, in: subject.area), for: subject.key)
    let passwords = subject.traits.passwords
    var fitting = Variant.fitting(subject.traits, among: stored)
    // An accepted reply fits any password. A refusal belongs to it only if the same password was accepted before.
    if let conditions = fitting?.conditions, fitting?.isRefusal == false, Conditions.isRefusal(head.status),
      !passwords.isEmpty,
      recorder.run.tapes.withLock({ $0[subject.tapeID(for: conditions)]?.passwords.contains(passwords) != true })
    {
      fitting = nil
    }
    let varying = Conditions.varying(in: head.headers) + stored.flatMap { $0.conditions?.headerNames ?? [] }
    let id = subject.tapeID(
      for: fitting?.conditions ?? Conditions(subject.traits, status: head.status, varying: varying))
    let known = recorder.run.tapes.withLock { $0[id] }
    self.id = id
    own = fitting
    isFirstInRun = known == nil
    tape = known ?? RecordingRun.Tape(owner: recorder.id)
  }

  mutating func add(_ head: HTTPReply, body: Data, failure: String?) throws {
    let clean = run.ledger.redact(
      head.headers, body: body, urlExtension: subject.key.url.fileExtension, fixture: label,
      secrets: writer.rules.secrets)
    var reply = StagedReply(
      status: head.status, headers: clean.headers, body: try writer.stage(clean.body), detail: .all)
    reply.failure = failure
    if clean.body != body || clean.headers != head.headers || head.status == 401 { tape.isUnfitForLiveUse = true }
    if id.conditions.refusesCredential(status: head.status) {
      playback.identities.noteRefusal(of: subject.key)
    }
    tape.passwords.insert(subject.traits.passwords)
    if Secrets.isText(
      contentType: head.headers["Content-Type"], urlExtension: subject.key.url.fileExtension, start: body)
    {
      savedText = [(nil, clean.body)]
    }
    if let own, isFirstInRun ? try !isOutdated(own) : tape.owner != recorder.id || tape.files.isEmpty || !tape.isAsLeft
    {
      if isFirstInRun { tape.owner = nil }
      tape.hasOtherReaders = true
      return try check(reply, against: own)
    }
    if own == nil && !tape.files.isEmpty || tape.owner != recorder.id {
      tape = RecordingRun.Tape(owner: recorder.id, passwords: tape.passwords)
    }
    let placed = try tape.files.isEmpty ? start(with: reply) : append(reply)
    tape.headers = subject.key.headers
    tape.unmarked = subject.unmarked
    guard let last = placed.last else { return }
    tape.repeats = 0
    tape.files += placed.map { (subject.root.path + "/" + $0.path, nil) }
    savedText = savedText.map { (last.path, $0.text) } + last.sideFiles.map { ($0.key, $0.value) }
    news += try transaction.markFormat().map { [$0] } ?? []
  }

  /// Call it when the transaction has been committed.
  mutating func finish(remembering recent: inout RecentReplies) {
    tape.files = tape.files.map { ($0.path, $0.stamp ?? FileStamp(path: $0.path)) }
    run.tapes.withLock { [tape] tapes in
      let hadReaders = tapes[id]?.hasOtherReaders == true
      tapes[id] = tape
      if hadReaders { tapes[id]?.hasOtherReaders = true }
    }
    for (path, text) in savedText { recent.remember(text, at: path, on: id, label: label) }
    for line in news { run.say(line) }
  }

  private func isOutdated(_ variant: Variant) throws -> Bool {
    try recorder.replaces && recorder.isReplaceable(variant, in: subject.root)
  }

  private mutating func start(with reply: StagedReply) throws -> [Placement] {
    // Tokens are renewed between runs. Without this, each run would add its own copy of every reply.
    let twins = stored.filter { variant in
      guard variant.isRecorded, let conditions = variant.conditions, conditions.differOnlyInTokens(from: id.conditions)
      else { return false }
      let other = subject.tapeID(for: conditions)
      return variant.isRefusal == Conditions.isRefusal(reply.status) && run.tapes.withLock { $0[other] == nil }
    }
    var replies = [reply]
    if !recorder.replaces, stored.count == 1, stored[0].files.count == 1, tape.repeats > 0 || !twins.isEmpty {
      guard let sequence = try continuation(of: stored[0].files[0], with: reply) else { return [] }
      replies = sequence
    }
    let outdated = Set(subject.outdated.map(\.path))
    let replaced =
      try own ?? stored.first { !$0.isRecorded && outdated.contains($0.files[0].path) }
      ?? twins.first(where: isOutdated)
    let storedPaths = Set(stored.flatMap(\.files).map(\.path))
    let renamed = subject.outdated.filter {
      !storedPaths.contains($0.path) && FileStamp(path: $0.path) != nil
        && $0.path.hasPrefix(subject.root.path + "/" + subject.area.prefix)
    }
    let number = replaced?.number ?? (stored.map(\.number).max() ?? 0) + 1
    guard number <= FixtureName.variantLimit else { throw tooMany("variants", limit: FixtureName.variantLimit) }
    var conditions = id.conditions
    if conditions.marksHeader && !Conditions.isRefusal(replies[0].status) {
      conditions.earlierRefusals = playback.identities.refusals(of: subject.key)
    }
    replies[0].conditions = conditions
    try transaction.delete((replaced?.files ?? []) + renamed)
    let placed = try transaction.place(
      replies, for: subject.key, in: subject.area, variant: number, summary: run.ledger.withoutKnownValues)
    let verb = transaction.changedPaths.isEmpty ? "unchanged" : replaced == nil ? "recorded" : "replaced"
    let aside = own == nil && replaced?.isRecorded == true ? ", which was for another credential" : ""
    news =
      renamed.map { "removed \($0.path), which has a new name" } + [
        "\(verb) \(subject.root.path)/\(placed[0].path)\(aside)"
      ]
    try warnIfOnlyOrderTells(reply, from: stored.filter { $0.files[0] !== replaced?.files[0] })
    return placed
  }

  private mutating func append(_ reply: StagedReply) throws -> [Placement] {
    guard let own, let last = own.files.last, let replies = try continuation(of: last, with: reply) else { return [] }
    let placed = try transaction.place(
      replies, for: subject.key, in: subject.area, variant: own.number, from: own.files.count + 1)
    news = placed.suffix(1).map { "recorded \(subject.root.path)/\($0.path)" }
    let names = Set((tape.headers.fields + subject.key.headers.fields).map { $0.name.lowercased() }).sorted()
      .filter { name in
        Conditions.mayDecide(header: name) && !writer.rules.secrets.isSecret(header: name)
          && tape.headers.values(name) != subject.key.headers.values(name)
      }
    if !names.isEmpty {
      run.warnOnce(
        "\(subject.key) got different replies, which replay gives in order. Its requests differed in \(names.joined(separator: ", ")). "
          + "If that is the cause, put \"matchHeaders\": [\(names.map(JSONScanner.quoted).joined(separator: ", "))] in \(FixturePath.configuration)."
      )
    }
    if !subject.isPerTest && (tape.hasOtherReaders || tape.passwords.count > 1 || tape.unmarked != subject.unmarked) {
      let cause =
        tape.hasOtherReaders
        ? "another test has used its earlier replies"
        : "only a password, a cookie, a signature or a wildcard's value tells its requests apart"
      run.warnOnce(
        "\(subject.key) got a new reply, and \(cause). On replay a test may get the wrong one. \(ReplySaver.perTestAdvice)"
      )
    }
    return placed
  }

  /// The replies to store after `last`. Nil for a repeat, which is stored only once a different reply follows.
  private mutating func continuation(of last: FixtureFile, with reply: StagedReply) throws -> [StagedReply]? {
    guard try !reply.isAlike(last) else {
      tape.repeats += 1
      return nil
    }
    guard tape.files.count + tape.repeats < FixtureName.variantLimit else {
      throw tooMany("replies", limit: FixtureName.variantLimit)
    }
    return try (0..<tape.repeats).map { _ in try StagedReply(copying: last, with: writer) } + [reply]
  }

  /// The reply is another test's to record, or an earlier run's. This test must still get on replay what it gets now.
  private func check(_ reply: StagedReply, against variant: Variant) throws {
    let file = variant.files[
      playback.positions.next(in: variant.files[0].path, count: variant.files.count)]
    guard try !reply.isAlike(file) else { return }
    let status = try file.sideFile().status
    let advice =
      subject.isPerTest || tape.owner == nil && recorder.store.rules.recordsPerTest
      ? "Use FIXTURES_MODE=rerecord." : ReplySaver.perTestAdvice
    guard status == reply.status else {
      throw FixtureError(
        "\(subject.key) got \(reply.status) from the server, but on replay it would get the \(status) in "
          + "\(Wording.printable(file.path)), and nothing tells the two requests apart. \(advice)")
    }
    run.warnOnce(
      "\(subject.key) got a reply that differs from \(file.path), which replay will give. If the test depends on that: \(advice)"
    )
  }

  private func warnIfOnlyOrderTells(_ reply: StagedReply, from others: [Variant]) throws {
    guard !subject.isPerTest,
      try others.contains(where: {
        try $0.conditions?.mayBeMistaken(for: id.conditions) == true && !reply.isAlike($0.files[0])
      })
    else { return }
    run.warnOnce(
      "\(subject.key) got different replies for different credentials. With other values than these, as on a CI, a test may "
        + "get a miss or the wrong one. \(ReplySaver.perTestAdvice) If the value is no secret, list its name under \"keep\"."
    )
  }

  private func tooMany(_ what: String, limit: Int) -> FixtureError {
    FixtureError("\(subject.key) has had more than \(limit) \(what), which is too many to record. Stub it instead.")
  }
}
