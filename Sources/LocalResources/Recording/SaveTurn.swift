import Foundation

/// Replay gives one URL's conversations in the order in which their sockets opened, so one that closes early has to wait
/// before it is saved. Each turn holds the next, and does its work as it is released, however its socket has ended.
final class SaveTurn: Sendable {
  /// The latest turn for each key.
  final class Line: Sendable {
    private struct Latest { weak var turn: SaveTurn? }

    private let latest: Synchronized<[RequestKey: Latest]> = .init([:])

    func join(for key: RequestKey) -> SaveTurn {
      let turn = SaveTurn()
      latest.withLock { $0.updateValue(Latest(turn: turn), forKey: key)?.turn }?.next.withLock { $0 = turn }
      return turn
    }
  }

  let work: Synchronized<(@Sendable () -> Void)?> = .init(nil)
  private let next: Synchronized<SaveTurn?> = .init(nil)

  deinit { work.current?() }
}
