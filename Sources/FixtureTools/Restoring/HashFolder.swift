import Foundation
import LocalResourcesCore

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
    let copy: NewFile = try writer.stage(for: entry.path)
    guard let hash = try? ContentHash.of(source, copyingTo: copy), hash == entry.hash, (try? copy.finish()) != nil
    else {
      copy.discard()
      return .damaged
    }
    return .staged(copy)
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
    let folder: String = path.parentPath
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
