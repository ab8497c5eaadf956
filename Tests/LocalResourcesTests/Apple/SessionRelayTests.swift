import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesNetwork

@Suite(.timeLimit(.minutes(2))) struct SessionRelayTests {
  /// As Apple documents a task: it starts suspended, and each suspend takes a resume of its own.
  private final class NestingTask: RelayedTask {
    let taskIdentifier = 1
    let suspends = Synchronized(1)
    let pauses = Synchronized(0)

    func resume() { suspends.withLock { $0 = max($0 - 1, 0) } }
    func cancel() {}

    func suspend() {
      // A reader that can get between the decision to pause and the pause itself gets the time to.
      usleep(2000)
      suspends.withLock { $0 += 1 }
      pauses.withLock { $0 += 1 }
    }
  }

  @Test func aTransferThatOutrunsItsReaderIsPausedAndAlwaysResumed() async throws {
    let (relay, task, piece) = (SessionRelay(canPause: true), NestingTask(), Data(count: 600_000))
    let response = try HTTPReply(status: 200).response(for: url("https://example.com/"))
    Thread.detachNewThread {
      for round in 0..<40 {
        for _ in 0..<20_000 where task.suspends.current > 0 { usleep(500) }
        guard task.suspends.current == 0 else { return }
        if round == 0 { relay.receive(response, for: task) }
        // Callbacks that were under way still come after a suspend.
        for _ in 0..<5 { relay.receive(piece, for: task) }
      }
    }
    let body = try await relay.start(task).body.pieces()
    var received = 0
    while received < 200 * piece.count, let next = try await body.next() {
      received += next.count
      try await Task.sleep(for: .milliseconds(1))
    }
    #expect(task.pauses.current > 0)
    #expect(task.suspends.current == 0)
  }
}
