import Foundation

/// An advisory lock on a folder or file itself, so that no lock file is left behind. The system releases it if we die.
///
/// A root's own lock is shared by readers, and a writer holds it only while it renames. For all the rest of a commit,
/// writers take turns through a hidden folder.
package final class FolderLock: Sendable {
  /// A longer wait means that the holder has been stopped.
  private static let patience: TimeInterval = 60

  let descriptor: Int32

  private init(descriptor: Int32) { self.descriptor = descriptor }

  deinit {
    release()
    close(descriptor)
  }

  /// Closing alone would not do: a child process may hold a copy of the descriptor.
  package func release() { flock(descriptor, LOCK_UN) }

  /// Nil if someone else holds the lock.
  static func attempt(_ path: String, isExclusive: Bool = true) throws -> FolderLock? {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard descriptor >= 0 else { throw FixtureError(cannot: "open", path) }
    let lock = FolderLock(descriptor: descriptor)
    // A file system without locks fails in another way, and is used without them.
    return flock(descriptor, (isExclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 && errno == EWOULDBLOCK ? nil : lock
  }

  /// Locks a folder that is made for the purpose, and that its holder may remove. Nil if it is someone else's now.
  package static func attemptCreating(_ path: String) throws -> FolderLock? {
    guard mkdir(path, 0o777) == 0 || errno == EEXIST else {
      throw FixtureError(cannot: "write to", String(path[..<(path.lastIndex(of: "/") ?? path.endIndex)]))
    }
    guard let stamp = FileStamp(path: path, followingLinks: false) else { return nil }
    guard stamp.isFolder else {
      throw FixtureError("\(Wording.printable(path)) is a file or a link, not a folder. Delete it.")
    }
    if access(path, R_OK) != 0 && errno == EACCES { throw FixtureError(cannot: "open", path) }
    guard let lock = try? attempt(path) else { return nil }
    return FileStamp(path: path)?.inode == FileStamp(descriptor: lock.descriptor).inode ? lock : nil
  }

  /// Runs `work` while no other writer is at work in `root`, after finishing what an interrupted one left.
  static func withWritersTurn<Value>(in root: String, _ work: () throws -> Value) throws -> Value {
    let path = root + "/.fixtures-turn"
    let turn = try wait(for: root) { try attemptCreating(path) }
    defer {
      rmdir(path)
      turn.release()
    }
    if CommitPlan.isAbandoned(in: root) { try forRenaming(root).release() }
    return try work()
  }

  /// Keeps readers out, and finishes what an interrupted writer left.
  static func forRenaming(_ root: String) throws -> FolderLock {
    let lock = try wait(for: root) { try attempt(root) }
    // Readers take an unchanged root for proof that nothing below it has changed.
    futimens(lock.descriptor, nil)
    try CommitPlan.finishAbandoned(in: root)
    return lock
  }

  /// Nil if there is no such folder.
  static func forReading(_ root: String, repairs: Bool) throws -> FolderLock? {
    guard FileStamp(path: root) != nil else { return nil }
    let lock = try wait(for: root) { try attempt(root, isExclusive: false) }
    guard CommitPlan.isAbandoned(in: root) else { return lock }
    lock.release()
    guard repairs else {
      throw FixtureError(
        "A write to \(Wording.printable(root)) was interrupted. Run `fixture-fetch sync -d \(Wording.shellWord(root))` to finish it."
      )
    }
    return try forRenaming(root)
  }

  private static func wait(for root: String, attempt: () throws -> FolderLock?) throws -> FolderLock {
    let start = Date()
    repeat {
      if let lock = try attempt() { return lock }
      usleep(UInt32.random(in: 200...2000))
    } while Date().timeIntervalSince(start) < patience
    throw FixtureError(
      "Another process has held \(Wording.printable(root)) for \(Int(patience)) seconds. Let it finish, or end it.")
  }
}
