import Foundation

/// Puts exchanges in the folder that is being recorded, or compares them with it.
final class ExchangeSaver: Sendable {
  /// Where a request's reply belongs.
  struct Destination {
    let store: FixtureStore
    let area: Transaction.Area
    /// Files under a name of an earlier format, which the reply is to replace.
    var outdated: [FixtureFile] = []
  }

  private struct Shelf {
    var folder: SharedFolder
    var tapes: [RequestKey: Tape] = [:]
  }

  let root: FixtureRoot
  let replaces: Bool
  /// Whether it compares with the files, and leaves them as they are.
  let onlyChecks: Bool
  let run: RecordingRun
  private let shelves: Synchronized<[Transaction.Area: Shelf]> = .init([:])
  private let lockedPaths: Synchronized<Set<String>?> = .init(nil)

  init(root: FixtureRoot, mode: FixtureMode, run: RecordingRun) {
    self.root = root
    replaces = mode != .record
    onlyChecks = mode == .check
    self.run = run
  }

  func isLocked(_ variant: Variant) throws -> Bool {
    try lockedPaths.withLock { known in
      let paths = try known ?? LockfileText(in: root.path).lockedPaths
      known = paths
      return variant.files.contains { paths.contains(root.relativePath(of: $0.path)) }
    }
  }

  /// Whether `rerecord` may replace it. In a folder of an earlier format, a file that says nothing may be a recording.
  func isReplaceable(_ variant: Variant) throws -> Bool {
    guard try !isLocked(variant) else { return false }
    let author = try Author(of: variant.files)
    guard author == .person, !run.wasInCurrentFormat(root) else { return author.isRecording }
    return try !variant.files.contains { try $0.sideFile().isScripted }
  }

  /// All of one test's, in one transaction.
  func keep(_ all: [(exchange: Exchange, destination: Destination)], of test: TestIdentity, rules: KeyRules) throws {
    var tapes: [Transaction.Area: [RequestKey: Tape]] = [:]
    for (exchange, destination) in all { try add(exchange, to: &tapes[destination.area, default: [:]], rules: rules) }
    guard !onlyChecks else { return try run.check(tapes.mapValues(Self.inOrder), of: test, in: root, rules: rules) }
    try run.save(to: root, rules: rules) { transaction in
      var result: (files: [RecordedFile], news: [String]) = ([], [])
      try transaction.delete(all.filter { !$0.exchange.isTrouble }.flatMap(\.destination.outdated))
      for (area, group) in tapes {
        var ordered = Self.inOrder(group)
        if case .test(let name) = area {
          var folder = TestFolder(
            name: name, module: test.module, replaces: replaces, ledger: run.ledger, transaction: transaction)
          try folder.save(ordered)
          result = (result.files + folder.written, result.news + folder.news)
          continue
        }
        var folder = SharedFolder(area: area, replaces: replaces)
        for index in ordered.indices {
          result.files += try save(&ordered[index], to: &folder, in: transaction, news: &result.news)
        }
      }
      return result
    }
  }

  /// One that no test has made.
  func keep(_ exchange: Exchange, for destination: Destination) throws {
    guard !onlyChecks else {
      var tapes: [RequestKey: Tape] = [:]
      try add(exchange, to: &tapes, rules: destination.store.rules)
      return try run.check([destination.area: Self.inOrder(tapes)], of: nil, in: root, rules: destination.store.rules)
    }
    try shelves.withLock { shelves in
      let area = destination.area
      var shelf = shelves.removeValue(forKey: area) ?? Shelf(folder: SharedFolder(area: area, replaces: replaces))
      defer { shelves[area] = shelf }
      if let reason = Self.objection(toSaving: exchange, isFirst: shelf.tapes[exchange.key] == nil) {
        return run.say("warning: \(exchange.key) was not recorded: \(reason)")
      }
      let rules = destination.store.rules
      try add(exchange, to: &shelf.tapes, rules: rules)
      guard var tape = shelf.tapes.removeValue(forKey: exchange.key) else { return }
      defer { shelf.tapes[exchange.key] = tape }
      guard tape.takes.contains(where: { !$0.replies.isEmpty }) else { return }
      try run.save(to: root, rules: rules) { transaction in
        var news: [String] = []
        if !exchange.isTrouble { try transaction.delete(destination.outdated) }
        return (try save(&tape, to: &shelf.folder, in: transaction, news: &news), news)
      } afterwards: {
        shelf.folder.noteCommitted()
      }
    }
  }

  private static func inOrder(_ tapes: [RequestKey: Tape]) -> [Tape] {
    tapes.values.sorted { $0.takes[0].replies[0].numbers[0] < $1.takes[0].replies[0].numbers[0] }
  }

  /// With no test to vouch for it, a failure is not kept, unless it is a poll that the server holds.
  private static func objection(toSaving exchange: Exchange, isFirst: Bool) -> String? {
    switch exchange.ending {
    case .whole, .open: return nil
    case .broken: return "its body broke off."
    case .unanswered(let code):
      let isData = MediaType.kind(ofExtension: exchange.key.url.fileExtension) == .data
      let isHeldPoll = isData && (code == .cancelled || code == .timedOut)
      guard isFirst else { return isHeldPoll ? nil : "it got no reply." }
      let name = FixtureName(key: exchange.key, contentType: "application/json")
      return "it got no reply. To replay that, create \(FixturePath.preferred(for: exchange.key.url, name: name)) and, "
        + "beside it, a .headers file with the line `\(ReplyScript.line(for: code))`."
    }
  }

  private func add(_ exchange: Exchange, to tapes: inout [RequestKey: Tape], rules: KeyRules) throws {
    let key = exchange.key
    try tapes[key, default: Tape(key: key)].add(exchange, rules: rules, ledger: run.ledger)
    guard let names = tapes[key]?.suspectHeaders.sorted(), !names.isEmpty else { return }
    run.say(
      "warning: \(key) got different replies, which replay gives in order. Its requests differed in "
        + "\(names.joined(separator: ", ")). If that is the cause, put \"matchHeaders\": "
        + "[\(names.map(JSONScanner.quoted).joined(separator: ", "))] in \(FixturePath.configuration).")
  }

  private func save(
    _ tape: inout Tape, to folder: inout SharedFolder, in transaction: Transaction, news: inout [String]
  )
    throws -> [RecordedFile]
  {
    try folder.save(&tape, ledger: run.ledger, in: transaction, news: &news) {
      try !run.hasWritten($0.files[0]) && isReplaceable($0)
    }
  }
}
