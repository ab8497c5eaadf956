import Foundation

/// Answers from the stubs that were written in code.
final class StubSource: AnswerSource {
  let stubs: PatternTable<Stub> = .init()
  private let files: FileSource

  init(files: FileSource) { self.files = files }

  func offer(for request: KeyedRequest) throws -> Offer? {
    let hits: [PatternTable<Stub>.Hit] = stubs.take(1, for: request.http, key: request.key)
    guard !hits.isEmpty else { return nil }
    let hit: PatternTable<Stub>.Hit = hits[0]
    switch hit.value {
    case .replies(let steps): return offer(steps, of: hit.id, for: request)
    case .closure(let closure):
      let answer: Answer = .pending { [self] in
        let reply: StubReply = try await closure(
          StubRequest(request: request.http.urlRequest, parameters: hit.parameters))
        let chosen: Offer = offer(reply.steps, of: hit.id, for: request)
        request.journalLine.answered(by: chosen.tier, file: chosen.file)
        return try await chosen.answer.reply()
      }
      return Offer(tier: .stub, answer: answer)
    }
  }

  private func offer(_ steps: [StubReply], of stub: Int, for request: KeyedRequest) -> Offer {
    let step: StubReply = steps[
      files.playback.positions.next(in: "stub \(stub)", count: steps.count, for: request.http)]
    do {
      switch step.content {
      case .reply(let reply):
        return Offer(tier: .stub, answer: files.player.replay(try request.served(reply), fault: step.fault))
      case .invalid(let error): throw error
      case .sequence(let inner): return offer(inner, of: stub, for: request)
      case .file(let path):
        let (file, root): (FixtureFile, FixtureRoot) = try request.store.file(at: path)
        return try request.store.consistently(repairs: true) {
          files.offer(file, in: root, tier: .stub, adding: step.fault, for: request)
        }
      }
    } catch {
      return Offer(tier: .stub, answer: .failed(error))
    }
  }
}
