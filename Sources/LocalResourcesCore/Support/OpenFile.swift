import Foundation

/// A regular file, open for reading. It keeps its contents even if the name is replaced meanwhile.
package final class OpenFile: Sendable {
  /// Larger contents are mapped instead of being held in memory.
  private static let mappingThreshold: Int = 16 << 20
  /// So many files are kept open for replies that wait. Any other is opened again for each read.
  private static let lingeringLimit: Int = 32
  private static let lingering: Synchronized<[Lingering]> = .init([])

  private struct Lingering { weak var file: OpenFile? }

  package let path: String
  let stamp: FileStamp
  package var size: Int { stamp.size }
  /// Nil if the file is opened again for each read.
  private let descriptor: Int32?

  package init?(ifPresent path: String) throws {
    // Without O_NONBLOCK, opening a named pipe would hang.
    let descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard descriptor >= 0 else {
      let code = errno
      // A broken link is a fault. A regular file can only have been put there since, by another process.
      let isAbsent = code == ENOENT && FileStamp(path: path, followingLinks: false)?.isRegular != false
      if isAbsent || code == ENOTDIR { return nil }
      throw FixtureError(cannot: "read", path, code: code)
    }
    self.descriptor = descriptor
    self.path = path
    stamp = FileStamp(descriptor: descriptor)
    guard stamp.isRegular else {
      throw FixtureError("\(Wording.printable(path)) is not a regular file. Put a file in its place.")
    }
  }

  private init(closed file: OpenFile) {
    path = file.path
    stamp = file.stamp
    descriptor = nil
  }

  package static func at(_ path: String) throws -> OpenFile {
    guard let file = try OpenFile(ifPresent: path) else { throw FixtureError(cannot: "read", path, code: ENOENT) }
    return file
  }

  deinit { if let descriptor { close(descriptor) } }

  /// The same file, for a reply that may wait among thousands, which must not use up the process's descriptors.
  func forLater() -> OpenFile {
    Self.lingering.withLock { files in
      files.removeAll { $0.file == nil }
      if let twin = files.lazy.compactMap(\.file).first(where: { $0.stamp == stamp && $0.path == path }) { return twin }
      guard files.count < Self.lingeringLimit else { return OpenFile(closed: self) }
      files.append(Lingering(file: self))
      return self
    }
  }

  package func read(_ range: Range<Int>) throws -> Data {
    guard let descriptor else { return try reopening { try $0.read(range) } }
    let count = range.upperBound - range.lowerBound
    guard count > 0 else { return Data() }
    guard let buffer = malloc(count) else { throw FixtureError(cannot: "read", path, code: ENOMEM) }
    var done = 0
    defer { if done < count { free(buffer) } }
    while done < count {
      let got = pread(descriptor, buffer + done, count - done, off_t(range.lowerBound + done))
      if got < 0 && errno == EINTR { continue }
      if got < 0 { throw FixtureError(cannot: "read", path) }
      if got == 0 { throw changed }
      done += got
    }
    // Only now: `Data` copies a short buffer and frees it at once.
    return Data(bytesNoCopy: buffer, count: count, deallocator: .free)
  }

  /// Like `read`, but the bytes are those that the file had when it was opened, and a large range is mapped from a copy if there is room for one.
  package func contents(_ range: Range<Int>) throws -> Data {
    guard let descriptor else { return try reopening { try $0.contents(range) } }
    let data = try (range.count > Self.mappingThreshold ? try? mappedCopy(of: range) : nil) ?? read(range)
    guard hasSameContents(FileStamp(descriptor: descriptor)) else { throw changed }
    return data
  }

  /// Only for a file that nobody else can write to: the bytes follow the file, and truncating it is a crash.
  package func mapped() throws -> Data {
    guard let descriptor, size > Self.mappingThreshold else { return try read(0..<size) }
    // Writable but private, because `Data` changes uniquely held bytes in place.
    guard let base = mmap(nil, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0), base != MAP_FAILED else {
      throw FixtureError(cannot: "map", path)
    }
    return Data(bytesNoCopy: base, count: size, deallocator: .custom { [size] _, _ in munmap(base, size) })
  }

  private func mappedCopy(of range: Range<Int>) throws -> Data {
    let copy = try NewFile.temporary()
    defer { copy.discard() }
    for start in stride(from: range.lowerBound, to: range.upperBound, by: 1 << 20) {
      try copy.append(read(start..<min(start + 1 << 20, range.upperBound)))
    }
    return try OpenFile.at(copy.path).mapped()
  }

  private func reopening(_ read: (OpenFile) throws -> Data) throws -> Data {
    try Descriptors.briefly {
      guard let file = try OpenFile(ifPresent: path), hasSameContents(file.stamp) else { throw changed }
      return try read(file)
    }
  }

  private func hasSameContents(_ other: FileStamp) -> Bool {
    other.inode == stamp.inode && other.size == stamp.size && other.modified == stamp.modified
  }

  private var changed: FixtureError {
    FixtureError("\(Wording.printable(path)) changed while it was being read. Try again.")
  }
}

/// Bounds how many files requests hold open for a moment. Hundreds of threads may be at it, and a process may have
/// only 256 descriptors.
package enum Descriptors {
  private static let turns: DispatchSemaphore = .init(value: 16)

  /// - Parameter use: It closes what it opens, and does not call this again.
  package static func briefly<Value>(_ use: () throws -> Value) rethrows -> Value {
    turns.wait()
    defer { turns.signal() }
    return try use()
  }
}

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
      let modification = status.st_mtim
      let change = status.st_ctim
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
    let moment = (now - 50_000_000) | 1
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
    let age = moment &- changed
    return age > tick || age < -1_000_000_000
  }
}
