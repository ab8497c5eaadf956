import Foundation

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
    let descriptor: Int32 = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { return }
    _ = use(descriptor)
    close(descriptor)
  }
}

extension Disk {
  static func haveSameContents(_ left: String, _ right: String) throws -> Bool {
    guard let second = try OpenFile(ifPresent: right) else { return false }
    let first: OpenFile = try OpenFile.at(left)
    let step = 1 << 20
    return try first.size == second.size
      && stride(from: 0, to: first.size, by: step).allSatisfy { start in
        let part: Range<Int> = start..<min(start + step, first.size)
        return try first.read(part) == second.read(part)
      }
  }
}
