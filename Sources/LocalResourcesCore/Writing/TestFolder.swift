import Foundation

/// Saves one test's tapes in its own folder, in one transaction.
package struct TestFolder {
  /// The files of one sequence that is there already.
  private struct Stored {
    let files: [FixtureFile]
    let author: Author
  }

  /// What to tell the user.
  package private(set) var news: [String] = []
  package private(set) var written: [RecordedFile] = []

  private let area: Transaction.Area
  private let path: String
  private let module: String?
  private let transaction: Transaction
  private let ledger: SecretLedger
  /// Whether the tapes are the test's whole recording, and not an addition to it.
  private let replaces: Bool
  private var own: [RecordedFile] = []
  private var root: FixtureRoot { transaction.writer.root }

  package init(name: String, module: String?, replaces: Bool, ledger: SecretLedger, transaction: Transaction) {
    area = .test(name)
    path = transaction.writer.root.test(name).path
    self.module = module
    self.replaces = replaces
    self.ledger = ledger
    self.transaction = transaction
  }

  package mutating func save(_ tapes: [Tape]) throws {
    let stored = try storedSequences()
    let wouldReplace = try replaces && (RecordingList.at(path) != nil || stored.contains(where: \.author.isRecording))
    for tape in tapes where tape.takes.contains(where: { $0.replies.contains(where: \.isTrouble) }) {
      guard let spoilt = try wouldReplace && wouldSpoil(tape) ? path : goodSharedFile(hiddenBy: tape) else { continue }
      news = tape.takes.flatMap(\.replies).filter(\.isTrouble).suffix(1).map { $0.warningOfTrouble(keeping: spoilt) }
      return
    }
    let authors = Dictionary(stored.flatMap { sequence in sequence.files.map { ($0.path, sequence.author) } }) { $1 }
    if replaces { try transaction.delete(stored.filter { $0.author == .recording }.flatMap(\.files)) }
    for tape in tapes where try !share(tape) { try stage(tape) { authors[$0.path]?.isRecording == true } }
    let kept = stored.filter { !replaces || !$0.author.isRecording }
    try putOwnFiles(beside: Set(kept.flatMap(\.files).map(\.path)))
    let count = Wording.counted(written.count, "reply file")
    news.insert(transaction.changedPaths.isEmpty ? "unchanged \(path)" : "recorded \(count) for \(path)", at: 0)
    for sequence in kept where replaces {
      news.append("  kept \(sequence.files[0].path), which a person has made or edited. Delete it to record it again.")
    }
    news += Set(own.compactMap(\.exchange.trouble)).sorted().map { "  \($0), and replay will give it that too." }
  }

  private func storedSequences() throws -> [Stored] {
    let files = try FixtureRoot(path: path).entries().map(\.file)
    let sequences = Dictionary(grouping: files) { $0.sequenceName() }
    return try sequences.sorted { $0.key < $1.key }.map { _, files in
      let ordered = files.sorted { $0.name.position < $1.name.position }
      return Stored(files: ordered, author: try Author(of: ordered))
    }
  }

  /// Trouble is accepted only where the test has met it before, and got no further then.
  private func wouldSpoil(_ tape: Tape) throws -> Bool {
    let replies = tape.takes.flatMap(\.replies)
    let before = try transaction.files(for: tape.key, in: area).map(\.isTrouble)
    let goodCount = replies.count { !$0.isTrouble }
    return !before.contains(true) || (before.contains(false) && goodCount == 0)
      || (replies.last?.isTrouble == true && before.last == false)
  }

  private func goodSharedFile(hiddenBy tape: Tape) throws -> String? {
    let shared = try transaction.files(for: tape.key)
    let hasOnlyTrouble = tape.takes.allSatisfy { $0.replies.allSatisfy(\.isTrouble) }
    guard hasOnlyTrouble, try transaction.files(for: tape.key, in: area).isEmpty else { return nil }
    return shared.first { !$0.isTrouble }?.path
  }

  /// Stores a picture, a font or media once for all tests. False if the test needs a file of its own.
  private mutating func share(_ tape: Tape) throws -> Bool {
    let take = tape.takes[0]
    let reply = take.replies[0]
    let isOneWholeReply = tape.takes.count == 1 && take.replies.count == 1 && reply.ending == .whole
    let isMedia = MediaType.isMedia(extension: MediaType.fileExtension(for: reply.headers["Content-Type"]))
    guard isOneWholeReply, isMedia, reply.status == 200, tape.key.method == "GET" else { return false }
    let others = try transaction.files(for: tape.key)
    guard others.isEmpty else {
      let conditions = try others[0].sideFile().conditions
      let fits = conditions?.asksNoMore(than: take.conditions) ?? true
      let hasOwn = try transaction.files(for: tape.key, in: area).contains { try Author(of: [$0]) != .recording }
      return others.count == 1 && fits && !hasOwn && reply.isStored(in: others[0])
    }
    for file in try transaction.stage(take, for: tape.key, in: .hosts, variant: 1, ledger: ledger) {
      try transaction.put(file)
      written.append(file)
    }
    return true
  }

  private mutating func stage(_ tape: Tape, isRecorded: (FixtureFile) -> Bool) throws {
    let stored = try transaction.files(for: tape.key, in: area)
    let replaced = stored.filter { replaces && isRecorded($0) }
    try transaction.delete(replaced)
    let taken = Set(stored.map(\.name.variant)).subtracting(replaced.map(\.name.variant))
    let former = Dictionary(grouping: replaced, by: \.name.variant)
    for (take, number) in zip(tape.takes, (1...).lazy.filter { !taken.contains($0) }) {
      own += try transaction.stage(take, for: tape.key, in: area, variant: number, ledger: ledger)
      // Only a sequence's last replies are compared, since a poll takes other steps each time.
      let changes = former[number]?.last.flatMap { take.replies.last?.changes(since: $0) } ?? []
      news += changes.map { "  \(tape.key): \($0)" }
    }
  }

  /// - Parameter kept: The paths of the files that stay as they are.
  private mutating func putOwnFiles(beside kept: Set<String>) throws {
    let former = try RecordingList.at(path)
    var rows = former?.rows.filter { kept.contains(path + "/" + $0.path) } ?? []
    let shared = rows.allSatisfy(\.standsAlone) ? Self.commonLines(of: own) : former?.shared ?? []
    let sharedLines = shared.map { Data($0.utf8) }
    let sharedGroups = Self.shareableGroups(in: sharedLines)
    for file in own.sorted(by: { $0.exchange.numbers[0] < $1.exchange.numbers[0] }) {
      let standsAlone = !sharedGroups.allSatisfy(Self.shareableGroups(in: file.lines).contains)
      try transaction.put(file, lines: file.lines.filter { standsAlone || !sharedLines.contains($0) })
      rows.append(
        RecordingList.Row(
          path: String(file.path.dropFirst(area.prefix.count)), digest: file.digest, standsAlone: standsAlone,
          isAfterWrite: file.exchange.isAfterWrite))
    }
    written += own
    let list = RecordingList(module: module, shared: shared, rows: rows)
    try transaction.put(Data(list.text.utf8), at: area.prefix + FixturePath.recordingList)
  }

  /// The lines that most of the files have.
  private static func commonLines(of files: [RecordedFile]) -> [String] {
    let groups = files.flatMap { shareableGroups(in: $0.lines) }
    let counts = Dictionary(groups.map { ($0, 1) }, uniquingKeysWith: +)
    var seen: Set<[Data]> = []
    return groups.filter { counts[$0, default: 0] * 2 > files.count && seen.insert($0).inserted }.joined()
      .map { String(decoding: $0, as: UTF8.self) }
  }

  /// The lines of a header that repeats go together, since their order counts. A status is not shared.
  private static func shareableGroups(in lines: [Data]) -> [[Data]] {
    let names = lines.map { String(decoding: $0, as: UTF8.self).cut(at: ":").head.lowercased() }
    let groups = zip(lines, names).enumerated().compactMap { index, pair -> [Data]? in
      let (line, name) = pair
      if name == Conditions.headerName.lowercased() { return [line] }
      let isStatus = name.hasPrefix("http/") || name == "status"
      return isStatus || names.firstIndex(of: name) != index ? nil : zip(lines, names).filter { $1 == name }.map(\.0)
    }
    return groups.filter { $0.allSatisfy { line in line.allSatisfy { $0 < 0x80 } && line.last != .space } }
  }
}

extension Exchange {
  /// How it differs from a file's reply in its status, or else in the shape of its JSON.
  fileprivate func changes(since file: FixtureFile) -> [String] {
    guard let former = try? file.load().reply else { return [] }
    guard former.status == status else { return ["status \(former.status) -> \(status)"] }
    let shapes = [try? former.body.stored(), body].compactMap { text in
      text.flatMap { $0.count <= 16 << 20 ? try? JSONTree($0, name: "") : nil }.flatMap { JSONShape([$0]) }
    }
    return shapes.count == 2 ? shapes[1].differences(from: shapes[0]) : []
  }
}
