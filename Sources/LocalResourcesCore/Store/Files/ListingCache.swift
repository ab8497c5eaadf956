import Foundation

/// Folder listings, shared by every service in the process. Each use costs one `stat`, which notices any change.
final class ListingCache: Sendable {
  private struct Entry {
    let listing: Listing
    let stamp: FileStamp
    /// Whether the stamp was old enough, when the folder was read, that a later change must alter it.
    let isSettled: Bool
  }

  static let shared: ListingCache = .init()
  private static let capacity: Int = 250_000

  private let entries: Synchronized<[String: Entry]> = .init([:])

  /// Nil if there is no folder at `path`.
  func listing(at path: String) throws -> Listing? {
    guard let stamp = FileStamp(path: path) else {
      if errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG { return nil }
      throw FixtureError(cannot: "list", path)
    }
    guard stamp.isFolder else { return nil }
    let known = entries.withLock { $0[path] }
    if let known, known.isSettled, known.stamp == stamp { return known.listing }
    let isSettled = stamp.isSettled(at: FileStamp.now)
    var listing = try Listing(path: path)
    // Keeping the old object keeps what has been worked out from it.
    if let known, known.listing.hasSameNames(as: listing) { listing = known.listing }
    entries.withLock { entries in
      if entries.count >= Self.capacity { entries.removeAll() }
      entries[path] = Entry(listing: listing, stamp: stamp, isSettled: isSettled)
    }
    return listing
  }

  /// Runs `write`, which only adds `names` to a folder, and keeps that folder's listing current. Reading it again would
  /// make each recording cost more than the last.
  func adding(_ names: [String], to path: String, write: () throws -> Void) throws {
    let known = entries.withLock { $0[path] }
    let wasCurrent = known?.isSettled == true && known?.stamp == FileStamp(path: path)
    try write()
    guard let stamp = FileStamp.settling(path),
      let listing = known.flatMap({ wasCurrent ? Listing($0.listing, adding: names) : nil })
        ?? (try? Listing(path: path))
    else { return }
    entries.withLock { $0[path] = Entry(listing: listing, stamp: stamp, isSettled: true) }
  }

  /// The host folders of `root` for an origin.
  func hostListings(in root: Listing, origin: Origin) throws -> [Listing] {
    try listings(at: root.hostPaths(cache: self)[origin] ?? [])
  }

  /// The folders below `hosts` that stand for a path.
  func listings(below hosts: [Listing], folders: [String]) throws -> [Listing] {
    var level = hosts
    var depth = 0
    while depth < folders.count && level.count > 0 {
      let segment = folders[depth]
      level = try listings(
        at: level.count == 1 ? level[0].folderPaths(for: segment) : level.flatMap { $0.folderPaths(for: segment) })
      depth += 1
    }
    return level
  }

  func listings(in root: Listing, origin: Origin, folders: [String]) throws -> [Listing] {
    try listings(below: hostListings(in: root, origin: origin), folders: folders)
  }

  func listings(at paths: [String]) throws -> [Listing] {
    guard paths.count == 1 else { return try paths.count == 0 ? [] : paths.compactMap(listing(at:)) }
    guard let only = try listing(at: paths[0]) else { return [] }
    return [only]
  }
}
