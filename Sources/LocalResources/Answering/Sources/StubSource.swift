import Foundation

/// Answers from the stubs that were written in code.
final class StubSource: AnswerSource {
  let stubs: PatternTable<Stub> = .init()
  private let files: FileSource

  init(files: FileSource) { self.files = files }

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard stubs.contents != .none else { return nil }
    let hits: [PatternTable<Stub>.Hit] = stubs.take(1, for: request.http, key: request.key)
    guard !hits.isEmpty else { return nil }
    let hit: PatternTable<Stub>.Hit = hits[0]
    switch hit.value {
    case .replies(let steps): return offer(steps, of: hit, for: request)
    case .closure(let closure):
      let answer: Answer = .pending { [self] in
        let reply: StubReply = try await closure(
          StubRequest(request: request.http.urlRequest, parameters: hit.parameters))
        let chosen: Offer = offer(reply.steps, of: hit, for: request)
        request.journalLine.answered(by: chosen.tier, file: chosen.file)
        return try await chosen.answer.reply()
      }
      return Offer(tier: .stub, answer: answer)
    }
  }

  private func offer(_ steps: [StubReply], of hit: PatternTable<Stub>.Hit, for request: KeyedRequest) -> Offer {
    let step: StubReply = steps[
      files.playback.positions.next(in: "stub \(hit.id)", count: steps.count, for: request.http)]
    do {
      var reply: HTTPReply
      switch step.content {
      case .reply(let whole): reply = whole
      case .chunks(let head, let pieces):
        reply = head
        reply.body = .stream(ChunkedBody(request.http.method == "HEAD" ? [] : pieces))
      case .placeholder:
        request.journalLine.note([.placeholder])
        reply = try Placeholder.reply(for: request.key)
      case .invalid(let error): throw error
      case .sequence(let inner): return offer(inner, of: hit, for: request)
      case .file(var stub):
        stub.fault = step.fault
        stub.parameters = hit.parameters
        let match: Match = try request.store.file(at: stub.path)
        return try request.store.consistently(repairs: true) {
          files.offer(match.files[0], of: match, for: request, stub: stub)
        }
      }
      return Offer(tier: .stub, answer: try files.replay(reply, fault: step.fault, to: request))
    } catch {
      return Offer(tier: .stub, answer: .failed(error))
    }
  }
}

/// A body that arrives in the pieces that it was given.
private final class ChunkedBody: BodyStream {
  private let pieces: Synchronized<ArraySlice<Data>>

  init(_ pieces: [Data]) { self.pieces = Synchronized(pieces.filter { !$0.isEmpty }[...]) }

  func next() -> Data? { pieces.withLock { $0.popFirst() } }

  func stop(_ cause: URLError) {}
}
