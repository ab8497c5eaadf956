import Foundation
import LocalResources

/// The first Ctrl-C or SIGTERM cancels a task, so that it can save what it has. The second ends the process.
///
/// It uses a handler and a pipe. A dispatch source starts to listen only some time after it is activated, and a signal
/// in that time is lost.
enum Interruption {
  /// Set once, before the handler that reads it is installed.
  nonisolated(unsafe) private static var writingEnd: Int32 = -1

  /// Starts `work`, which no signal can overtake.
  static func cancelling<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) throws
    -> Task<Value, any Error>
  {
    var ends: [Int32] = [0, 0]
    guard pipe(&ends) == 0 else { throw FixtureError(cannot: "open", "a pipe") }
    writingEnd = ends[1]
    for number in [SIGINT, SIGTERM] {
      signal(number) { _ in
        var byte: UInt8 = 0
        _ = write(Interruption.writingEnd, &byte, 1)
      }
    }
    let task = Task(operation: work)
    Thread.detachNewThread { [readingEnd = ends[0]] in
      // Dispatch's threads block every signal, so this one has to take them.
      var signals = sigset_t()
      sigemptyset(&signals)
      for number in [SIGINT, SIGTERM] { sigaddset(&signals, number) }
      pthread_sigmask(SIG_UNBLOCK, &signals, nil)
      var byte: UInt8 = 0
      while read(readingEnd, &byte, 1) != 1 {}
      task.cancel()
      while read(readingEnd, &byte, 1) != 1 {}
      _exit(ExitStatus.interrupted.rawValue)
    }
    return task
  }
}
