import Foundation

/// The one way that files get into a fixture folder. They are staged in a hidden folder, then committed together.
package final class FixtureWriter: Sendable {
  /// In files.
  private static let flushInterval: Int = 450
  private static let attributesName: String = ".gitattributes"
  private static let attributes: String = """
    * -text
    \(FixturePath.list) merge=union
    \(FixturePath.lock) merge=union

    """

  let root: FixtureRoot
  package let rules: KeyRules
  package let isRehearsal: Bool
  private let isDurable: Bool
  private let staging: String
  /// Held for life, which tells other writers that the staging folder is in use.
  private let stagingLock: FolderLock?
  /// Nil in a rehearsal.
  private let newFolders: StagedFolders?
  private let counter: Synchronized<Int> = .init(0)
  /// Where staged files are sent to disk while the work goes on.
  private let flusher: DispatchQueue = .init(label: "LocalResources.flush")

  /// Creates the folder if need be, finishes an interrupted commit, and clears away what dead writers left.
  /// - Parameter isDurable: Whether commits must also survive a power cut, at the price of waiting for the disk.
  package init(root: FixtureRoot, rules: KeyRules, isDurable: Bool = true) throws {
    try Self.createFolder(root.path)
    let staging = root.path + "/" + FixturePath.stagingPrefix + UUID().uuidString
    stagingLock = try FolderLock.withWritersTurn(in: root.path) {
      for name in (try? FileManager.default.contentsOfDirectory(atPath: root.path)) ?? []
      where name.hasPrefix(FixturePath.stagingPrefix) {
        let path = root.path + "/" + name
        if (try? FolderLock.attempt(path)) != nil { try? FileManager.default.removeItem(atPath: path) }
      }
      try Self.createFolder(staging)
      return try FolderLock.attempt(staging)
    }
    self.root = root
    self.rules = rules
    self.isDurable = isDurable
    self.staging = staging
    newFolders = StagedFolders(root: root, staging: staging)
    isRehearsal = false
  }

  /// A writer that leaves `root` alone: it stages in the temporary folder, and its commits change nothing.
  package init(rehearsingIn root: FixtureRoot, rules: KeyRules) throws {
    self.root = root
    self.rules = rules
    isDurable = false
    isRehearsal = true
    stagingLock = nil
    newFolders = nil
    staging = FileManager.default.temporaryDirectory.path + "/" + FixturePath.stagingPrefix + UUID().uuidString
    guard mkdir(staging, 0o700) == 0 else { throw FixtureError(cannot: "create the folder", staging) }
  }

  deinit { close() }

  /// Removes whatever was staged and not committed. A commit that failed half way still needs its files.
  package func close() {
    if isRehearsal || !CommitPlan.isAbandoned(in: root.path) { try? FileManager.default.removeItem(atPath: staging) }
  }

  /// A new file that a transaction can move into place.
  /// - Parameter destination: Where it is likely to go, relative to the root.
  package func stage(for destination: String? = nil) throws -> NewFile {
    let number = counter.withLock { count in
      count += 1
      return count
    }
    if number % Self.flushInterval == 0 && Disk.flushesAllAtOnce { startFlush(after: number) }
    return try destination.flatMap { newFolders?.stage(at: $0) } ?? NewFile(path: staging + "/" + String(number))
  }

  package func stage(_ data: Data, for destination: String? = nil) throws -> NewFile {
    let file = try stage(for: destination)
    try file.append(data)
    try file.finish()
    return file
  }

  /// Runs `change` while no other writer is at work, then makes all its changes or none.
  /// - Parameter afterwards: Sees the folder as this commit left it.
  @discardableResult
  package func commit<Value>(_ change: (Transaction) throws -> Value, afterwards: () throws -> Void = {}) throws
    -> Value
  {
    guard !isRehearsal else { return try change(Transaction(writer: self)) }
    // The bodies go to disk while the change is worked out.
    startFlush(after: counter.current)
    defer { flusher.sync {} }
    return try FolderLock.withWritersTurn(in: root.path) {
      let transaction = Transaction(writer: self)
      let value = try change(transaction)
      if !transaction.plan.steps.isEmpty {
        if let attributes = try newAttributes(for: transaction.plan) {
          try transaction.put(attributes, at: Self.attributesName)
        }
        let shortened = try newFolders?.shortening(transaction.plan)
        let plan = shortened ?? transaction.plan
        let staged = try stage(plan.encoded)
        flusher.sync {}
        if isDurable { Disk.flushFiles(in: staging) }
        let write: () throws -> Void = { [self] in
          try plan.carryOut(in: root.path, staged: staged.path, isDurable: isDurable)
        }
        if shortened == nil { try keepingListing(through: plan, write: write) } else { try write() }
      }
      try afterwards()
      return value
    }
  }

  /// A flush that has had to wait is dropped if a later one is due.
  private func startFlush(after number: Int) {
    guard isDurable else { return }
    flusher.async { [staging, counter] in
      if counter.current < number + Self.flushInterval { Disk.flushFiles(in: staging) }
    }
  }

  /// A recording usually adds a few files to one folder.
  private func keepingListing(through plan: CommitPlan, write: () throws -> Void) throws {
    let folders = Set(plan.steps.keys.lazy.map(\.parentPath))
    guard folders.count == 1, let folder = folders.first, !folder.isEmpty,
      plan.steps.allSatisfy({
        !$0.value.isEmpty && FileStamp(path: root.path + "/" + $0.key, followingLinks: false) == nil
      })
    else { return try write() }
    try ListingCache.shared.adding(
      plan.steps.keys.map(\.lastComponent), to: root.path + "/" + folder, write: write)
  }

  /// Only a new folder or a first lock gets the lines, so that deleting them is respected. Lines already there stay.
  private func newAttributes(for plan: CommitPlan) throws -> Data? {
    if plan.steps[FixturePath.lock] == nil || FileStamp(path: root.path + "/" + FixturePath.lock) != nil {
      let top = try ListingCache.shared.listing(at: root.path)
      let isNew = top.map { $0.folders.isEmpty && $0.fileNames.allSatisfy(FixturePath.isControlFile) } ?? true
      guard isNew, FileStamp(path: root.path + "/" + Self.attributesName) == nil else { return nil }
    }
    let own = try OpenFile(ifPresent: root.path + "/" + Self.attributesName).map { try $0.read(0..<$0.size) } ?? Data()
    let present = TextFile.lines(of: String(decoding: own, as: UTF8.self)).map(\.trimmed)
    let missing = TextFile.lines(of: Self.attributes).filter { !present.contains($0) }.map { $0 + "\n" }
      .joined()
    return missing.isEmpty ? nil : own + Data(((own.last ?? .lineFeed) == .lineFeed ? missing : "\n" + missing).utf8)
  }

  package static func createFolder(_ path: String) throws {
    if mkdir(path, 0o777) == 0 || FileStamp(path: path)?.isFolder == true { return }
    let parent = path.parentPath
    if FileStamp(path: parent) == nil && !parent.isEmpty && parent != path { try createFolder(parent) }
    guard mkdir(path, 0o777) == 0 else {
      let code = errno
      if FileStamp(path: path)?.isFolder == true { return }
      throw FixtureError(cannot: "create the folder", path, code: code)
    }
  }
}

/// Stages the files of a folder that does not exist yet under their own names, so that one rename puts them all in place.
private final class StagedFolders: Sendable {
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
    let isNew = state.withLock { state in
      let outermost = state.outermost[folder] ?? prepare(folder, spellings: &state.spellings)
      state.outermost[folder] = .some(outermost)
      if let outermost { state.files[outermost, default: []].insert(destination) }
      return outermost != nil
    }
    return isNew ? try? NewFile(path: path + "/" + destination) : nil
  }

  /// The plan with one step for each new folder, or nil if it has none.
  func shortening(_ original: CommitPlan) throws -> CommitPlan? {
    let groups = state.current.files
    guard !groups.isEmpty else { return nil }
    let prefix = root.relativePath(of: path) + "/"
    var plan = original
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
    let folders = Self.folders(of: folder + "/")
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
