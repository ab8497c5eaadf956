import Foundation

/// The text that was saved last. A token that a reply hands out under a harmless name is only known for one when a
/// later request sends it, and must then be taken out of the file again.
struct RecentReplies {
  private struct Saved {
    let tape: RecordingRun.TapeID
    /// What its stand-ins are named after.
    let label: String
    /// Nil for a reply that was only compared with the stored one.
    let path: String?
    let text: Data
  }

  private static let countLimit: Int = 512
  private static let byteLimit: Int = 16 << 20

  private var saved: ArraySlice<Saved> = []
  private var bytes: Int = 0

  mutating func remember(_ text: Data, at path: String?, on tape: RecordingRun.TapeID, label: String) {
    guard text.count <= Self.byteLimit / 4 else { return }
    saved.append(Saved(tape: tape, label: label, path: path, text: text))
    bytes += text.count
    while saved.count > Self.countLimit || bytes > Self.byteLimit { bytes -= saved.removeFirst().text.count }
  }

  /// Puts a stand-in wherever these credentials were saved.
  func takeBack(_ secrets: [SentSecret], run: RecordingRun, rules: KeyRules) throws {
    for secret in secrets {
      let spellings = Set(secret.spellings).map { Data($0.utf8) }
      for path in saved.compactMap(\.path)
      where path.contains(NameText.canonical(secret.value)) && path.hasSuffix(FixtureName.headersSuffix) {
        let shown = String(path.dropLast(FixtureName.headersSuffix.count)).replacingAll(
          NameText.canonical(secret.value), with: Wildcard.secret)
        run.warnOnce(
          "the name of \(shown) holds a credential where this shows {secret}. Rename it so, with its side files.")
      }
      for reply in saved where spellings.contains(where: { reply.text.range(of: $0) != nil }) {
        run.ledger.adopt(secret, from: reply.label)
        if let path = reply.path { try rewrite(path, of: reply, run: run, rules: rules) }
      }
    }
  }

  private func rewrite(_ path: String, of reply: Saved, run: RecordingRun, rules: KeyRules) throws {
    let writer = try FixtureWriter(root: reply.tape.root, rules: rules, isDurable: false)
    defer { writer.close() }
    try writer.commit { transaction in
      guard let file = try OpenFile(ifPresent: reply.tape.root.path + "/" + path) else { return }
      try transaction.put(run.ledger.withStandIns(file.read(0..<file.size)), at: path)
    } afterwards: {
      run.tapes.withLock { tapes in
        guard var tape = tapes[reply.tape] else { return }
        tape.files = tape.files.map { ($0.path, FileStamp(path: $0.path)) }
        tape.isUnfitForLiveUse = true
        tapes[reply.tape] = tape
      }
    }
  }
}
