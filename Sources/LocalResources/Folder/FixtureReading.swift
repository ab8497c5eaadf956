import Foundation

/// A fixture's reply, before any range or fault is applied.
package struct LoadedFixture: Sendable {
  package var reply: HTTPReply
  package var fault: Fault?
}

extension FixtureFile {
  /// A smaller body is read at once; a larger one stays in its file until it is wanted.
  private static let readLimit: Int = 256 << 10

  /// Empty if there is none.
  package func sideFile() throws -> SideFile { try sidePath.map(SideFile.init(contentsOf:)) ?? SideFile() }

  /// - Parameter urlExtension: The last resort for the Content-Type.
  package func load(urlExtension: String? = nil) throws -> LoadedFixture {
    let file: OpenFile = try OpenFile.at(path)
    let side: SideFile = try sideFile()
    guard side.status >= 200 else {
      throw FixtureError(
        "\(Wording.printable(sidePath ?? path)) ends on status \(side.status), which is no reply. Use 200 or more.")
    }
    var reply: HTTPReply = HTTPReply(status: side.status, headers: side.headers, body: .file(file, 0..<file.size))
    if file.size <= Self.readLimit {
      let data: Data = try file.read(0..<file.size)
      try GitLFS.refusePointer(data, name: path)
      reply.body = .data(data)
    }
    if side.headers["Content-Type"] == nil && HTTPReply.allowsBody(status: side.status) {
      let type: String = try MediaType.implied(fileExtension: name.ext, urlExtension: urlExtension) {
        try file.read(0..<min(file.size, 16))
      }
      reply.headers.append("Content-Type", type)
    }
    if side.status == 200 && side.headers["ETag"] == nil {
      reply.headers.append(
        "ETag", "\"" + String(file.stamp.modified, radix: 16) + "-" + String(file.size, radix: 16) + "\"")
    }
    return LoadedFixture(reply: reply, fault: side.fault)
  }
}

extension FixtureStore {
  /// Runs `read` so that it sees each writer's changes wholly or not at all. It may run twice.
  ///
  /// A writer changes its root's own stamp before anything else, so an unchanged stamp proves that none came between,
  /// and the lock is only taken while the folder is being written to.
  /// - Parameter repairs: Whether to finish what an interrupted writer left, rather than report it.
  package func consistently<Value>(repairs: Bool = false, _ read: () throws -> Value) throws -> Value {
    if let before = quietStamps.current {
      let result: Result<Value, any Error> = Result(catching: read)
      if stamps() == before { return try result.get() }
    }
    let locks: [FolderLock] = try roots.compactMap { try FolderLock.forReading($0.path, repairs: repairs) }
    defer { for lock in locks { lock.release() } }
    let now: [FileStamp?] = stamps()
    quietStamps.withLock { $0 = now.allSatisfy { $0?.isSettled ?? true } ? now : nil }
    return try read()
  }

  private func stamps() -> [FileStamp?] { roots.map { FileStamp(path: $0.path) } }
}
