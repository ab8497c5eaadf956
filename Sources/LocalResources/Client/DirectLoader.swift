import Foundation
import LocalResourcesNetwork

/// Carries a request that has no `URLSession` through the pipeline, and collects the reply.
final class DirectLoader: ReplyReceiver {
  typealias Loaded = (body: Data, head: HTTPReply)

  private let runner: RequestRunner
  private let result: Promise<Loaded> = .init()

  private init(runner: RequestRunner) { self.runner = runner }

  static func load(_ request: URLRequest, by client: PipelineClient) async throws -> Loaded {
    let head = try HTTPRequest(request)
    let runner = RequestRunner(method: head.method, url: head.url, running: client.running)
    let loader = DirectLoader(runner: runner)
    do {
      try Task.checkCancellation()
      let answer: Answer = client.answer(sending: Upload(request), in: runner, cookies: client.cookies) { body in
        var whole: HTTPRequest = head
        try whole.setBodyAsSessionsDo(body)
        whole.onProgress = runner.note
        return whole
      }
      runner.run(answer, for: loader, timeouts: RequestRunner.Timeouts(idle: request.timeoutInterval))
      if let loaded = loader.result.current { return try loaded.get() }
      return try await loader.result.value()
    } catch {
      let error = URLError(wrapping: error)
      runner.abort(error)
      runner.noteCallerGot(error)
      throw error.failing(at: client.secrets.redact(head.url))
    }
  }

  func takeAtOnce(_ reply: HTTPReply) -> Bool {
    guard case .data(let body) = reply.body else { return false }
    if runner.end() { result.fulfil((body, reply)) }
    return true
  }

  func take(_ reply: HTTPReply) async throws {
    let body: Data = try await reply.body.collect()
    if runner.end() { result.fulfil((body, reply)) }
  }

  func fail(_ error: URLError) { result.resolve(.failure(error)) }
}
