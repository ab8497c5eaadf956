import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// The replies that can be had as they were locked, without asking their server.
struct StoredReplies: Sendable {
  let root: FixtureRoot
  let lock: Lockfile
  var restorer: Restorer?
  /// Whether an edited file may be replaced.
  var isForced: Bool = false
  /// Whether, offline, an edited document is read for the links that it has now.
  var readsEdits: Bool = false

  /// Nil if a file is missing. Throws for an edited one, unless that may be replaced.
  func reply(at address: KeyedURL, for item: CrawlItem, isOffline: Bool) async throws -> LoadedReply? {
    guard let files = lock.files[address.id], let body = files.first(where: { !$0.isSideFile }) else { return nil }
    var copies: [Restorer.Copy] = []
    if isOffline {
      guard files.allSatisfy({ isReadable($0, for: item) }) else { return nil }
    } else if case let lacking = try lacking(of: files), !lacking.isEmpty {
      guard let found = try await restorer?.copies(of: lacking) else { return nil }
      copies = found
    }
    func place(of path: String) -> String {
      copies.first { $0.entry.path == path }?.file.path ?? root.path + "/" + path
    }
    let size = readsEdits ? FileStamp(path: place(of: body.path))?.size ?? 0 : body.size
    var reply = LoadedReply(address: address, path: place(of: body.path), size: size, restored: copies, isCurrent: true)
    if let side = files.first(where: { $0.path == body.path + FixtureName.headersSuffix }) {
      let stored = try SideFile(contentsOf: place(of: side.path))
      reply.status = stored.status
      reply.headers = stored.headers
    }
    if reply.contentType == nil {
      reply.headers["Content-Type"] = MediaType.type(forExtension: Self.fileExtension(of: body))
    }
    return reply
  }

  /// The files that are missing, or edited and to be replaced.
  func lacking(of files: [LockfileEntry]) throws -> [LockfileEntry] {
    try files.filter { file in
      let state = isForced ? try? file.state(in: root) : try file.state(in: root)
      if case .edited = state, !isForced { throw FixtureError(edited: file.path) }
      return state != .intact
    }
  }

  /// Only the files that could lead further matter.
  private func isReadable(_ file: LockfileEntry, for item: CrawlItem) -> Bool {
    guard file.isSideFile || (item.mayLeadOn && !MediaType.isMedia(extension: Self.fileExtension(of: file))) else {
      return true
    }
    let state = try? file.state(in: root)
    if case .edited = state { return readsEdits }
    return state == .intact
  }

  private static func fileExtension(of file: LockfileEntry) -> String? {
    NameText.splitExtension(file.path).ext?.lowercased()
  }
}

extension FixtureError {
  init(edited path: String) {
    self.init(
      "\(Wording.printable(path)) has been edited, and is left as it is. `unlock` keeps the edit, and --force discards it."
    )
  }
}

/// Holds a fetched reply against what the lock has for its URL.
struct LockComparison {
  let files: [LockfileEntry]
  let root: FixtureRoot
  let rules: KeyRules

  var body: LockfileEntry? { files.first { !$0.isSideFile } }
  var sideHash: String? { files.first { $0.path.hasSuffix(FixtureName.headersSuffix) }?.hash }

  /// Returns whether the two agree. If not, it throws, or for a reply that is being renewed says what differs.
  func compare(_ reply: inout LoadedReply, fetched: Fetched, for item: CrawlItem) throws -> Bool {
    let side = try fetched.sideFile(rules: rules)
    let pairs: [(part: String, locked: String?, found: String?)] = [
      ("bytes", body?.hash, fetched.hash), ("status or headers", sideHash, side.map(ContentHash.of)),
    ]
    .filter { $0.1 != $0.2 }
    if item.mode == .comparing && !pairs.isEmpty {
      throw FixtureError(
        "it is listed already, and with this secret the server sends something else. If the value is data and no secret, list "
          + "its name under \"keep\" in \(FixturePath.configuration). To replace what is locked, run: \(root.command("update", reply.address.id))"
      )
    }
    if !reply.isRenewed, let (part, locked, found) = pairs.first {
      throw FixtureError(
        """
        its \(part) differ from the lock.
          locked:  \(locked.map { "sha256:" + $0 } ?? "no such file")
          fetched: \(found.map { "sha256:" + $0 } ?? "no such file")
          To accept the change, run: \(root.command("update", reply.address.id))
        """)
    }
    if let body, body.hash != fetched.hash {
      reply.differences = ["\(ByteCount.text(body.size)) -> \(ByteCount.text(reply.size))"]
      if let new = reply.format == nil ? nil : reply.text, let file = try? OpenFile.at(root.path + "/" + body.path),
        file.size <= LinkFormat.sizeLimit, let old = try? file.read(0..<file.size)
      {
        reply.differences += JSONChanges.lines(from: old, to: new, layout: JSONLayout(item.options))
      }
    }
    if pairs.contains(where: { $0.part != "bytes" }) {
      let lines = TextFile.lines(of: String(decoding: side ?? Data("HTTP/1.1 200".utf8), as: UTF8.self))
      reply.differences.append("status and headers are now: " + lines.joined(separator: "; "))
    }
    // A type that the name implies is in no side file.
    let lockedExtension = body.flatMap { FixtureName(reading: $0.path.lastComponent).ext }
    let isRetyped =
      reply.isRenewed && lockedExtension != FixtureName(key: reply.address.key, contentType: reply.contentType).ext
    return pairs.isEmpty && !isRetyped
  }
}
