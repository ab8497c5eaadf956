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
      let state: URLSessionTask.State = EarlyStart.state(of: task)
      guard urlProtocol != nil, state == .running || state == .suspended else { return step(nil) }
      if state == .suspended || !whileSuspended.isEmpty { whileSuspended.append(step) } else { step(urlProtocol) }
    }

    func resumed() {
      let steps: [@Sendable (URLProtocol?) -> Void] = whileSuspended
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
#endif
