import Foundation

extension FixtureStore {
  /// The roots as they were at a moment when no writer was at work.
  final class Quiet: Sendable {
    let stamps: [FileStamp?]
    let tops: Tops

    init(stamps: [FileStamp?], tops: Tops) {
      self.stamps = stamps
      self.tops = tops
    }
  }

  /// Runs `read` so that it sees each writer's changes wholly or not at all. It may run twice.
  /// - Parameter repairs: Whether to finish what an interrupted writer left, rather than report it.
  package func consistently<Value>(repairs: Bool = false, _ read: () throws -> Value) throws -> Value {
    try consistently(repairs: repairs, withTops: { _ in try read() })
  }

  /// A writer changes its root's own stamp before anything else, so an unchanged stamp proves that none came between,
  /// and the lock is only taken while the folder is being written to. It also vouches for the roots' listings, which
  /// `read` is given.
  package func consistently<Value>(repairs: Bool, withTops read: (Tops) throws -> Value) throws -> Value {
    if let before = quiet.current {
      do {
        let value: Value = try read(before.tops)
        if isUnchanged(since: before) { return value }
      } catch {
        if isUnchanged(since: before) { throw error }
      }
    }
    let locks: [FolderLock] = try roots.compactMap { try FolderLock.forReading($0.path, repairs: repairs) }
    defer { for lock in locks { lock.release() } }
    let now: Int64 = FileStamp.now
    let stamps: [FileStamp?] = roots.map { FileStamp(path: $0.path) }
    let tops = Tops(listings: try listings(of: roots))
    quiet.withLock {
      $0 = stamps.allSatisfy { $0?.isSettled(at: now) ?? true } ? Quiet(stamps: stamps, tops: tops) : nil
    }
    return try read(tops)
  }

  private func isUnchanged(since before: Quiet) -> Bool {
    var index = 0
    while index < roots.count {
      guard FileStamp(path: roots[index].path) == before.stamps[index] else { return false }
      index += 1
    }
    return true
  }
}
