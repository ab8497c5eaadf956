import Foundation
import LocalResourcesCore

/// What a folder holds.
package enum Inventory {
  package struct Item: Sendable, Encodable {
    package let file: String
    package let size: Int
    /// Nil for a plain loose file.
    package let method: String?
    /// Nil for a loose file that was not prefetched.
    package let url: String?
    /// The start of the request's body, with secrets blanked, if the file answers that body alone.
    package let body: String?
    let scenario: String?
    package let locked: Bool
    package let features: [Feature]
  }

  package static func recordingCount(in root: FixtureRoot) -> Int {
    ((try? root.entries()) ?? []).count { entry in
      guard let side = try? entry.file.sideFile() else { return false }
      return side.digest != nil || side.conditions?.isRecorded == true
    }
  }

  /// - Parameter usageLog: If given, only the fixtures that this log does not name.
  package static func items(in root: FixtureRoot, unusedIn usageLog: String? = nil) throws -> [Item] {
    try root.requireExisting()
    let store = try FixtureStore(roots: [root])
    return try store.consistently {
      let urls = try Lockfile(in: root, rules: root.rulesForLock()).urlsByPath
      return try (usageLog.map { try UsageLog(path: $0).unused(in: root) } ?? root.entries()).map { entry in
        let path = entry.relativePath
        let isWildcard = entry.origin != nil && Wildcard.occurs(in: path)
        let hasSlots = (try? entry.file.hasSlots(rules: store.rules)) == true
        return Item(
          file: path, size: FileStamp(path: entry.file.path)?.size ?? 0,
          method: entry.file.name.method ?? (entry.origin == nil ? nil : "GET"),
          url: (urls[path] ?? entry.url?.description).map(store.rules.finder.redact(link:)),
          body: entry.file.requestBody(limit: 200), scenario: entry.scenario,
          locked: urls[path] != nil,
          features: (hasSlots ? [.slots] : isWildcard ? [.wildcard] : [])
            + ((try? entry.file.sideFile().features) ?? []))
      }
    }
  }
}
