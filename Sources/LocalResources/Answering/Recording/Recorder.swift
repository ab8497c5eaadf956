import Foundation
import LocalResourcesNetwork

/// Decides what the `record` and `rerecord` modes fetch, and saves it as it passes.
final class Recorder: Sendable {
  enum Decision {
    case replay(Match)
    /// Saved unless there is no subject.
    case fetch(RecordingRun.Subject?)
  }

  /// The scenario that is being recorded by name.
  let scenario: String?
  private let id: UUID = .init()
  private let root: FixtureRoot
  private let store: FixtureStore
  private let replaces: Bool
  private let run: RecordingRun
  private let lockedFiles: Synchronized<[FixtureRoot: Set<String>]> = .init([:])

  init(root: FixtureRoot, scenario: String?, store: FixtureStore, replaces: Bool, run: RecordingRun) {
    self.root = root
    self.scenario = scenario
    self.store = store
    self.replaces = replaces
    self.run = run
  }

  func decide(_ key: RequestKey, continuesBody: Bool, match: Match?) throws -> Decision {
    var key: RequestKey = key
    let isOwnFile: Bool = match?.tier == .url && match?.files.first?.method == key.method
    // A file for any body is replaced as one, not joined by a file for this body.
    if replaces && isOwnFile && match?.files.first?.name.body == .any { key.body = .any }
    let home: FixtureRoot =
      match.flatMap { store.roots.contains($0.root) && !$0.root.isBuildProduct ? $0.root : nil } ?? root
    let subject = RecordingRun.Subject(
      root: home, area: scenario.map { .scenario($0) } ?? .hosts, key: key)
    guard let match else { return .fetch(subject) }
    guard isOwnFile, scenario != nil || !store.scenarioRoots.contains(match.root) else { return .replay(match) }
    if let tape = run.tapes.withLock({ $0[subject] }) {
      // A player asks for many ranges, and each would fetch the whole file again.
      if continuesBody && !tape.isUnfitForLiveUse { return .replay(match) }
      return tape.owner == id ? .fetch(subject) : tape.isUnfitForLiveUse ? .fetch(nil) : .replay(match)
    }
    return try replaces && isReplaceable(match) ? .fetch(subject) : .replay(match)
  }

  /// The caller gets the real reply, secrets and all. It is saved before the caller sees its end.
  func fetch(_ request: HTTPRequest, savingAs subject: RecordingRun.Subject, over transport: any Transport) async throws
    -> HTTPReply
  {
    try refuseBlankedSecret(in: request, for: subject.key)
    var whole: HTTPRequest = request
    if request.isSafe {
      whole.headers.fields.removeAll { $0.name.equalsIgnoringCase("Range") || $0.name.lowercased().hasPrefix("if-") }
    }
    var reply: HTTPReply = try await transport.send(whole)
    let head = HTTPReply(status: reply.status, headers: reply.headers)
    guard head.status != 407 else {
      reply.body.discard()
      throw FixtureError("\(subject.key) was not recorded: the proxy answered 407. Put a login in the proxy's URL.")
    }
    guard head.status != 206 && head.status != 304 else { return reply }
    let framing = EventFraming(contentType: head.headers["Content-Type"])
    // A client may never read the body of a redirect or a challenge, and a range has to be cut from the whole.
    guard case .stream(let stream) = reply.body, head.status < 300, framing != nil || whole.headers == request.headers
    else {
      let watched = ObservedBody(
        reply.body.pieces(), onPiece: { _ in request.onProgress?(.received) }, onEnd: { _ in })
      let body: Data = try await ReplyBody.stream(watched).collect()
      try save(head, body: body, as: subject)
      reply.body = .data(body)
      return reply.served(to: request)
    }
    let spool = Synchronized<Spool>(Spool())
    let tee: ObservedBody = ObservedBody(stream) { piece in
      try spool.withLock { try $0.append(piece) }
    } onEnd: { [self] end in
      guard case .failure(let cause) = end else {
        return try save(head, body: spool.withLock { try $0.contents() }, as: subject)
      }
      // An endless stream can only end with the client hanging up. Its whole events are a good recording.
      guard cause.code == .cancelled, let framing else { return }
      do {
        let received: Data = try spool.withLock { try $0.contents() }
        if let length = framing.ends(in: received).last { try save(head, body: received.prefix(length), as: subject) }
      } catch {
        Wording.writeToStandardError("could not record \(subject.key): \(error)")
      }
    }
    reply.body = .stream(tee)
    return reply
  }

  /// The server would refuse a token that came from a replayed file, and its refusal would be saved.
  private func refuseBlankedSecret(in request: HTTPRequest, for key: RequestKey) throws {
    let texts: [String] = [request.url.absoluteString] + request.headers.fields.map(\.value)
    guard texts.contains(where: { $0.contains(Secrets.placeholder) }) else { return }
    throw FixtureError(
      "\(key) cannot be recorded: it carries a secret that an earlier recording blanked. Use FIXTURES_MODE=rerecord to get a real one."
    )
  }

  private func isReplaceable(_ match: Match) throws -> Bool {
    let locked: Set<String> = try lockedFiles.withLock { known in
      let files: Set<String> = try known[match.root] ?? LockfileText(in: match.root.path).lockedPaths
      known[match.root] = files
      return files
    }
    return try match.files.allSatisfy { file in
      try !locked.contains(match.root.relativePath(of: file.path)) && file.sideFile().script == nil
    }
  }

  private func save(_ head: HTTPReply, body: Data, as subject: RecordingRun.Subject) throws {
    let secrets: Secrets = store.rules.secrets
    let redacted: Data = secrets.redact(
      body: body, contentType: head.headers["Content-Type"], urlExtension: subject.key.url.fileExtension)
    let hadSecrets: Bool = redacted != body || head.headers.fields.contains { secrets.redact($0) != $0 }
    try run.saving.withLock { _ in
      var tape: RecordingRun.Tape = run.tapes.withLock { $0[subject] } ?? RecordingRun.Tape(owner: id)
      guard tape.owner == id else { return }
      tape.isUnfitForLiveUse = tape.isUnfitForLiveUse || hadSecrets || head.status == 401
      let writer = try FixtureWriter(root: subject.root, rules: store.rules, isDurable: false)
      defer { writer.close() }
      let reply = StagedReply(
        status: head.status, headers: head.headers, body: try writer.stage(redacted), detail: .all)
      var news: String?
      try writer.commit { transaction in
        let appender = SequenceAppender(subject: subject, writer: writer, transaction: transaction)
        news = try appender.append(reply, to: &tape, replaces: replaces)
      } afterwards: {
        guard news != nil else { return }
        var chooser = PathChooser(root: subject.root, rules: store.rules)
        tape.stamps = try chooser.files(for: subject.key, in: subject.area).map { FileStamp(path: $0.path) }
      }
      if tape.count > 0 { run.tapes.withLock { $0[subject] = tape } }
      if let news { Wording.writeToStandardError(Wording.printable(news)) }
    }
  }
}
