import Foundation

/// What a service remembers between replays.
final class Playback: Sendable {
  let positions: SequencePositions = .init()
  let identities: Identities = .init()

  func reset() {
    positions.reset()
    identities.reset()
  }
}

/// How far a service has got in each sequence.
final class SequencePositions: Sendable {
  private let served: Synchronized<[String: Int]> = .init([:])

  /// The index of the reply to give. The last one repeats.
  /// - Parameter isPeek: For a HEAD that is answered from GET's files, which should not use one up.
  func next(in sequence: @autoclosure () -> String, count: Int, for request: HTTPRequest? = nil, isPeek: Bool = false)
    -> Int
  {
    guard count > 1 else { return 0 }
    let continuesBody = request?.continuesBody == true
    let name = sequence()
    return served.withLock { served in
      let done = served[name] ?? 0
      if !continuesBody && !isPeek { served[name] = min(done + 1, count) }
      return min(continuesBody ? max(done - 1, 0) : done, count - 1)
    }
  }

  func reset() { served.withLock { $0 = [:] } }
}
