#if canImport(FoundationNetworking)
  import Foundation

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
      let wasFree: Bool = lock.try()
      lock.unlock()
      guard !wasFree else { return .declined }
      current = ObjectIdentifier(task)
      start()
      current = nil
      lock.lock()
      return task.state == .completed ? .finished : .started
    }
  }
#endif
