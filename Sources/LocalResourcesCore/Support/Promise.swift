import Foundation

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
        let early: Result<Value, any Error>? = state.withLock { state in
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
