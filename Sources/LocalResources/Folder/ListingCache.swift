import Foundation

/// Folder listings, shared by every service in the process. Each use costs one `stat`, which notices any change.
final class ListingCache: Sendable {
  private struct Entry {
    let listing: Listing
    let stamp: FileStamp
    /// Whether the stamp was old enough, when the folder was read, that a later change must alter it.
    let isSettled: Bool
  }

  static let shared: ListingCache = ListingCache()
  private static let capacity: Int = 250_000

  private let entries: Locked<[String: Entry]> = Locked([:])

  /// Nil if there is no folder at `path`.
  func listing(at path: String) throws -> Listing? {
    guard let stamp = FileStamp(path: path) else {
      if errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG { return nil }
      throw FixtureError(cannot: "list", path)
    }
    guard stamp.isFolder else { return nil }
    let known: Entry? = entries.withLock { $0[path] }
    if let known, known.isSettled, known.stamp == stamp { return known.listing }
    let isSettled: Bool = stamp.isSettled
    var listing: Listing = try Listing(path: path)
    // Keeping the old object keeps what has been worked out from it.
    if let known, known.listing.hasSameNames(as: listing) { listing = known.listing }
    entries.withLock { entries in
      if entries.count >= Self.capacity { entries.removeAll() }
      entries[path] = Entry(listing: listing, stamp: stamp, isSettled: isSettled)
    }
    return listing
  }

  /// The folders below `root` that stand for an origin and a path.
  func listings(in root: Listing, origin: Origin, folders: [String]) throws -> [Listing] {
    guard let hosts = try root.hosts(in: self)[origin] else { return [] }
    var level: [Listing] = try hosts.compactMap { try listing(at: root.path + "/" + $0.joined(separator: "/")) }
    for segment in folders where !level.isEmpty {
      level = try level.flatMap { parent in
        try parent.folders(for: segment).compactMap { try listing(at: parent.path + "/" + $0) }
      }
    }
    return level
  }
}

extension FileStamp {
  /// File systems stamp with a coarse clock, so two changes within one tick look like one.
  var isSettled: Bool {
    var now: timespec = timespec()
    clock_gettime(CLOCK_REALTIME, &now)
    let tick: Int64 = changed % 1_000_000_000 == 0 ? 2_000_000_000 : 20_000_000
    return (Int64(now.tv_sec) * 1_000_000_000 + Int64(now.tv_nsec) &- changed).magnitude > tick
  }
}
