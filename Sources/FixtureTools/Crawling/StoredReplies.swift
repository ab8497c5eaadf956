import Foundation
import LocalResourcesCore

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
    let size: Int = readsEdits ? FileStamp(path: place(of: body.path))?.size ?? 0 : body.size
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
      let state: LockfileEntry.State? = isForced ? try? file.state(in: root) : try file.state(in: root)
      if case .edited = state, !isForced { throw FixtureError(edited: file.path) }
      return state != .intact
    }
  }

  /// Only the files that could lead further matter.
  private func isReadable(_ file: LockfileEntry, for item: CrawlItem) -> Bool {
    guard file.isSideFile || (item.mayLeadOn && !MediaType.isMedia(extension: Self.fileExtension(of: file))) else {
      return true
    }
    let state: LockfileEntry.State? = try? file.state(in: root)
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
