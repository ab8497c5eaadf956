import Foundation

/// What a service remembers between replays.
final class Playback: Sendable {
  let positions: SequencePositions = .init()
  let identities: Identities = .init()
  let bindings: SlotBindings = .init()
  /// From then on, what other tests recorded may not be true for it.
  let hasWritten: Synchronized<Bool> = .init(false)
  /// How many requests there have been that were neither a GET nor a HEAD.
  let unsafeCount: Synchronized<Int> = .init(0)

  /// A test's own recording tells what the server went on to say, so it does not start over.
  func reset(hasOwnRecording: Bool) {
    positions.reset { hasOwnRecording && $0.holds("/\(FixturePath.tests)/") }
    guard !hasOwnRecording else { return }
    identities.reset()
    bindings.reset()
  }

  func checkpoints() -> [() -> Void] {
    [
      positions.checkpoint(), identities.checkpoint(), bindings.checkpoint(), hasWritten.checkpoint(),
      unsafeCount.checkpoint(),
    ]
  }
}

/// How far a service has got in each sequence.
final class SequencePositions: Sendable {
  /// How many requests a reply answers, and whether later ranges are cut from it.
  typealias Step = (times: Int, isWhole: Bool)

  /// The reply that was given last.
  private struct Place {
    var index: Int = -1
    var step: Step = (0, false)
    var era: Int = 0
  }

  private let places: Synchronized<[String: Place]> = .init([:])

  /// The index of the reply to give. The last one repeats.
  /// - Parameters:
  ///   - isPeek: For a HEAD that is answered from GET's files, which should not use one up.
  ///   - era: A request for a later range stays with the last reply, unless this has changed since.
  func next(
    in sequence: @autoclosure () -> String, count: Int, for request: HTTPRequest, isPeek: Bool = false, era: Int = 0,
    step: (Int) -> Step = { _ in (1, true) }
  ) -> Int {
    guard count > 1 else { return 0 }
    let name = sequence()
    return places.withLock { places in
      var place = places[name] ?? Place()
      if request.continuesBody && place.step.isWhole && place.era == era { return min(place.index, count - 1) }
      if place.step.times == 0 && place.index < count - 1 {
        place = Place(index: place.index + 1, step: step(place.index + 1))
      }
      place.step.times = max(place.step.times - 1, 0)
      place.era = era
      if !isPeek { places[name] = place }
      return min(place.index, count - 1)
    }
  }

  func checkpoint() -> () -> Void { places.checkpoint() }

  func reset(keeping isKept: (String) -> Bool) { places.withLock { $0 = $0.filter { isKept($0.key) } } }
}
