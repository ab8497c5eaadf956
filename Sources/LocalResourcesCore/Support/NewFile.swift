import Foundation

/// A file being written from start to end. One task at a time uses it; that is all that guards its state.
package final class NewFile: @unchecked Sendable {
  package let path: String
  package private(set) var size: Int = 0
  private var descriptor: Int32
  /// Its name may be another file's by then.
  private var isDiscarded: Bool = false

  package init(path: String, permissions: mode_t = 0o666) throws {
    self.path = path
    descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions)
    guard descriptor >= 0 else { throw FixtureError(cannot: "create", path) }
  }

  static func temporary(ext: String = "tmp") throws -> NewFile {
    let name = "LocalResources-\(UUID().uuidString).\(ext)"
    return try NewFile(path: FileManager.default.temporaryDirectory.path + "/" + name, permissions: 0o600)
  }

  /// For one of many slow writers, which use ``appendAndClose(_:)``.
  package static func closedTemporary(ext: String = "tmp") throws -> NewFile {
    try Descriptors.briefly {
      let file = try temporary(ext: ext)
      try file.finish()
      return file
    }
  }

  deinit { try? finish() }

  /// Holds no descriptor between pieces.
  package func appendAndClose(_ data: Data) throws {
    try Descriptors.briefly {
      try append(data)
      try finish()
    }
  }

  /// After ``finish()`` it opens the file again.
  package func append(_ data: Data) throws {
    if descriptor < 0 { descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC) }
    guard descriptor >= 0 else { throw FixtureError(cannot: "write", path) }
    try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      guard let base = bytes.baseAddress else { return }
      var done = 0
      while done < bytes.count {
        let wrote = write(descriptor, base + done, min(bytes.count - done, 1 << 30))
        if wrote < 0 && errno == EINTR { continue }
        guard wrote > 0 else { throw FixtureError(cannot: "write", path) }
        done += wrote
      }
    }
    size += data.count
  }

  /// Starts the disk on a part of the file, so that a later flush has little left to wait for.
  package func startWritingOut(_ range: Range<Int>) {
    #if os(Linux)
      posix_fadvise(descriptor, off_t(range.lowerBound), off_t(range.count), POSIX_FADV_DONTNEED)
    #endif
  }

  /// Closes the file. Some file systems report a full disk only now.
  package func finish() throws {
    guard descriptor >= 0 else { return }
    defer { descriptor = -1 }
    guard close(descriptor) == 0 else { throw FixtureError(cannot: "write", path) }
  }

  package func discard() {
    try? finish()
    if !isDiscarded { unlink(path) }
    isDiscarded = true
  }
}

/// Collects a body of unknown length: in memory at first, then in a temporary file. One task at a time uses it.
package final class Spool: @unchecked Sendable {
  package static let memoryLimit: Int = 16 << 20
  private var memory: Data = .init()
  private var overflow: NewFile?

  package init() {}

  deinit { overflow?.discard() }

  package func append(_ data: Data) throws {
    if overflow == nil && memory.count + data.count > Self.memoryLimit {
      overflow = try NewFile.closedTemporary()
      try overflow?.appendAndClose(memory)
      memory = Data()
    }
    if let overflow {
      try overflow.appendAndClose(data)
    } else if memory.isEmpty {
      // A slice would keep the indices of its whole.
      memory = data.startIndex == 0 ? data : Data(data)
    } else {
      memory.append(data)
    }
  }

  package func contents() throws -> Data {
    guard let overflow else { return memory }
    return try OpenFile.at(overflow.path).mapped()
  }
}

/// Waits until what was written would survive a power cut.
enum Disk {
  /// Swift's libc module does not declare it, and Apple's systems lack it.
  private static let syncfs: (@convention(c) (Int32) -> Int32)? = dlsym(dlopen(nil, RTLD_NOW), "syncfs").map {
    unsafeBitCast($0, to: (@convention(c) (Int32) -> Int32).self)
  }

  static var flushesAllAtOnce: Bool { syncfs != nil }

  /// For the files in `folder`. Flushing their whole file system at once is far cheaper than flushing each.
  static func flushFiles(in folder: String) {
    guard let syncfs else { return flushEachFile(in: folder) }
    withDescriptor(of: folder, syncfs)
  }

  /// `sync()` would not do: it may return before anything is written.
  static func flushEachFile(in folder: String, by flush: (Int32) -> Int32 = fsync) {
    for name in (try? FileManager.default.subpathsOfDirectory(atPath: folder)) ?? [] {
      withDescriptor(of: folder + "/" + name, flush)
    }
    flushNames(in: folder)
  }

  /// On Apple's systems `fsync` leaves everything in the drive's own cache, and this empties that too.
  static func flushNames(in folder: String) {
    #if canImport(Darwin)
      withDescriptor(of: folder) { fcntl($0, F_FULLFSYNC) == 0 ? 0 : fsync($0) }
    #else
      withDescriptor(of: folder, fsync)
    #endif
  }

  private static func withDescriptor(of path: String, _ use: (Int32) -> Int32) {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { return }
    _ = use(descriptor)
    close(descriptor)
  }

  static func haveSameContents(_ left: String, _ right: String) throws -> Bool {
    guard let second = try OpenFile(ifPresent: right) else { return false }
    let first = try OpenFile.at(left)
    let step = 1 << 20
    return try first.size == second.size
      && stride(from: 0, to: first.size, by: step).allSatisfy { start in
        let part = start..<min(start + step, first.size)
        return try first.read(part) == second.read(part)
      }
  }
}

/// Bytes that are kept for as long as the process runs, in a file that has no name and so cannot be left behind. One
/// task at a time uses it.
package final class Scroll: @unchecked Sendable {
  package private(set) var count: Int = 0
  private var handle: FileHandle?

  package init() {}

  package func append(_ data: Data) throws {
    if handle == nil {
      let file = try NewFile.closedTemporary()
      defer { file.discard() }
      handle = try FileHandle(forUpdating: URL(fileURLWithPath: file.path))
    }
    try handle?.write(contentsOf: data)
    count += data.count
  }

  package func contents() throws -> Data {
    guard let handle, count > 0 else { return Data() }
    guard let start = mmap(nil, count, PROT_READ, MAP_PRIVATE, handle.fileDescriptor, 0), start != MAP_FAILED else {
      throw FixtureError(cannot: "read", "a temporary file")
    }
    return Data(bytesNoCopy: start, count: count, deallocator: .unmap)
  }
}
