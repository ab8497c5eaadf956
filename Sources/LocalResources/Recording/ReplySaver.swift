import Foundation

/// Stores one live reply where replay will find it, or says why replay will give another.
struct ReplySaver: Sendable {
  static let perTestAdvice: String =
    "Put \"recordings\": \"per-test\" in \(FixturePath.configuration), and record again."

  let recorder: Recorder
  let subject: Recorder.Subject
  let playback: Playback
  var run: RecordingRun { recorder.run }
  private var rules: KeyRules { recorder.store.rules }

  func save(failure: URLError.Code) throws {
    let line = ReplyScript.line(for: failure)
    if subject.isPerTest { return try save(HTTPReply(status: 200), body: Data(), failure: line) }
    let path = FixturePath.preferred(
      for: subject.key.url, name: FixtureName(key: subject.key, contentType: "application/json"))
    run.warnOnce(
      "\(subject.key) got no reply, so nothing was recorded. To replay that, create \(subject.area.prefix)\(path) and, beside it, "
        + "a .headers file with the line `\(line)`. Per-test recordings do that themselves.")
  }

  func save(_ head: HTTPReply, body: Data, failure: String? = nil) throws {
    var subject = subject
    let isMedia = MediaType.isMedia(extension: MediaType.fileExtension(for: head.headers["Content-Type"]))
    if subject.mayBeShared && isMedia && head.status == 200 && subject.key.method == "GET" { subject.area = .hosts }
    try run.saving.withLock { recent in
      let writer = try FixtureWriter(root: subject.root, rules: rules, isDurable: false)
      defer { writer.close() }
      var editor: VariantEditor?
      try writer.commit { transaction in
        editor = try VariantEditor(
          subject, head: head, recorder: recorder, playback: playback, writer: writer, transaction: transaction)
        try editor?.add(head, body: body, failure: failure)
      } afterwards: {
        editor?.finish(remembering: &recent)
      }
    }
    if let notice = SecretLedger.notice(ofBlanking: run.ledger.takeBlankedNames()) { run.say(notice) }
  }
}
