import Foundation
import LocalResources

/// The first Ctrl-C or SIGTERM cancels a task, so that it can save what it has. The second ends the process.
final class Interruption: Sendable {
  private let sources: Locked<[any DispatchSourceSignal]> = Locked([])

  func cancels<Value>(_ task: Task<Value, any Error>) {
    for number in [SIGINT, SIGTERM] {
      let source: any DispatchSourceSignal = DispatchSource.makeSignalSource(signal: number, queue: .global())
      // The source keeps this object alive for the rest of the process.
      source.setEventHandler { [self] in
        if task.isCancelled { _exit(ExitStatus.interrupted.rawValue) }
        withExtendedLifetime(self) { task.cancel() }
      }
      signal(number, SIG_IGN)
      source.activate()
      sources.withLock { $0.append(source) }
    }
  }
}
