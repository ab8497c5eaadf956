import Foundation

extension FixtureService {
  /// Answers a request with no `URLSession` involved. Redirects are followed, and cookies are kept.
  /// - Throws: `URLError`.
  public func data(for request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    let head: HTTPRequest = try HTTPRequest(request)
    let runner: RequestRunner = RequestRunner(method: head.method, url: head.url, running: pipeline.running)
    let route = ServiceRoute(pipeline)
    let follower = RedirectFollower(secrets: pipeline.store.rules.secrets, cookies: pipeline.clientStorage.cookies) {
      [pipeline] in
      pipeline.answer($0, in: runner)
    }
    do {
      try Task.checkCancellation()
      var whole: HTTPRequest = head
      try whole.setBodyAsSessionsDo(request.httpBodyStream == nil ? head.body : await Upload(request).read {})
      whole.onProgress = runner.note
      let answer: Answer = follower.follow(whole)
      if case .ready(let reply) = answer, case .data(let data) = reply.body, runner.end() {
        return (data, try route.response(from: reply, for: head.url))
      }
      let result: Promise<(Data, HTTPURLResponse)> = Promise()
      runner.run(timeouts: RequestRunner.Timeouts(idle: request.timeoutInterval)) { error in
        result.resolve(.failure(error))
      } work: {
        let reply: HTTPReply = try await answer.reply()
        let loaded: (Data, HTTPURLResponse) = try await (
          runner.watch(reply.body).collect(), route.response(from: reply, for: head.url)
        )
        if runner.end() { result.fulfil(loaded) }
      }
      return try await result.value()
    } catch {
      throw runner.fail(URLError(wrapping: error)).failing(at: pipeline.store.rules.secrets.redact(head.url))
    }
  }

  /// Answers a GET with no `URLSession` involved.
  /// - Throws: `URLError`.
  public func data(from url: URL) async throws -> (Data, HTTPURLResponse) { try await data(for: URLRequest(url: url)) }

  /// The file that a GET for `url` ends at, for image decoders, `AVPlayer` and others that take a file.
  ///
  /// Stored redirects are followed. Stubs and the network are not asked, and no sequence moves on.
  /// - Throws: A `URLError` that explains the miss.
  public func fileURL(for url: URL) throws -> URL {
    let store: FixtureStore = pipeline.store
    var request: HTTPRequest = HTTPRequest(url: url)
    do {
      for _ in 0...RedirectFollower.hopLimit {
        let key: RequestKey = try RequestKey(request, rules: store.rules)
        let (file, reply): (FixtureFile, HTTPReply) = try store.consistently {
          guard let match = try store.resolve(key) else {
            throw MissReport(url: request.url, key: key, store: store).error
          }
          try pipeline.usage.note(match.files[0].path, in: match.root, of: store)
          return (match.files[0], try match.files[0].load().reply)
        }
        if reply.status < 300 { return URL(fileURLWithPath: file.path, isDirectory: false) }
        guard let next = try RedirectFollower.redirected(request, by: reply, secrets: store.rules.secrets) else {
          throw URLError(
            .badServerResponse,
            "\(Wording.printable(file.path)) is a reply with status \(reply.status), not the resource.")
        }
        request = next
      }
      throw URLError(
        .httpTooManyRedirects, "The stored redirects for \(Wording.printable(store.rules.secrets.redact(url))) loop.")
    } catch {
      let error: URLError = URLError(wrapping: error)
      pipeline.journal.noteIfProblem(error)
      throw error
    }
  }
}
