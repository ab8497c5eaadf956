import Foundation

/// Answers from the fixture folders, and moves sequences on.
final class FileSource: AnswerSource {
  let playback: Playback = .init()
  let player: FaultPlayer
  let usage: Usage

  init(player: FaultPlayer, usage: Usage) {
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
      return offer(match.files[min(index, match.files.count - 1)], in: match.root, tier: match.tier, for: request)
    }
  }

  func offer(
    _ file: FixtureFile, in root: FixtureRoot, tier: FixtureTier, adding extra: Fault? = nil, for request: KeyedRequest
  )
    -> Offer
  {
    let answer = Answer {
      try usage.note(file.path, in: root, of: request.store)
      let loaded: LoadedFixture = try file.load(urlExtension: request.key.url.fileExtension)
      guard let script = loaded.script else { return player.replay(try request.served(loaded.reply), fault: extra) }
      return player.replay(try request.served(loaded.reply), fault: Fault(script: script).adding(extra ?? Fault()))
    }
    return Offer(tier: tier, file: file.path, answer: answer)
  }
}
