import Foundation

/// An advisory lock on a folder itself, so that no lock file is left behind. The system releases it if we die.
package final class FolderLock: Sendable {
  /// Writers hold the lock only while they rename, so a longer wait means that one has been stopped.
  private static let patience: TimeInterval = 60

  private let descriptor: Int32

  private init(descriptor: Int32) { self.descriptor = descriptor }

  deinit {
    release()
    close(descriptor)
  }

  /// Closing alone would not do: a child process may hold a copy of the descriptor.
  package func release() { flock(descriptor, LOCK_UN) }

  /// Whether the locked folder is still the one at `path`. Its last holder may have removed it.
  package func isOf(_ path: String) -> Bool {
    var status: stat = stat()
    return fstat(descriptor, &status) == 0 && FileStamp(path: path)?.inode == FileStamp(status).inode
  }

  /// Nil if someone else holds the lock.
  package static func attempt(_ path: String, isExclusive: Bool = true) throws -> FolderLock? {
    let descriptor: Int32 = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw FixtureError(cannot: "open", path) }
    let lock: FolderLock = FolderLock(descriptor: descriptor)
    // A file system without locks fails in another way, and is used without them.
    return flock(descriptor, (isExclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 && errno == EWOULDBLOCK ? nil : lock
  }

  /// Finishes what an interrupted writer left.
  static func forWriting(_ root: String) throws -> FolderLock {
    let lock: FolderLock = try wait(for: root, isExclusive: true)
    try CommitPlan.finishPending(in: root)
    return lock
  }

  /// Nil if there is no such folder.
  static func forReading(_ root: String, repairs: Bool) throws -> FolderLock? {
    guard FileStamp(path: root) != nil else { return nil }
    let lock: FolderLock = try wait(for: root, isExclusive: false)
    guard CommitPlan.isPending(in: root) else { return lock }
    lock.release()
    guard repairs else {
      throw FixtureError(
        "A write to \(Wording.printable(root)) was interrupted. Run `fixture-fetch sync -d \(Wording.shellWord(root))` to finish it."
      )
    }
    return try forWriting(root)
  }

  private static func wait(for path: String, isExclusive: Bool) throws -> FolderLock {
    let start: Date = Date()
    repeat {
      if let lock = try attempt(path, isExclusive: isExclusive) { return lock }
      usleep(UInt32.random(in: 200...2000))
    } while Date().timeIntervalSince(start) < patience
    throw FixtureError(
      "Another process has held \(Wording.printable(path)) for \(Int(patience)) seconds. Let it finish, or end it.")
  }

  /// Puts what has been written to this file system on disk: once for a batch, which is far cheaper than once a file.
  func flush() {
    #if os(Linux)
      // Swift's libc module does not declare it.
      typealias SyncFileSystem = @convention(c) (Int32) -> Int32
      if let symbol = dlsym(nil, "syncfs") {
        _ = unsafeBitCast(symbol, to: SyncFileSystem.self)(descriptor)
        return
      }
    #endif
    sync()
  }

  func flushFolderEntries() { fsync(descriptor) }
}
