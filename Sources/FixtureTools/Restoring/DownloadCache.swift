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
      let caches: String? =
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
      let (file, isPrivate): (LockfileEntry, Bool) = entries[index]
      guard failure.current == nil, !files.has(file) else { return }
      do {
        _ = try files.store(file, from: root.path + "/" + file.path, isPrivate: isPrivate)
      } catch {
        failure.withLock { $0 = "\(error)" }
      }
    }
    return failure.current
  }

  /// Deletes what the cache has written, and nothing else that is in its folder.
  package func clean(isDryRun: Bool) throws -> (files: Int, bytes: Int) {
    var total: (files: Int, bytes: Int) = (0, 0)
    for folder in [HashFolder.subfolder, ValidatorBook.subfolder].map({ path + "/" + $0 }) {
      for name in (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []
      where strspn(name, "0123456789abcdef") == 64 && (name.utf8.count == 64 || name.hasSuffix(".part")) {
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
}
