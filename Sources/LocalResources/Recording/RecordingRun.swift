import Foundation

/// What all the recorders of a process share: its secrets, and what it has written.
package final class RecordingRun: Sendable {
  /// The files of one save.
  private struct Save {
    let root: FixtureRoot
    let rules: KeyRules
    var paths: [String]
  }

  private struct History {
    /// The text of every exchange so far. A token that a reply hands out under a harmless name is known for one only
    /// when a later request sends it.
    let text: Scroll = .init()
    /// Where each one's request and reply end, and what its stand-ins are named after.
    var exchanges: [(requestEnd: Int, end: Int, label: String)] = []
    var saves: [Save] = []
    var savesByLabel: [String: [Int]] = [:]
    /// Those that the user has been told of.
    var madeUpNames: Set<String> = []
  }

  static let process: RecordingRun = .init()

  let ledger: SecretLedger = .init()
  let evidence: Evidence = .init(environment: .process)
  /// Saves take turns under it too.
  private let history: Synchronized<History> = .init(History())
  private let written: Synchronized<Set<String>> = .init([])
  private let wasCurrent: Synchronized<[FixtureRoot: Bool]> = .init([:])
  private let claims: Synchronized<[String: String]> = .init([:])
  private let said: Synchronized<Set<String>> = .init([])
  private let output: @Sendable (String) -> Void

  package init(output: @escaping @Sendable (String) -> Void = { Wording.writeToStandardError($0) }) {
    self.output = output
  }

  func say(_ text: String) {
    let isRepeat = (text.hasPrefix("warning") || text.hasPrefix("kept")) && !said.withLock { $0.insert(text).inserted }
    if !isRepeat { output(Wording.printable(text)) }
  }

  func hasWritten(_ file: FixtureFile) -> Bool { written.withLock { $0.contains(file.path) } }

  /// Whether the folder was in today's format before this run wrote to it. If not, a file with no digest may be a
  /// recording.
  func wasInCurrentFormat(_ root: FixtureRoot) -> Bool {
    wasCurrent.withLock { known in
      let answer = known[root] ?? root.isInCurrentFormat
      known[root] = answer
      return answer
    }
  }

  /// Throws if another test has the folder.
  func claim(_ folder: String, for test: TestIdentity, isRecording: Bool) throws {
    let owner = claims.withLock { claims in
      let key = folder.lowercased() + (isRecording ? " for writing" : "")
      defer { claims[key] = claims[key] ?? test.id }
      return claims[key]
    }
    // Two cases of a test whose arguments read alike cannot be told from one case that is run twice.
    var other = owner == test.id ? (isRecording && test.isOneOfSeveralCases ? "another of its cases" : nil) : owner
    if let stated = try FixtureRoot(path: folder).recordedModule(), stated != test.module ?? stated {
      other = "a test of \(stated), by the `module` line in its fixtures.recording,"
    }
    guard let other else { return }
    throw FixtureError(
      Wording.printable(
        "\(test.id) and \(other) would both keep their recordings in \(folder). Give them names or arguments that differ."
      ))
  }

  func learn(from environment: Environment) { ledger.learn(SentSecret.all(in: environment)) }

  /// Learns a request's credentials, and takes them out of what has been written already.
  func learn(from key: RequestKey, rules: KeyRules) throws {
    let credentials = SecretLedger.credentials(in: key, rules: rules, ledger: ledger)
    try history.withLock { history in
      ledger.learn(credentials)
      try takeBackNewSecrets(in: &history)
    }
  }

  /// Takes the secrets out of a reply, and remembers its text.
  func exchange(
    _ number: Int, key: RequestKey, madeUp: MadeUpValues, head: HTTPReply, body: Data, ending: Exchange.Ending,
    rules: KeyRules
  ) throws -> Exchange {
    var reply: Range<Int> = 0..<0
    var exchange = try history.withLock { history in
      let exchange = Exchange(
        number, key: key, head: head, body: body, ending: ending, rules: rules, ledger: ledger, madeUp: madeUp)
      try takeBackNewSecrets(in: &history)
      try history.text.append(Data("\(key)\n\(key.requestFile ?? key.body.summary)".utf8))
      let requestEnd = history.text.count
      let values = Data(exchange.headers.fields.map { $0.value + "\n" }.joined().utf8)
      try history.text.append(values + JWT.claims(in: values))
      let type = head.headers["Content-Type"]
      let isText = Secrets.isText(contentType: type, urlExtension: key.url.fileExtension, start: body)
      let isBinaryData =
        !MediaType.isMedia(extension: MediaType.fileExtension(for: type)) && body.count <= Spool.memoryLimit
      if isText || isBinaryData {
        for text in [exchange.body, JWT.claims(in: exchange.body)] { try history.text.append(text) }
      }
      history.exchanges.append((requestEnd, history.text.count, exchange.label))
      reply = requestEnd..<history.text.count
      return exchange
    }
    evidence.note(from: key.sent?.request.url) { [history, reply] in
      try? history.withLock { try $0.text.contents() }[reply]
    }
    if let warning = exchange.giveBack(madeUp) { say(warning) }
    return exchange
  }

  /// - Parameter change: Returns the files that it has staged, and what to tell the user.
  func save(
    to root: FixtureRoot, rules: KeyRules, _ change: (Transaction) throws -> (files: [RecordedFile], news: [String]),
    afterwards: () -> Void = {}
  ) throws {
    _ = wasInCurrentFormat(root)
    var news: [String] = []
    try history.withLock { history in
      var files: [RecordedFile] = []
      try Self.commit(to: root, rules: rules, afterwards: afterwards) { transaction in
        (files, news) = try change(transaction)
        written.withLock { $0.formUnion(files.map { root.path + "/" + $0.path }) }
        if !transaction.changedPaths.isEmpty, let notice = try transaction.markFormat() { news.append(notice) }
      }
      for label in Set(files.map(\.exchange.label)) {
        history.savesByLabel[label, default: []].append(history.saves.count)
      }
      history.saves.append(Save(root: root, rules: rules, paths: files.map(\.path)))
      if !files.isEmpty, let notice = SecretLedger.notice(ofBlanking: ledger.takeBlankedNames()) { news.append(notice) }
      let madeUp = Set(files.flatMap(\.exchange.madeUpNames)).filter { history.madeUpNames.insert($0).inserted }
      if let notice = Exchange.notice(ofMadeUp: madeUp) { news.append(notice) }
    }
    for line in news { say(line) }
  }

  /// Throws if the replies have drifted from their recordings, and names those that have none.
  func check(_ tapes: [Transaction.Area: [Tape]], of test: TestIdentity?, in root: FixtureRoot, rules: KeyRules) throws
  {
    let drifts = try tapes.map { try Drift(of: $1, in: $0, of: root, rules: rules) }
    for key in drifts.flatMap(\.unrecorded) { say("warning: \(key) was not checked, since it has no recording.") }
    let lines = drifts.flatMap(\.lines)
    guard !lines.isEmpty else { return }
    let command = test?.command(.rerecord) ?? "with FIXTURES_MODE=rerecord"
    let head = "The server has moved on from the recording. To accept that, run \(command)"
    throw FixtureError(([head] + lines.prefix(50)).joined(separator: "\n  "))
  }

  private static func commit(
    to root: FixtureRoot, rules: KeyRules, afterwards: () -> Void = {}, _ change: (Transaction) throws -> Void
  ) throws {
    let writer = try FixtureWriter(root: root, rules: rules, isDurable: false)
    defer { writer.close() }
    try writer.commit(change, afterwards: afterwards)
  }

  private func takeBackNewSecrets(in history: inout History) throws {
    var rest = history.exchanges[...]
    var labels: Set<String> = []
    try ledger.searchForNews(in: history.text.contents) { place in
      rest = rest.drop { $0.end <= place }
      guard let exchange = rest.first else { return nil }
      labels.insert(exchange.label)
      return place < exchange.requestEnd ? nil : exchange.label
    }
    for index in Set(labels.flatMap { history.savesByLabel[$0] ?? [] }) {
      let save = history.saves[index]
      try Self.commit(to: save.root, rules: save.rules) {
        history.saves[index].paths = try $0.scrub(filesAt: save.paths, ledger: ledger)
      }
    }
  }
}
