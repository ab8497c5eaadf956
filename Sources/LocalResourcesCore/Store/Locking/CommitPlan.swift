import Foundation

/// Renames and deletions that belong together. The plan is put on disk first, so whoever comes next can finish it.
struct CommitPlan {
  private static let fileName: String = ".fixtures-pending"

  /// By destination: the staged file or new folder that goes there, or "" to delete it. All paths are relative to the root.
  var steps: [String: String] = [:]

  /// A writer locks its plan from before it is published until it has been carried out.
  static func isAbandoned(in root: String) -> Bool {
    let path = root + "/" + fileName
    guard FileStamp(path: path) != nil, let lock = try? FolderLock.attempt(path, isExclusive: false) else {
      return false
    }
    // The plan may have been finished between the look and the lock.
    return FileStamp(path: path)?.inode == FileStamp(descriptor: lock.descriptor).inode
  }

  /// The caller holds the root's lock.
  static func finishAbandoned(in root: String) throws {
    guard isAbandoned(in: root), let file = try OpenFile(ifPresent: root + "/" + fileName) else { return }
    let words = String(decoding: try file.read(0..<file.size), as: UTF8.self).pieces(separatedBy: "\0")
    var plan = CommitPlan()
    for index in stride(from: 0, to: words.count - 1, by: 2) {
      let destination = words[index]
      let source = words[index + 1]
      guard FixturePath.staysInside(destination),
        source.isEmpty || (FixturePath.staysInside(source) && source.hasPrefix(FixturePath.stagingPrefix))
      else {
        throw FixtureError("\(Wording.printable(file.path)) is damaged. Delete it, and run `fixture-fetch verify`.")
      }
      plan.steps[destination] = source
    }
    try plan.prepareFolders(in: root)
    try plan.apply(in: root)
  }

  var encoded: Data { Data(steps.map { $0.key + "\0" + $0.value + "\0" }.joined().utf8) }

  /// - Parameter staged: A file that holds ``encoded``.
  func carryOut(in root: String, staged: String, isDurable: Bool) throws {
    try prepareFolders(in: root)
    let claim = try FolderLock.attempt(staged)
    defer { claim?.release() }
    guard rename(staged, root + "/" + Self.fileName) == 0 else { throw FixtureError(cannot: "write to", root) }
    if isDurable { Disk.flushNames(in: root) }
    let lock = try FolderLock.forRenaming(root)
    // The claim goes first, so that no reader takes a plan that failed half way for one that has yet to start.
    defer {
      claim?.release()
      lock.release()
    }
    try apply(in: root)
  }

  /// Does what can fail before anything is replaced. A link may lead out of the root, so none is written through.
  private func prepareFolders(in root: String) throws {
    var checked: Set<String> = []
    for (destination, source) in steps {
      var path = root
      for folder in destination.pieces(separatedBy: "/").dropLast() {
        path += "/" + folder
        guard !checked.contains(path) else { continue }
        if let stamp = FileStamp(path: path, followingLinks: false) {
          guard stamp.isFolder else {
            throw FixtureError(
              "Cannot write \(Wording.printable(destination)): \(Wording.printable(path)) is a file or a link, not a folder. "
                + "Move it, or give the file a qualified name such as name~GET.json.")
          }
        } else if source.isEmpty {
          break
        } else if mkdir(path, 0o777) != 0 {
          throw FixtureError(cannot: "create", path)
        }
        checked.insert(path)
      }
      let parent = path
      let stamp = FileStamp(path: root + "/" + destination, followingLinks: false)
      // A staged folder that is gone has been moved already.
      if stamp?.isFolder == true && (source.isEmpty || FileStamp(path: root + "/" + source) != nil) {
        throw FixtureError(cannot: "replace", root + "/" + destination, code: EISDIR)
      }
      if (stamp != nil || !source.isEmpty) && access(parent, W_OK) != 0 {
        throw FixtureError(cannot: "write to", parent)
      }
    }
  }

  /// Safe to repeat: a staged file that is gone has been moved already.
  private func apply(in root: String) throws {
    for (destination, source) in steps {
      let path = root + "/" + destination
      let status = source.isEmpty ? unlink(path) : rename(root + "/" + source, path)
      if status != 0 && errno != ENOENT { throw FixtureError(cannot: "replace", path) }
    }
    for (destination, source) in steps where source.isEmpty {
      var folders: [String] = destination.pieces(separatedBy: "/").dropLast()
      while !folders.isEmpty && rmdir(root + "/" + folders.joined(separator: "/")) == 0 { folders.removeLast() }
    }
    unlink(root + "/" + Self.fileName)
  }
}
