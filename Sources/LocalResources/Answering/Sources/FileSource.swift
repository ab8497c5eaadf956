import Foundation

/// Answers from the fixture folders, and moves sequences on.
final class FileSource: AnswerSource {
  let playback: Playback = .init()
  let player: FaultPlayer
  let usage: Usage
  /// The time in templates. Nil for the real one.
  let now: Date?

  init(player: FaultPlayer, usage: Usage, now: Date?) {
    self.now = now
    self.player = player
    self.usage = usage
  }

  func offer(for request: KeyedRequest) throws -> Offer? {
    try offer(for: request) { tops in
      try request.store.resolve(request.key, tops: tops, identities: playback.identities)
    }
  }

  /// - Parameter find: Chooses the files, from the listings of the roots. It may run twice.
  func offer(for request: KeyedRequest, find: (FixtureStore.Tops) throws -> Match?) throws -> Offer? {
    // The read may be repeated, but the sequence must move on only once.
    var position: Int?
    return try request.store.consistently(repairs: true) { tops in
      guard let match = try find(tops) else { return nil }
      let first: FixtureFile = match.files[0]
      let isPeek: Bool = request.key.method == "HEAD" && first.name.method != "HEAD"
      if match.refusesCredential && position == nil { playback.identities.noteRefusal(of: request.key) }
      let index: Int =
        position ?? playback.positions.next(in: first.path, count: match.files.count, for: request.http, isPeek: isPeek)
      position = index
      if match.isWildcard { request.journalLine.note([.wildcard]) }
      return offer(match.files[min(index, match.files.count - 1)], of: match, for: request)
    }
  }

  /// - Parameter stub: The stub that names the file, if one does.
  func offer(_ file: FixtureFile, of match: Match, for request: KeyedRequest, stub: StubbedFile? = nil) -> Offer {
    let answer = Answer {
      try usage.note(file.path, in: match.root, of: request.store)
      let loaded: LoadedFixture = try file.load(urlExtension: request.key.url.fileExtension)
      var fault: Fault? = stub?.fault
      if let script = loaded.script { fault = Fault(script: script).adding(fault ?? Fault()) }
      guard let recipe = loaded.recipe else {
        return try replay(stub?.overriding(loaded.reply) ?? loaded.reply, from: file.path, fault: fault, to: request)
      }
      request.journalLine.note(recipe.features)
      let path: [String: String] = stub?.parameters ?? file.wildcardValues(in: request.http.url)
      let values = TemplateValues(request: request.http, path: path, now: now)
      guard recipe.isPatch else {
        let reply: HTTPReply = try recipe.reply(with: values)
        return try replay(stub?.overriding(reply) ?? reply, from: file.path, fault: fault, to: request)
      }
      var patch: ReplyPatch = try recipe.patch(with: values)
      stub?.override(status: &patch.status, headers: &patch.headers)
      let under: KeyedRequest = request.under(patch, in: match.files)
      // Later, since this read may be repeated, and a sequence under the patch must move on only once.
      return player.play(fault ?? Fault()) {
        Answer { try under.firstOffer()?.answer ?? .failed(recipe.nothingUnder(under.key)) }
      }
    }
    return Offer(tier: match.tier, file: file.path, answer: answer)
  }

  /// A reply that never arrives is neither patched nor edited.
  func replay(_ reply: HTTPReply, from file: String? = nil, fault: Fault?, to request: KeyedRequest) throws -> Answer {
    player.replay(fault?.script.withholdsReply == true ? reply : try request.served(reply, from: file), fault: fault)
  }
}
