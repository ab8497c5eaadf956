import Foundation

/// What `stat` says about a file: enough to notice that it has changed.
package struct FileStamp: Equatable, Sendable {
  let device: UInt64
  let inode: UInt64
  package let size: Int
  /// In nanoseconds since 1970.
  let modified: Int64
  let changed: Int64
  package let isFolder: Bool
  package let isRegular: Bool

  private init(_ status: stat) {
    #if canImport(Darwin)
      let modification: timespec = status.st_mtimespec
      let change: timespec = status.st_ctimespec
    #else
      let modification: timespec = status.st_mtim
      let change: timespec = status.st_ctim
    #endif
    device = UInt64(truncatingIfNeeded: status.st_dev)
    inode = UInt64(status.st_ino)
    size = Int(status.st_size)
    modified = Int64(modification.tv_sec) &* 1_000_000_000 &+ Int64(modification.tv_nsec)
    changed = Int64(change.tv_sec) &* 1_000_000_000 &+ Int64(change.tv_nsec)
    isFolder = status.st_mode & S_IFMT == S_IFDIR
    isRegular = status.st_mode & S_IFMT == S_IFREG
  }

  init(descriptor: Int32) {
    var status = stat()
    fstat(descriptor, &status)
    self.init(status)
  }

  /// Nil, with `errno` set, if there is nothing at `path`.
  package init?(path: String, followingLinks: Bool = true) {
    var status = stat()
    guard path.withCString({ followingLinks ? stat($0, &status) : lstat($0, &status) }) == 0 else { return nil }
    self.init(status)
  }

  /// Dates a folder a moment back, to a time that no later change can give it. Nil where times are too coarse for that.
  static func settling(_ path: String) -> FileStamp? {
    let moment: Int64 = (now - 50_000_000) | 1
    let time = timespec(tv_sec: Int(moment / 1_000_000_000), tv_nsec: Int(moment % 1_000_000_000))
    guard utimensat(AT_FDCWD, path, [time, time], 0) == 0, let stamp = FileStamp(path: path) else { return nil }
    return stamp.modified == moment ? stamp : nil
  }

  /// The clock that stamps come from, in nanoseconds since 1970.
  static var now: Int64 {
    var time = timespec()
    clock_gettime(CLOCK_REALTIME, &time)
    return Int64(time.tv_sec) &* 1_000_000_000 &+ Int64(time.tv_nsec)
  }

  /// Whether any change after `moment` must alter the stamp. File systems use a coarse clock, so two changes within one
  /// tick look like one.
  func isSettled(at moment: Int64) -> Bool {
    let tick: Int64 = changed % 1_000_000_000 == 0 ? 2_000_000_000 : 20_000_000
    let age: Int64 = moment &- changed
    return age > tick || age < -1_000_000_000
  }
}
