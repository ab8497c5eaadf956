import Foundation

/// A regular file, open for reading. It keeps its contents even if the name is replaced meanwhile.
package final class OpenFile: Sendable {
  /// Larger contents are mapped instead of copied.
  private static let mappingThreshold: Int = 16 << 20

  package let descriptor: Int32
  package let path: String
  package let stamp: FileStamp
  package var size: Int { stamp.size }

  /// Takes ownership of `descriptor`.
  init(descriptor: Int32, path: String) throws {
    var status: stat = stat()
    fstat(descriptor, &status)
    self.descriptor = descriptor
    self.path = path
    stamp = FileStamp(status)
    guard stamp.isRegular else {
      throw FixtureError("\(Wording.printable(path)) is not a regular file. Put a file in its place.")
    }
  }

  package convenience init?(ifPresent path: String) throws {
    // Without O_NONBLOCK, opening a named pipe would hang.
    let descriptor: Int32 = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard descriptor >= 0 else {
      let code: Int32 = errno
      if code == ENOTDIR || (code == ENOENT && FileStamp(path: path, followingLinks: false) == nil) { return nil }
      throw FixtureError(cannot: "read", path, code: code)
    }
    try self.init(descriptor: descriptor, path: path)
  }

  package static func at(_ path: String) throws -> OpenFile {
    guard let file = try OpenFile(ifPresent: path) else { throw FixtureError(cannot: "read", path, code: ENOENT) }
    return file
  }

  deinit { close(descriptor) }

  package func read(_ range: Range<Int>) throws -> Data {
    let count: Int = range.upperBound - range.lowerBound
    guard count > 0 else { return Data() }
    guard let buffer = malloc(count) else { throw FixtureError(cannot: "read", path, code: ENOMEM) }
    var done: Int = 0
    defer { if done < count { free(buffer) } }
    while done < count {
      let got: Int = pread(descriptor, buffer + done, count - done, off_t(range.lowerBound + done))
      if got < 0 && errno == EINTR { continue }
      if got < 0 { throw FixtureError(cannot: "read", path) }
      if got == 0 { throw FixtureError("\(Wording.printable(path)) shrank while it was being read. Try again.") }
      done += got
    }
    // Only now: `Data` copies a short buffer and frees it at once.
    return Data(bytesNoCopy: buffer, count: count, deallocator: .free)
  }

  /// Like `read`, but a large range costs no memory of its own.
  package func contents(_ range: Range<Int>) throws -> Data {
    guard range.count > Self.mappingThreshold else { return try read(range) }
    let lead: Int = range.lowerBound % Int(getpagesize())
    let length: Int = range.count + lead
    // Writable but private, because `Data` changes uniquely held bytes in place.
    guard let base = mmap(nil, length, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, off_t(range.lowerBound - lead)),
      base != MAP_FAILED
    else { throw FixtureError(cannot: "map", path) }
    return Data(bytesNoCopy: base + lead, count: range.count, deallocator: .custom { _, _ in munmap(base, length) })
  }
}
