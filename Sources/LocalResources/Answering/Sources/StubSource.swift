import Foundation

/// Answers from the stubs that were written in code.
final class StubSource: AnswerSource {
  let stubs: PatternTable<Stub> = .init()
  private let files: FileSource
  private let isRecording: Bool

  init(files: FileSource, isRecording: Bool) {
    self.files = files
    self.isRecording = isRecording
  }

  /// Settles which stub answers, if any does. Returns the work of a closure, which must be done before the sources are asked.
  func choose(for request: KeyedRequest) -> (@Sendable () async throws -> Void)? {
    let isLook = request.purpose == .look
    guard let hit = stubs.take(1, for: request.http, key: request.key, isLook: isLook).first else { return nil }
    switch hit.value {
    case .replies(let steps):
      request.stub = (steps, hit)
      return nil
    case .closure(let closure):
      request.journalLine.answered(by: .stub)
      return {
        let reply = try await closure(StubRequest(request: request.http.urlRequest, parameters: hit.parameters))
        request.stub = (reply.steps, hit)
      }
    }
  }

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard let (steps, hit) = request.stub else { return nil }
    return try offer(steps, of: hit, for: request)
  }

  private func offer(_ steps: [StubReply], of hit: PatternTable<Stub>.Hit, for request: KeyedRequest) throws -> Offer? {
    let count = request.purpose == .look ? 1 : steps.count
    let step = steps[files.playback.positions.next(in: "stub \(hit.id)", count: count, for: request.http)]
    var reply: HTTPReply
    switch step.content {
    case .reply(let whole):
      reply = whole
      if isRecording { files.evidence.note { try? whole.body.stored() } }
    case .chunks(let head, let pieces):
      if isRecording { files.evidence.note { Data(pieces.joined()) } }
      reply = head
      reply.body =
        request.purpose == .look
        ? .data(Data(pieces.joined())) : .stream(ChunkedBody(request.http.method == "HEAD" ? [] : pieces))
    case .placeholder:
      request.journalLine.note([.placeholder])
      reply = try Placeholder.reply(for: request.key)
    case .invalid(let error): throw error
    case .sequence(let inner): return try offer(inner, of: hit, for: request)
    case .file(var stub):
      stub.fault = step.fault
      stub.parameters = hit.parameters
      let match = try request.store.file(at: stub.path)
      let loaded = try request.store.consistently(repairs: true) {
        try match.files[0].load(urlExtension: request.key.url.fileExtension)
      }
      return try files.offer(match.files[0], loaded, of: match, for: request, stub: stub)
    }
    return Offer(tier: .stub, answer: try files.replay(reply, fault: step.fault, to: request))
  }
}

/// A body that arrives in the pieces that it was given.
private final class ChunkedBody: BodyStream {
  private let pieces: Synchronized<ArraySlice<Data>>

  init(_ pieces: [Data]) { self.pieces = Synchronized(pieces.filter { !$0.isEmpty }[...]) }

  func next() -> Data? { pieces.withLock { $0.popFirst() } }

  func stop(_ cause: URLError) {}
}
