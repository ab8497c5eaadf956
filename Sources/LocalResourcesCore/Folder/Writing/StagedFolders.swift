import Foundation

/// Stages the files of a folder that does not exist yet under their own names, so that one rename puts them all in place.
final class StagedFolders: Sendable {
  private struct State {
    /// By a file's folder: the outermost new folder around it. Nil if it exists, or cannot be staged.
    var outermost: [String: String?] = [:]
    /// By their names in lower case, since some disks hold no two that differ only in case.
    var spellings: [String: String] = [:]
    /// By outermost new folder. All paths are relative to the root.
    var files: [String: Set<String>] = [:]
  }

  private let root: FixtureRoot
  private let path: String
  private let state: Synchronized<State> = .init(State())

  init(root: FixtureRoot, staging: String) {
    self.root = root
    path = staging + "/tree"
  }

  /// Nil if nothing is gained, or the name is taken.
  func stage(at destination: String) -> NewFile? {
    guard let slash = destination.utf8.lastIndex(of: .slash) else { return nil }
    let folder = String(destination[..<slash])
    let isNew: Bool = state.withLock { state in
      let outermost: String? = state.outermost[folder] ?? prepare(folder, spellings: &state.spellings)
      state.outermost[folder] = .some(outermost)
      if let outermost { state.files[outermost, default: []].insert(destination) }
      return outermost != nil
    }
    return isNew ? try? NewFile(path: path + "/" + destination) : nil
  }

  /// The plan with one step for each new folder, or nil if it has none.
  func shortening(_ original: CommitPlan) throws -> CommitPlan? {
    let groups: [String: Set<String>] = state.current.files
    guard !groups.isEmpty else { return nil }
    let prefix: String = root.relativePath(of: path) + "/"
    var plan: CommitPlan = original
    lazy var sources = Set(original.steps.values)
    var destinations: [String: [String]] = [:]
    for (destination, source) in plan.steps where !source.isEmpty {
      if let group = Self.folders(of: destination).first(where: { groups[$0] != nil }) {
        destinations[group, default: []].append(destination)
      }
    }
    for (folder, files) in groups where FileStamp(path: root.path + "/" + folder, followingLinks: false) == nil {
      let strays: [String] = files.filter { plan.steps[$0] != prefix + $0 }
      // A file that was given another name than expected has to be moved on its own.
      guard let inside = destinations[folder], !strays.contains(where: { sources.contains(prefix + $0) }) else {
        continue
      }
      for stray in strays {
        unlink(path + "/" + stray)
        for parent in Self.folders(of: stray).reversed() { rmdir(path + "/" + parent) }
      }
      for destination in inside {
        guard let source = plan.steps.removeValue(forKey: destination), source != prefix + destination else { continue }
        try FixtureWriter.createFolder(path + "/" + destination.parentPath)
        guard rename(root.path + "/" + source, path + "/" + destination) == 0 else {
          throw FixtureError(cannot: "write", root.path + "/" + destination)
        }
      }
      plan.steps[folder] = prefix + folder
    }
    return plan.steps == original.steps ? nil : plan
  }

  private func prepare(_ folder: String, spellings: inout [String: String]) -> String? {
    let folders: [String] = Self.folders(of: folder + "/")
    guard FixturePath.staysInside(folder), folders.allSatisfy({ spellings[$0.lowercased()] ?? $0 == $0 }),
      let outermost = folders.first(where: { FileStamp(path: root.path + "/" + $0, followingLinks: false) == nil }),
      (try? FixtureWriter.createFolder(path + "/" + folder)) != nil
    else { return nil }
    for name in folders { spellings[name.lowercased()] = name }
    return outermost
  }

  /// `a` and `a/b` for `a/b/c`.
  private static func folders(of file: String) -> [String] {
    file.utf8.indices.filter { file.utf8[$0] == .slash }.map { String(file[..<$0]) }
  }
}
