import Foundation
import Testing

@testable import LocalResourcesCore
@testable import LocalResourcesNetwork

@Suite struct ConnectionQueueTests {
  private func lane(_ host: String, perHost: Int? = nil) -> ConnectionQueue<Int>.Lane {
    ConnectionQueue.Lane(
      limit: perHost.map { ConnectionLimit(session: ObjectIdentifier(Self.self), perHost: $0) },
      origin: Origin(isSecure: true, authority: host))
  }

  @Test func theProcessLimitHoldsAcrossLanesAndEachGetsItsTurn() {
    var queue = ConnectionQueue<Int>()
    queue.total = 2
    #expect(
      zip(0..., ["a", "a", "b", "c"]).map { queue.enter($0, id: $0, in: lane($1)) } == [true, true, false, false])
    #expect((0..<4).map { queue.leave($0) } == [[2], [3], [], []])
  }

  @Test func transfersThatShareAConnectionDoNotWait() {
    var queue = ConnectionQueue<Int>()
    queue.total = 2
    #expect((0..<4).map { queue.enter($0, id: $0, in: lane("a", perHost: 1)) } == [true, false, false, false])
    #expect(queue.noteMultiplexed(0) == [1, 2, 3])
    let hasRoomForAnother = queue.enter(4, id: 4, in: lane("b"))
    #expect(hasRoomForAnother)
  }
}
