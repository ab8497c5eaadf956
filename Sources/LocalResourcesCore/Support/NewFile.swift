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
      let file: NewFile = try temporary(ext: ext)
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
        let wrote: Int = write(descriptor, base + done, min(bytes.count - done, 1 << 30))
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
  private static let memoryLimit: Int = 16 << 20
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
      memory = data
    } else {
      memory.append(data)
    }
  }

  package func contents() throws -> Data {
    guard let overflow else { return memory }
    return try OpenFile.at(overflow.path).mapped()
  }
}
