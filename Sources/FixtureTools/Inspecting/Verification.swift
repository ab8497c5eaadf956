import Foundation
import LocalResourcesCore
import LocalResourcesOpenAPI
import LocalResourcesSockets

/// Checks a folder without the network.
package struct Verification: Sendable, Encodable {
  package struct Problem: Sendable, Encodable {
    package enum Kind: String, Sendable, Encodable {
      case missing, changed, unlocked, unreadable, ambiguous, secret, misnamed, openapi
      case caseClash = "case-clash"
    }

    package let kind: Kind
    package let file: String
    package let message: String
    var pointer: String?
  }

  /// How many files were compared with the lock.
  package private(set) var locked: Int = 0
  package private(set) var fixtures: Int = 0
  package private(set) var problems: [Problem] = []
  /// What may lie behind some of the problems.
  package private(set) var advice: [String] = []
  package private(set) var openapi: Conformance?

  /// - Parameter openAPI: The path of a description to compare the fixtures with.
  package init(of root: FixtureRoot, openAPI: String? = nil) async throws {
    let description = try openAPI.map(APIDescription.at)
    try root.requireExisting()
    let store = try FixtureStore(roots: [root])
    let rules = try root.rulesForLock()
    let (lock, targets) = try store.consistently {
      let lock = try Lockfile(in: root, rules: rules)
      try lock.refuseConflicts(in: root)
      return (lock, try check(root, lock: lock, rules: rules))
    }
    let crawl = await Crawler.survey(targets, in: StoredReplies(root: root, lock: lock), rules: rules)
    problems += crawl.unlocked.map { url in
      Problem(
        kind: .unlocked, file: FixturePath.list,
        message: "it leads to \(url), which is not locked. Run `\(root.command("sync"))`.")
    }
    problems += crawl.report.failures.map {
      Problem(kind: .unreadable, file: FixturePath.lock, message: "\($0.url): \($0.reason)")
    }
    if let description {
      var conformance = Conformance()
      problems += conformance.check(
        try root.entries(), lockedURLs: lock.urlsByPath, against: description, secrets: rules.finder)
      openapi = conformance
    }
    var said: Set<[String]> = []
    problems = problems.filter { said.insert([$0.file, $0.message]).inserted }.sorted {
      // Those with a pointer stay in the order of the text.
      ($0.file, $0.pointer == nil ? $0.message : "") < ($1.file, $1.pointer == nil ? $1.message : "")
    }
  }

  /// Returns the listed URLs that need a closer look.
  private mutating func check(_ root: FixtureRoot, lock: Lockfile, rules: KeyRules) throws -> [ListedURL] {
    let files = lock.files.values.flatMap { $0 }.sorted { $0.size > $1.size }
    let entries = try root.entries()
    let paths = Set(files.lazy.map(\.path))
    let present = Set(entries.lazy.map(\.relativePath))
    locked = files.count
    fixtures = entries.count
    problems = Clashes.ambiguities(in: entries, rules: rules) + Clashes.inCase(entries.map(\.relativePath))
    problems += Misnamed.files(in: entries) + (try Misnamed.sideFiles(among: entries, in: root))
    problems += Recipes.problems(in: entries, of: root)
    var list = try URLList(in: root)
    let absent: Set<String> = Set(
      lock.files.keys.filter { !lock.files[$0, default: []].contains { present.contains($0.path) } })
    // There every file is missing, and no merge is to blame.
    let isFreshClone = absent.count == lock.files.count
    let hasHosts = !list.hostLines.isEmpty
    let withHeaders = list.entries.filter { !$0.options.headers.isEmpty }
    let mayHaveVariants = Set(withHeaders.compactMap { try? ListedURL($0, rules: rules).address.id })
    list.entries.removeAll {
      let isPlain = !hasHosts && $0.options == EntryOptions() && !mayHaveVariants.contains($0.url)
      let isPlainlyLocked = isPlain && lock.files[$0.url]?.count == 1 && lock.notes[$0.url]?.headerMark == nil
      return isPlainlyLocked && (isFreshClone || !absent.contains($0.url))
    }
    let targets = try list.targets(rules: rules)
    problems += Leaks.inList(targets, hostLines: list.hostLines, rules: rules)
    problems += targets.filter(lock.hasOtherHeaders).map {
      let message =
        "line \($0.entry.line) was locked with other headers than it has now. Run `\(root.command("sync"))`."
      return Problem(kind: .unlocked, file: FixturePath.list, message: message)
    }
    if !isFreshClone {
      advice = targets.filter { absent.contains($0.address.id) || lock.files[$0.address.id] == nil }.prefix(3).map {
        Self.mergeAdvice(for: $0, in: root)
      }
    }
    problems += Self.problems(in: entries) {
      Self.read($0, isLocked: paths.contains($0.relativePath), rules: rules)
    }
    problems += Self.problems(in: files) { Self.compare($0, in: root) }
    return targets
  }

  private static func mergeAdvice(for target: ListedURL, in root: FixtureRoot) -> String {
    """
    Line \(target.entry.line) of \(FixturePath.list) has no file. If one branch removed that URL and another added one beside it, \
    the merge has brought the line back.
      To drop it, run:  \(root.command("remove", target.address.id))
      To keep it, run:  \(root.command("sync"))
    """
  }

  /// In no order, since every core takes part.
  private static func problems<Item: Sendable>(in items: [Item], _ check: @Sendable (Item) -> Problem?) -> [Problem] {
    let found: Synchronized<[Problem]> = .init([])
    DispatchQueue.concurrentPerform(iterations: items.count) { index in
      if let problem = check(items[index]) { found.withLock { $0.append(problem) } }
    }
    return found.current
  }

  private static func compare(_ file: LockfileEntry, in root: FixtureRoot) -> Problem? {
    do {
      switch try file.state(in: root) {
      case .intact: return nil
      case .missing:
        return Problem(
          kind: .missing, file: file.path, message: "it is locked, but missing. Run `\(root.command("sync"))`.")
      case .edited(let hash):
        let message = """
          it differs from the lock.
            locked: sha256:\(file.hash) (\(file.size) bytes)
            found:  sha256:\(hash) (\(FileStamp(path: root.path + "/" + file.path)?.size ?? 0) bytes)
            To keep the edit, run `unlock` with its URL.
            To discard the edit, run: \(root.command("sync", "--force"))
          """
        return Problem(kind: .changed, file: file.path, message: message)
      }
    } catch {
      return Problem(kind: .unreadable, file: file.path, message: "\(error)")
    }
  }

  private static func read(_ entry: FixtureEntry, isLocked: Bool, rules: KeyRules) -> Problem? {
    let secrets = rules.finder
    // The hash has read these already, and they hold no text.
    let isMedia = MediaType.isMedia(extension: entry.file.name.ext)
    if let problem = Leaks.inName(entry, secrets: secrets) { return problem }
    if isLocked && isMedia && entry.file.sidePath == nil { return nil }
    do {
      _ = try entry.file.hasSlots(rules: rules)
      if entry.file.name.isConversation, case let reply = try entry.file.load().reply, reply.status < 300 {
        try Conversation(reply.body.stored(), name: Wording.printable(entry.file.path)).check()
      }
      return try Leaks.inFixture(entry, secrets: secrets)
    } catch {
      return Problem(kind: .unreadable, file: entry.relativePath, message: "\(error)")
    }
  }
}
