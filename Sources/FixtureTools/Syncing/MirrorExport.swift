import Foundation
import LocalResourcesCore

/// Lays a folder's locked files out by hash, for any static host. It only adds, so one mirror serves many locks.
package struct MirrorExport: Sendable, Encodable {
  package private(set) var copied: Int = 0
  package private(set) var present: Int = 0
  /// Locked files that neither the folder nor the cache has as they were locked.
  package private(set) var lacking: [String] = []
  package private(set) var leftOut: [Report.Remark] = []
  /// Whether the mirror holds a file of this lock that may have needed a credential.
  package private(set) var hasPrivateFiles: Bool = false

  package static func run(from root: FixtureRoot, to folder: String, cache: DownloadCache?, includesPrivate: Bool)
    async throws -> MirrorExport
  {
    try root.requireExisting()
    guard !folder.contains("://") else { throw UsageError("`mirror` writes a folder. Upload that to the host.") }
    guard !(FixtureRoot(path: folder).path + "/").hasPrefix(root.path + "/") else {
      throw UsageError("A mirror inside the fixture folder would be taken for fixtures. Put it somewhere else.")
    }
    let rules = try root.rulesForLock()
    let lock = try Lockfile(in: root, rules: rules)
    try lock.refuseConflicts(in: root)
    let survey = await Crawler.survey(
      try URLList(in: root).targets(rules: rules), in: StoredReplies(root: root, lock: lock), rules: rules)
    try Task.checkCancellation()
    if let failure = survey.report.failures.first, !includesPrivate {
      throw FixtureError("\(failure.url): \(failure.reason)")
    }
    let privateURLs = survey.privateURLs(in: lock)
    // What the list does not lead to may be left over from a line that had a credential.
    let publicURLs = Set(survey.chains.flatMap(\.replies).map(\.address.id)).subtracting(privateURLs)
    let publicHashes = Set(publicURLs.flatMap { lock.files[$0] ?? [] }.map(\.hash))
    let unreadable = Set(survey.unreadable)
    let mirror = HashFolder(in: folder)
    try FixtureWriter.createFolder(mirror.path)
    mirror.removeOldDrafts()
    var result = MirrorExport()
    for (url, files) in lock.files.sorted(by: { $0.key < $1.key }) {
      try Task.checkCancellation()
      let isPrivate = !publicURLs.contains(url)
      if includesPrivate || !isPrivate {
        for entry in files { try result.copy(entry, from: root, cache: cache, to: mirror) }
        if isPrivate { result.hasPrivateFiles = true }
      } else if unreadable.contains(url) {
        result.lacking += files.filter { (try? $0.state(in: root)) != .intact }.map(\.path)
      } else {
        let exposed = files.filter { !publicHashes.contains($0.hash) && mirror.has($0) }
        result.leaveOut(url, isKnownPrivate: privateURLs.contains(url), exposed: exposed)
      }
    }
    return result
  }

  private mutating func copy(
    _ entry: LockfileEntry, from root: FixtureRoot, cache: DownloadCache?, to mirror: HashFolder
  ) throws {
    let sources = [root.path + "/" + entry.path] + (cache.map { [$0.files.path + "/" + entry.hash] } ?? [])
    if mirror.has(entry) {
      present += 1
    } else if try sources.contains(where: {
      try access($0, R_OK) == 0 && mirror.store(entry, from: $0, isPrivate: false)
    }) {
      copied += 1
    } else {
      lacking.append(entry.path)
    }
  }

  /// - Parameter exposed: Those of its files that an earlier run has put in the mirror.
  private mutating func leaveOut(_ url: String, isKnownPrivate: Bool, exposed: [LockfileEntry]) {
    var reason =
      isKnownPrivate ? "it needed a credential" : "the list does not lead to it, so it may have needed a credential"
    if !exposed.isEmpty {
      hasPrivateFiles = true
      reason +=
        ", but the mirror has it already. Delete "
        + exposed.map { HashFolder.subfolder + "/" + $0.hash }.joined(separator: " and ") + " there"
    }
    leftOut.append(Report.Remark(url: url, reason: reason))
  }
}
