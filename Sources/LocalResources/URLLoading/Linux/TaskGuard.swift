#if canImport(FoundationNetworking)
  import Foundation

  /// The only safe way to a task's client: on the task's queue, while the task runs, and never after its end.
  /// That queue guards the state.
  final class TaskGuard: @unchecked Sendable {
    let task: URLSessionTask
    let internals: Internals
    let fields: Internals.Essentials
    /// The task's response, if that is a 401.
    var refusal: UnchallengedResponse?
    /// Nil once the task has ended. Any call to the client would then trap.
    private var urlProtocol: URLProtocol?
    private var whileSuspended: [@Sendable (URLProtocol?) -> Void] = []

    /// Call it on the task's queue.
    init(_ urlProtocol: URLProtocol, task: URLSessionTask, internals: Internals) throws {
      fields = try internals.essentials.get()
      self.urlProtocol = urlProtocol
      self.task = task
      self.internals = internals
    }

    /// `step` is given nil if the task has ended or is being cancelled. While it is suspended, steps wait in order.
    func enqueue(_ step: @escaping @Sendable (URLProtocol?) -> Void) {
      fields.taskQueue[task].async { self.run(step) }
    }

    func call<Value: Sendable>(_ step: @escaping @Sendable (URLProtocol) throws -> Value) async throws -> Value {
      let result = Promise<Value>()
      enqueue { own in result.resolve(own.map { own in Result { try step(own) } } ?? .failure(URLError(.cancelled))) }
      return try await result.value()
    }

    // MARK: On the task's queue

    func run(_ step: @escaping @Sendable (URLProtocol?) -> Void) {
      let state = EarlyStart.state(of: task)
      guard urlProtocol != nil, state == .running || state == .suspended else { return step(nil) }
      if state == .suspended || !whileSuspended.isEmpty { whileSuspended.append(step) } else { step(urlProtocol) }
    }

    func resumed() {
      let steps = whileSuspended
      whileSuspended = []
      for step in steps { run(step) }
    }

    /// Foundation fails a cancelled task itself.
    func stopped() -> Stop {
      let stop: Stop = urlProtocol.take() == nil ? .overAlready : .cancelled
      fields.completesInline[task] = false
      resumed()
      return stop
    }

    func finish(error: (any Error)?) {
      guard let own = urlProtocol.take() else { return }
      if !EarlyStart.isUnderWay(for: task) { fields.completesInline[task] = false }
      // From now on no `resume()` can bring the count to zero.
      fields.suspendCount[task] = Int.max / 2
      if let error {
        internals.error?[task] = error
        own.client?.urlProtocol(own, didFailWithError: error)
      } else if let refusal {
        refusal.hidingURL { own.client?.urlProtocolDidFinishLoading(own) }
      } else {
        own.client?.urlProtocolDidFinishLoading(own)
      }
    }
  }

  // Foundation keeps a task's counts, progress and current request only for its own protocols. All of this runs on
  // the task's queue.
  extension TaskGuard {
    /// - Parameter received: The size of a body that comes with it.
    func note(_ response: HTTPURLResponse, received: Int64 = 0) {
      refusal = response.statusCode == 401 ? response as? UnchallengedResponse : nil
      fields.stateQueue[task].sync {
        fields.response[task] = response
        fields.bytesReceived[task] += received
      }
      fields.bytesToReceive[task] = response.expectedContentLength
    }

    func note(currentRequest request: URLRequest) throws {
      let field = try internals.currentRequest.get()
      fields.stateQueue[task].sync { field[task] = request }
    }

    /// A request with a body has failed before this, if the counters have gone.
    func note(sent: Int64, of total: Int64) {
      guard case .success(let counters) = internals.uploadCounters else { return }
      fields.stateQueue[task].sync { counters.sent[task] = sent }
      counters.toSend[task] = total
      updateProgress()
    }

    /// Returns the total so far.
    func note(received count: Int) -> Int64 {
      fields.stateQueue[task].sync {
        fields.bytesReceived[task] += Int64(count)
        return fields.bytesReceived[task]
      }
    }

    func updateProgress() {
      let done = task.countOfBytesSent + task.countOfBytesReceived
      let expected = task.countOfBytesExpectedToReceive
      let (sum, overflowed) = expected.addingReportingOverflow(task.countOfBytesExpectedToSend)
      setProgress(done, of: expected < 0 || overflowed ? -1 : max(sum, done))
    }

    /// - Parameter bytes: Those sent and received.
    func completeProgress(bytes: Int64) { setProgress(max(bytes, 1), of: max(bytes, 1)) }

    private func setProgress(_ done: Int64, of total: Int64) {
      let progress = task.progress
      if progress.totalUnitCount != total { progress.totalUnitCount = total }
      progress.completedUnitCount = done
    }
  }

  /// Starts the load of an async call while its caller is still inside `resume()`.
  ///
  /// Later on, completing such a call on the task's queue can deadlock with a cancellation, and the safe way round
  /// costs two thread hops. This early nobody can cancel the task yet, so a ready reply needs no hop at all.
  enum EarlyStart {
    enum Outcome {
      case declined, started, finished
    }

    /// Only ever touched on the one queue that all tasks share.
    nonisolated(unsafe) private static var current: ObjectIdentifier?

    static func isUnderWay(for task: URLSessionTask) -> Bool { current == ObjectIdentifier(task) }

    /// Asking the task takes a trip to another queue. While its start is under way, only the load can end it.
    static func state(of task: URLSessionTask) -> URLSessionTask.State { isUnderWay(for: task) ? .running : task.state }

    static func attempt(for task: URLSessionTask, internals: Internals, start: () -> Void) -> Outcome {
      // With a URLCache the protocol is made on another thread, which has no Swift task, or without the lock.
      guard withUnsafeCurrentTask(body: { $0?.isCancelled == false }),
        case .success(let essentials) = internals.essentials,
        essentials.completesInline[task], task.state == .running, let lock = internals.protocolLock?[task]
      else { return .declined }
      let wasFree = lock.try()
      lock.unlock()
      guard !wasFree else { return .declined }
      current = ObjectIdentifier(task)
      start()
      current = nil
      lock.lock()
      return task.state == .completed ? .finished : .started
    }
  }

  /// A 401 that Foundation's client does not turn into a challenge of its own, which would hang or go to the real
  /// network. The client builds a challenge from the response's URL, so it is shown none while it finishes.
  final class UnchallengedResponse: HTTPURLResponse, @unchecked Sendable {
    /// Only this thread is misled. The app may be reading the URL on another.
    private let finishingThread: Synchronized<pthread_t?> = .init(nil)

    override var url: URL? { finishingThread.current == pthread_self() ? nil : super.url }

    static func wrapping(_ response: HTTPURLResponse) -> HTTPURLResponse {
      guard response.statusCode == 401, let url = response.url else { return response }
      var fields = response.allHeaderFields as? [String: String] ?? [:]
      for (name, value) in fields where name.equalsIgnoringCase("WWW-Authenticate") { fields[name] = readable(value) }
      return UnchallengedResponse(url: url, statusCode: 401, httpVersion: "HTTP/1.1", headerFields: fields) ?? response
    }

    /// Swift 6.0's client traps on a challenge that ends in a bare word, such as `Bearer`. A space after it saves it.
    private static func readable(_ challenge: String) -> String {
      #if compiler(<6.1)
        if HTTPHeaders.isToken(String(challenge.suffix(1))) { return challenge + " " }
      #endif
      return challenge
    }

    func hidingURL(_ finish: () -> Void) {
      finishingThread.withLock { $0 = pthread_self() }
      defer { finishingThread.withLock { $0 = nil } }
      finish()
    }
  }
#endif
