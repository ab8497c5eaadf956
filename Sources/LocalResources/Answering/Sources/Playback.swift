import Foundation

/// What a service remembers between replays.
final class Playback: Sendable {
  let positions: SequencePositions = .init()
  let identities: Identities = .init()
  /// From then on, what other tests recorded may not be true for it.
  let hasWritten: Synchronized<Bool> = .init(false)

  func reset() {
    positions.reset()
    identities.reset()
    hasWritten.withLock { $0 = false }
  }
}

/// How far a service has got in each sequence.
final class SequencePositions: Sendable {
  /// The reply that was given last, and how many more requests it answers.
  private let places: Synchronized<[String: (index: Int, left: Int)]> = .init([:])

  /// The index of the reply to give. The last one repeats.
  /// - Parameters:
  ///   - isPeek: For a HEAD that is answered from GET's files, which should not use one up.
  ///   - times: How many requests the reply at an index answers.
  func next(
    in sequence: @autoclosure () -> String, count: Int, for request: HTTPRequest, isPeek: Bool = false,
    times: (Int) -> Int = { _ in 1 }
  ) -> Int {
    guard count > 1 else { return 0 }
    let name = sequence()
    return places.withLock { places in
      var place = places[name] ?? (-1, 0)
      guard !request.continuesBody else { return min(max(place.index, 0), count - 1) }
      if place.left == 0 && place.index < count - 1 { place = (place.index + 1, times(place.index + 1)) }
      if !isPeek { places[name] = (place.index, max(place.left - 1, 0)) }
      return min(place.index, count - 1)
    }
  }

  func reset() { places.withLock { $0 = [:] } }
}
