import Foundation
import LocalResourcesCore

/// A hidden folder that is locked while a command runs, so that commands take turns, and in which large downloads
/// wait for the next run. Readers of the fixtures are not held up by it.
final class WorkFolder: Sendable {
  private static let ignoreFile: String = ".gitignore"

  let path: String
  private let lock: FolderLock

  init(in root: FixtureRoot, progress: FetchProgress) async throws {
    path = root.path + "/.fixtures-work"
    while true {
      if let held = try FolderLock.attemptCreating(path) {
        lock = held
        break
      }
      progress.update { $0.phase = .waiting }
      try await Task.sleep(for: .milliseconds(20))
    }
    progress.update { $0.phase = .fetching }
    try? NewFile(path: path + "/" + Self.ignoreFile).append(Data("*\n".utf8))
  }

  func close(keepingDownloads: Bool) {
    let names: [String] = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
    if !keepingDownloads || names.allSatisfy({ $0 == Self.ignoreFile }) {
      for name in names { unlink(path + "/" + name) }
      rmdir(path)
    }
    lock.release()
  }
}
