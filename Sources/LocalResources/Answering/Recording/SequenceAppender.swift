import Foundation

/// Adds one recorded reply to a key's sequence, leaving out repeats at the end.
struct SequenceAppender {
  static let lengthLimit: Int = 1000

  let subject: RecordingRun.Subject
  let writer: FixtureWriter
  let transaction: Transaction

  /// Returns what to tell the user, if the reply was stored.
  func append(_ reply: StagedReply, to tape: inout RecordingRun.Tape, replaces: Bool) throws -> String? {
    let stored: [FixtureFile] = try transaction.files(for: subject.key, in: subject.area)
    let isAnothers: Bool = tape.count == 0 ? !replaces : stored.map { FileStamp(path: $0.path) } != tape.stamps
    if isAnothers && !stored.isEmpty { return nil }
    var replies: [StagedReply] = [reply]
    if let last = stored.first(where: { $0.name.position == tape.count }) {
      if try isRepeat(reply, of: last) {
        tape.repeats += 1
        return nil
      }
      guard tape.count + tape.repeats < Self.lengthLimit else {
        throw FixtureError(
          "\(subject.key) has had more than \(Self.lengthLimit) replies, which is too many to record. Stub it instead.")
      }
      replies = try (0..<tape.repeats).map { _ in try copy(of: last) } + [reply]
    } else {
      tape.stamps = []
    }
    let placed: [Placement] = try transaction.place(replies, for: subject.key, in: subject.area, from: tape.count + 1)
    let verb: String =
      transaction.changedPaths.isEmpty ? "unchanged" : tape.count == 0 && !stored.isEmpty ? "replaced" : "recorded"
    tape.repeats = 0
    return placed.last.map { "\(verb) \(subject.root.path)/\($0.path)" }
  }

  /// Headers that differ from reply to reply, such as a quota, do not make a reply a new one. A Location does.
  private func isRepeat(_ reply: StagedReply, of file: FixtureFile) throws -> Bool {
    let side: SideFile = try file.sideFile()
    return try side.status == reply.status
      && side.headers["Location"] == reply.headers["Location"].map(writer.rules.secrets.redact(link:))
      && Transaction.haveSameContents(reply.body.path, file.path)
  }

  private func copy(of file: FixtureFile) throws -> StagedReply {
    var side: SideFile = try file.sideFile()
    if side.headers["Content-Type"] == nil {
      side.headers["Content-Type"] = MediaType.type(forExtension: file.name.ext)
    }
    let source: OpenFile = try OpenFile.at(file.path)
    return StagedReply(
      status: side.status, headers: side.headers, body: try writer.stage(source.contents(0..<source.size)), detail: .all
    )
  }
}
