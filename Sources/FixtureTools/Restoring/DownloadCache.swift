import Foundation
import LocalResourcesCore

/// What this user has fetched for any folder. A fault in it costs a download, and is never an error.
package struct DownloadCache: Sendable {
  package let path: String

  var files: HashFolder { HashFolder(in: path) }

  /// Nil if there is no home folder to put it in.
  package init?(environment: Environment) {
    #if canImport(Darwin)
      let caches: String? = environment["HOME"].map { $0 + "/Library/Caches" }
    #else
      let caches =
        environment["XDG_CACHE_HOME"].flatMap { $0.hasPrefix("/") ? $0 : nil }
        ?? environment["HOME"].map { $0 + "/.cache" }
    #endif
    guard let path = environment["FIXTURES_CACHE"] ?? caches.map({ $0 + "/fixture-fetch" }) else { return nil }
    self.path = path
  }

  /// Copies files from the folder. Returns why that failed, if it did.
  func store(_ entries: [(file: LockfileEntry, isPrivate: Bool)], from root: FixtureRoot) -> String? {
    let failure: Synchronized<String?> = .init(nil)
    DispatchQueue.concurrentPerform(iterations: entries.count) { index in
      let (file, isPrivate) = entries[index]
      guard failure.current == nil, !files.has(file) else { return }
      do {
        _ = try files.store(file, from: root.path + "/" + file.path, isPrivate: isPrivate)
      } catch {
        failure.withLock { $0 = "\(error)" }
      }
    }
    return failure.current
  }

  func remove(_ entries: [LockfileEntry]) {
    for entry in entries { unlink(path + "/" + HashFolder.subfolder + "/" + entry.hash) }
  }

  /// Deletes what the cache has written, and nothing else that is in its folder.
  package func clean(isDryRun: Bool) throws -> (files: Int, bytes: Int) {
    var total: (files: Int, bytes: Int) = (0, 0)
    for folder in [HashFolder.subfolder, ValidatorBook.subfolder].map({ path + "/" + $0 }) {
      for name in (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? [] where Self.isOwn(name) {
        guard let stamp = FileStamp(path: folder + "/" + name, followingLinks: false) else { continue }
        guard isDryRun || unlink(folder + "/" + name) == 0 || errno == ENOENT else {
          throw FixtureError(cannot: "delete", folder + "/" + name)
        }
        total = (total.files + 1, total.bytes + stamp.size)
      }
      if !isDryRun { rmdir(folder) }
    }
    return total
  }

  /// A hash, or the draft of one.
  fileprivate static func isOwn(_ name: String) -> Bool {
    name.prefix(while: "0123456789abcdef".contains).count == 64 && (name.count == 64 || name.hasSuffix(".part"))
  }
}

/// Files named by their SHA-256, as the cache and a mirror hold them. Many processes may share one, and nothing in it is
/// believed: every byte that goes in or out is a copy, and is hashed on the way.
struct HashFolder: Sendable {
  enum Finding {
    case staged(NewFile)
    case absent
    /// It has other bytes than its name says.
    case damaged
  }

  static let subfolder: String = "sha256"

  /// Of the subfolder.
  let path: String

  init(in folder: String) { path = folder + "/" + Self.subfolder }

  /// Throws only if the copy cannot be made at all.
  func stage(_ entry: LockfileEntry, with writer: FixtureWriter) throws -> Finding {
    guard let source = try? OpenFile(ifPresent: path + "/" + entry.hash) else { return .absent }
    guard source.size == entry.size else { return .damaged }
    let copy = try writer.stage(for: entry.path)
    do {
      let hash = try ContentHash.of(source, copyingTo: copy)
      try copy.finish()
      if hash == entry.hash { return .staged(copy) }
    } catch {
      copy.discard()
      // If the source reads well, the fault is the copy's, as on a full disk.
      if has(entry) { throw error }
    }
    copy.discard()
    return .damaged
  }

  /// Deletes the drafts of a process that was killed. One that is being written has changed in the last minute.
  func removeOldDrafts() {
    for name in (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? [] where name.hasSuffix(".part") {
      let changed = (try? FileManager.default.attributesOfItem(atPath: path + "/" + name))?[.modificationDate] as? Date
      if DownloadCache.isOwn(name), let changed, changed.timeIntervalSinceNow < -60 { unlink(path + "/" + name) }
    }
  }

  func has(_ entry: LockfileEntry) -> Bool {
    guard let file = try? OpenFile(ifPresent: path + "/" + entry.hash), file.size == entry.size else { return false }
    return (try? ContentHash.of(file)) == entry.hash
  }

  /// Returns false if the file at `source` is missing, or is not what the entry says.
  func store(_ entry: LockfileEntry, from source: String, isPrivate: Bool) throws -> Bool {
    guard let file = try OpenFile(ifPresent: source), file.size == entry.size else { return false }
    return try Self.replace(path + "/" + entry.hash, isPrivate: isPrivate) { copy in
      try ContentHash.of(file, copyingTo: copy) == entry.hash
    }
  }

  /// Readers see the old file or all of the new one. `write` returns whether to keep what it wrote.
  static func replace(_ path: String, isPrivate: Bool, write: (NewFile) throws -> Bool) throws -> Bool {
    let folder = path.parentPath
    if FileStamp(path: folder) == nil { try FixtureWriter.createFolder(folder) }
    let draft = try NewFile(
      path: path + ".\(UInt64.random(in: 0 ... .max)).part", permissions: isPrivate ? 0o600 : 0o666)
    var isKept = false
    defer { if !isKept { draft.discard() } }
    guard try write(draft) else { return false }
    try draft.finish()
    guard rename(draft.path, path) == 0 else { throw FixtureError(cannot: "write", path) }
    isKept = true
    return true
  }
}
