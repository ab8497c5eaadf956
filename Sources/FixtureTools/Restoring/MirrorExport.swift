import Foundation
import LocalResourcesCore

/// Lays a folder's locked files out by hash, for any static host. It only adds, so one mirror serves many locks.
package struct MirrorExport: Sendable, Encodable {
  package private(set) var copied: Int = 0
  package private(set) var present: Int = 0
  /// Locked files that neither the folder nor the cache has as they were locked.
  package private(set) var lacking: [String] = []
  /// Whether some lines of the list send credentials.
  package private(set) var hasPrivateFiles: Bool = false

  package static func run(from root: FixtureRoot, to folder: String, cache: DownloadCache?) throws -> MirrorExport {
    try root.requireExisting()
    guard !folder.contains("://") else { throw UsageError("`mirror` writes a folder. Upload that to the host.") }
    guard !(FixtureRoot(path: folder).path + "/").hasPrefix(root.path + "/") else {
      throw UsageError("A mirror inside the fixture folder would be taken for fixtures. Put it somewhere else.")
    }
    let rules: KeyRules = try root.rulesForLock()
    let lock = try Lockfile(in: root, rules: rules)
    try lock.refuseConflicts(in: root)
    let mirror = HashFolder(in: folder)
    try FixtureWriter.createFolder(mirror.path)
    var result = MirrorExport()
    result.hasPrivateFiles = try URLList(in: root).targets(rules: rules).contains(where: \.hasCredentials)
    for entry in lock.files.values.joined().sorted(by: { $0.path < $1.path }) {
      let sources: [String] = [root.path + "/" + entry.path] + (cache.map { [$0.files.path + "/" + entry.hash] } ?? [])
      if mirror.has(entry) {
        result.present += 1
      } else if try sources.contains(where: {
        try access($0, R_OK) == 0 && mirror.store(entry, from: $0, isPrivate: false)
      }) {
        result.copied += 1
      } else {
        result.lacking.append(entry.path)
      }
    }
    return result
  }
}
