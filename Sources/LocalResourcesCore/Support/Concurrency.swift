import Foundation

/// A value that only one thread touches at a time. `mutex` guards `value`.
package final class Synchronized<Value>: @unchecked Sendable {
  /// A request makes several of these, and an `NSLock` takes longer to make than to use.
  private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
  @exclusivity(unchecked) private var value: Value

  package init(_ value: Value) {
    self.value = value
    pthread_mutex_init(mutex, nil)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    mutex.deallocate()
  }

  @discardableResult
  package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return try body(&value)
  }

  package var current: Value {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return value
  }

  /// Returns what brings the present value back.
  package func checkpoint() -> () -> Void { { [saved = current] in self.withLock { $0 = saved } } }
}

/// Awaits a callback that may come once, twice or never: the first result wins, and cancelling ends the wait.
package final class Promise<Value: Sendable>: Sendable {
  private struct State {
    var result: Result<Value, any Error>?
    var waiter: CheckedContinuation<Value, any Error>?
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  package var isResolved: Bool { state.withLock { $0.result != nil } }

  package var current: Result<Value, any Error>? { state.withLock { $0.result } }

  package func resolve(_ result: Result<Value, any Error>) {
    let waiter: CheckedContinuation<Value, any Error>? = state.withLock { state in
      guard state.result == nil else { return nil }
      state.result = result
      return state.waiter.take()
    }
    waiter?.resume(with: result)
  }

  package func fulfil(_ value: Value) { resolve(.success(value)) }

  /// For one waiter only.
  package func value() async throws -> Value {
    try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        let early = state.withLock { state in
          if state.result == nil { state.waiter = continuation }
          return state.result
        }
        if let early { continuation.resume(with: early) }
      }
    } onCancel: {
      resolve(.failure(URLError(.cancelled)))
    }
  }
}

package enum Polling {
  /// Returns whether `condition` came true in time. It uses real time: a test's own clock may never move.
  package static func wait(timeout: Duration, until condition: () -> Bool) async throws -> Bool {
    let start: ContinuousClock.Instant = .now
    while !condition() {
      guard start.duration(to: .now) < timeout else { return false }
      try await Task.sleep(for: .milliseconds(1))
    }
    return true
  }
}

package enum Background {
  /// Runs `work` off Swift's cooperative pool where the platform allows it. Tests that wait on a semaphore can fill
  /// that pool, and a real server would still answer them.
  @discardableResult
  package static func run(_ work: @escaping @Sendable () async -> Void) -> Task<Void, Never> {
    if #available(macOS 15, iOS 18, tvOS 18, visionOS 2, *) {
      return Task.detached(executorPreference: QueueExecutor(), operation: work)
    }
    return Task.detached(operation: work)
  }
}

@available(macOS 15, iOS 18, tvOS 18, visionOS 2, *)
private final class QueueExecutor: TaskExecutor {
  private let queue: DispatchQueue = .init(label: "LocalResources.load")

  func enqueue(_ job: consuming ExecutorJob) {
    let job = UnownedJob(job)
    queue.async { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
  }
}

/// Something that was put in place and can be taken away again: a stub, a fault, an installation.
///
/// Letting go of the value changes nothing.
public final class Registration: Sendable {
  private let undo: Synchronized<(@Sendable () -> Void)?>

  package init(_ undo: @escaping @Sendable () -> Void) { self.undo = Synchronized(undo) }

  /// Takes it away. A second call does nothing.
  public func remove() { undo.withLock { $0.take() }?() }
}
