import Foundation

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
