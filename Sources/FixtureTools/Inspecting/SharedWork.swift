import Foundation
import LocalResources

/// Numbered jobs that the other cores start on at once, and that the caller joins in on when it is free.
final class SharedWork<Finding: Sendable>: Sendable {
  private let count: Int
  private let job: @Sendable (Int) -> Finding?
  private let state: Synchronized<(next: Int, findings: [Finding])> = Synchronized((0, []))
  private let group: DispatchGroup = DispatchGroup()

  init(count: Int, job: @escaping @Sendable (Int) -> Finding?) {
    self.count = count
    self.job = job
    for _ in 0..<min(count, ProcessInfo.processInfo.activeProcessorCount - 1) {
      group.enter()
      Thread.detachNewThread { [self] in
        work()
        group.leave()
      }
    }
  }

  /// What the jobs found, in no order.
  func finish() -> [Finding] {
    work()
    group.wait()
    return state.current.findings
  }

  private func work() {
    while true {
      let index: Int = state.withLock { state in
        state.next += 1
        return state.next - 1
      }
      guard index < count else { return }
      if let finding = job(index) { state.withLock { $0.findings.append(finding) } }
    }
  }
}
