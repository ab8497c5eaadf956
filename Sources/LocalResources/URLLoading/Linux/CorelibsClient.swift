#if canImport(FoundationNetworking)
  import Foundation
  import LocalResourcesNetwork

  /// The client for swift-corelibs-foundation, whose own lacks redirects, downloads, uploads and challenges.
  /// The task's queue guards `knownCaller`.
  final class CorelibsClient: LoadingClient, @unchecked Sendable {
    let settings: SessionSettings
    private let guarded: TaskGuard
    private let session: URLSession
    private let request: URLRequest
    private let download: Synchronized<NewFile?> = .init(nil)
    private var knownCaller: Caller?
    private var task: URLSessionTask { guarded.task }

    /// Nil if the task is over, or has just been failed because Foundation has changed. Call it from `startLoading`.
    static func make(
      for urlProtocol: URLProtocol, task: URLSessionTask, internals: Internals
    ) -> CorelibsClient? {
      let state = EarlyStart.state(of: task)
      guard state == .running || state == .suspended else {
        // Foundation is about to fail the task itself.
        (try? internals.essentials.get())?.completesInline[task] = false
        return nil
      }
      do {
        return try CorelibsClient(urlProtocol, task: task, internals: internals)
      } catch {
        urlProtocol.client?.urlProtocol(urlProtocol, didFailWithError: error)
        urlProtocol.client = nil
        return nil
      }
    }

    private init(_ urlProtocol: URLProtocol, task: URLSessionTask, internals: Internals) throws {
      let request = urlProtocol.request
      self.request = request
      guarded = try TaskGuard(urlProtocol, task: task, internals: internals)
      session = try guarded.fields.session(of: task)
      settings = try SessionSettings(session.configuration, session: session, request: request) {
        try internals.hasOwnTimeout.get()[request]
      }
    }

    /// `suspend()` calls `stopLoading` too, and may have been followed by `resume()` since.
    var isOnlySuspended: Bool { task.state == .suspended || task.state == .running }

    func resumed() { guarded.resumed() }

    func stopped() -> Stop { guarded.stopped() }

    func upload() throws -> Upload {
      let upload = try body()
      if case .data(let data) = upload, data.isEmpty { return upload }
      _ = try guarded.internals.uploadCounters.get()
      return upload
    }

    private func body() throws -> Upload {
      guard let upload = task as? URLSessionUploadTask else { return Upload(request) }
      if let known = try guarded.internals.body(of: upload) { return known }
      return .later { [self] in
        let stream = try await ask(otherwise: nil) { delegate, reply in
          delegate.urlSession(self.session, task: self.task) { reply($0.map(Upload.stream)) }
        }
        return stream ?? Upload(request)
      }
    }

    func response(from reply: HTTPReply, for url: URL) throws -> HTTPURLResponse {
      try guarded.internals.response(from: reply, for: url)
    }

    func acceptsReplyAtOnce(sending bodySize: Int) -> Bool {
      bodySize == 0 && session.delegate == nil && task is URLSessionDataTask
    }

    func finishAtOnce(_ response: HTTPURLResponse, body: Data) {
      guarded.run { [guarded] own in
        guard let own else { return }
        let response = UnchallengedResponse.wrapping(response)
        guarded.note(response, received: Int64(body.count))
        guarded.completeProgress(bytes: Int64(body.count))
        own.client?.urlProtocol(own, didReceive: response, cacheStoragePolicy: .notAllowed)
        own.client?.urlProtocol(own, didLoad: body)
        guarded.finish(error: nil)
      }
    }

    func didSend(_ sent: Int, of total: Int) {
      guard sent > 0 else { return }
      guarded.enqueue { [self] own in
        let added = Int64(sent) - task.countOfBytesSent
        guard own != nil, added > 0 else { return }
        guarded.note(sent: Int64(sent), of: Int64(total))
        guard let delegate = try? caller().delegate else { return }
        session.delegateQueue.addOperation { [self] in
          delegate.urlSession(
            session, task: task, didSendBodyData: added, totalBytesSent: Int64(sent),
            totalBytesExpectedToSend: Int64(total))
        }
      }
    }

    /// `wasRedirectedTo` is a `fatalError` here, so the load follows by itself.
    func redirect(from response: HTTPURLResponse, to request: URLRequest) async throws -> URLRequest? {
      let chosen = try await ask(otherwise: request) { [self] delegate, reply in
        delegate.urlSession(
          session, task: task, willPerformHTTPRedirection: response, newRequest: request, completionHandler: reply)
      }
      if let chosen { try await guarded.call { [guarded] _ in try guarded.note(currentRequest: chosen) } }
      return chosen
    }

    func answer(_ challenge: URLAuthenticationChallenge) async throws -> ChallengeAnswer {
      try await ask(otherwise: (.performDefaultHandling, nil)) { [self] delegate, reply in
        delegate.urlSession(session, task: task, didReceive: challenge) { reply(($0, $1)) }
      }
    }

    /// The client would throw the delegate's disposition away, so the delegate is told from here.
    func receive(_ response: HTTPURLResponse) async throws -> Bool {
      let response = UnchallengedResponse.wrapping(response)
      let caller = try await guarded.call { [self] _ in
        guarded.note(response)
        return try self.caller()
      }
      guard let dataTask = task as? URLSessionDataTask else {
        try download.withLock { $0 = try Self.writingDownload { try NewFile.closedTemporary() } }
        return true
      }
      if let delegate = caller.delegate as? any URLSessionDataDelegate {
        let decided = Promise<Void>()
        try await onDelegateQueue { [session] in
          let decision = ResponseDecision(about: dataTask, fulfilling: decided)
          delegate.urlSession(session, dataTask: dataTask, didReceive: response) { decision.make($0) }
        }
        try await decided.value()
      }
      return !caller.hasCompletionHandler
    }

    func receive(_ piece: Data) async throws {
      try download.withLock { file in try Self.writingDownload { try file?.appendAndClose(piece) } }
      let (caller, total) = try await guarded.call { [self] own in
        let total = guarded.note(received: piece.count)
        guarded.updateProgress()
        // For a download task `didLoad` traps.
        if task is URLSessionDataTask { own.client?.urlProtocol(own, didLoad: piece) }
        return (try self.caller(), total)
      }
      if let task = task as? URLSessionDownloadTask, let delegate = caller.delegate as? any URLSessionDownloadDelegate {
        try await onDelegateQueue { [session] in
          delegate.urlSession(
            session, downloadTask: task, didWriteData: Int64(piece.count), totalBytesWritten: total,
            totalBytesExpectedToWrite: task.response?.expectedContentLength ?? NSURLSessionTransferSizeUnknown)
        }
      } else if !caller.hasCompletionHandler && caller.delegate != nil {
        // Queued behind the piece, so a slow delegate holds the transfer back.
        try await onDelegateQueue {}
      }
    }

    func finish(error: URLError?) {
      guarded.enqueue { [self] own in
        guard let own else { return }
        do {
          if let error { throw error }
          try download.withLock { file in
            guard let finished = file else { return }
            try Self.writingDownload(finished.finish)
            try guarded.internals.setDownloadedFile(URL(fileURLWithPath: finished.path, isDirectory: false), on: own)
            file = nil
          }
          guarded.completeProgress(bytes: task.countOfBytesSent + task.countOfBytesReceived)
          guarded.finish(error: nil)
        } catch {
          download.withLock { $0.take() }?.discard()
          guarded.finish(error: error)
        }
      }
    }

    /// A file that was never handed over is ours to delete.
    deinit { download.current?.discard() }

    /// On the task's queue.
    private func caller() throws -> Caller {
      let caller = try knownCaller ?? guarded.internals.caller(of: task, in: session)
      knownCaller = caller
      return caller
    }

    private func ask<Reply: Sendable>(
      otherwise fallback: Reply,
      _ question: @escaping @Sendable (any URLSessionTaskDelegate, @escaping @Sendable (Reply) -> Void) -> Void
    ) async throws -> Reply {
      let reply = Promise<Reply>()
      try await guarded.call { [self] _ in
        guard let delegate = try caller().delegate else { return reply.fulfil(fallback) }
        session.delegateQueue.addOperation { question(delegate) { reply.fulfil($0) } }
      }
      return try await reply.value()
    }

    /// Queued from the task's queue, so that it cannot come after the completion of a cancelled task.
    private func onDelegateQueue(_ work: @escaping @Sendable () -> Void) async throws {
      let done = Promise<Void>()
      try await guarded.call { [session] _ in
        session.delegateQueue.addOperation {
          work()
          done.fulfil(())
        }
      }
      try await done.value()
    }

    private static func writingDownload<Value>(_ write: () throws -> Value) throws -> Value {
      do { return try write() } catch { throw URLError(.cannotWriteToFile, "\(error)") }
    }
  }

  /// What a data delegate says about a response. Only its completion handler holds this.
  final class ResponseDecision: Sendable {
    private let task: URLSessionDataTask
    private let made: Promise<Void>

    init(about task: URLSessionDataTask, fulfilling made: Promise<Void>) {
      self.task = task
      self.made = made
    }

    func make(_ disposition: URLSession.ResponseDisposition) {
      if disposition == .cancel { task.cancel() }
      made.fulfil(())
    }

    /// Foundation's own default drops the handler without calling it, and so may code that was written for Linux.
    deinit { made.fulfil(()) }
  }
#endif
