import Foundation

/// What all the recorders of a process share: its secrets, and what it has written.
package final class RecordingRun: Sendable {
  /// The files of one save.
  private struct Save {
    let root: FixtureRoot
    let rules: KeyRules
    let paths: [String]
  }

  private struct History {
    /// The text of every reply so far. A token that one hands out under a harmless name is known for one only when a
    /// later request sends it.
    let text: Spool = .init()
    var length: Int = 0
    /// Where each reply's text ends, and what its stand-ins are named after.
    var replies: [(end: Int, label: String)] = []
    var saves: [String: [Save]] = [:]
  }

  static let process: RecordingRun = .init()

  let ledger: SecretLedger = .init()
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
    guard let owner, owner != test.id || (isRecording && test.isOneOfSeveralCases) else { return }
    let other = owner == test.id ? "another of its cases" : owner
    throw FixtureError(
      Wording.printable(
        "\(test.id) and \(other) would both keep their recordings in \(folder). Give them names or arguments that differ."
      ))
  }

  /// Learns a request's credentials, and takes them out of what has been written already.
  func learn(from key: RequestKey, rules: KeyRules) throws {
    try history.withLock { history in
      for secret in ledger.learn(RequestTraits(key, rules: rules, ledger: ledger).secrets) {
        let labels = try Self.labels(holding: secret, in: history)
        if let first = labels.first { ledger.adopt(secret, from: first) }
        for save in labels.flatMap({ history.saves[$0] ?? [] }) {
          try Self.commit(to: save.root, rules: save.rules) {
            try $0.putStandIns(inFilesAt: save.paths, ledger: ledger)
          }
        }
      }
    }
  }

  /// Takes the secrets out of a reply, and remembers its text.
  func exchange(_ number: Int, key: RequestKey, head: HTTPReply, body: Data, ending: Exchange.Ending, rules: KeyRules)
    throws -> Exchange
  {
    try history.withLock { history in
      let exchange = Exchange(number, key: key, head: head, body: body, ending: ending, rules: rules, ledger: ledger)
      let isText = Secrets.isText(
        contentType: head.headers["Content-Type"], urlExtension: key.url.fileExtension, start: body)
      let headers = Data(exchange.headers.fields.map { $0.value + "\n" }.joined().utf8)
      for text in isText ? [headers, exchange.body] : [headers] {
        try history.text.append(text)
        history.length += text.count
      }
      history.replies.append((history.length, exchange.label))
      return exchange
    }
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
      let save = Save(root: root, rules: rules, paths: files.map(\.path))
      for label in Set(files.map(\.exchange.label)) { history.saves[label, default: []].append(save) }
    }
    if let notice = SecretLedger.notice(ofBlanking: ledger.takeBlankedNames()) { news.append(notice) }
    for line in news { say(line) }
  }

  private static func commit(
    to root: FixtureRoot, rules: KeyRules, afterwards: () -> Void = {}, _ change: (Transaction) throws -> Void
  ) throws {
    let writer = try FixtureWriter(root: root, rules: rules, isDurable: false)
    defer { writer.close() }
    try writer.commit(change, afterwards: afterwards)
  }

  /// Of the replies that hold it, the earliest first.
  private static func labels(holding secret: SentSecret, in history: History) throws -> [String] {
    var rest = history.replies[...]
    var seen: Set<String> = []
    return secret.places(in: try history.text.contents()).compactMap { place in
      rest = rest.drop { $0.end <= place }
      return rest.first.flatMap { seen.insert($0.label).inserted ? $0.label : nil }
    }
  }
}

/// The test that a service is for.
package struct TestIdentity: Sendable {
  /// Tells it from the tests of every module.
  let id: String
  /// What `swift test --filter` takes to run it alone.
  let filter: String
  let isOneOfSeveralCases: Bool
  /// Gives `Suite.test`, which its folder is named after.
  let name: @Sendable () throws -> String

  package init(
    id: String, filter: String, isOneOfSeveralCases: Bool = false, name: @escaping @Sendable () throws -> String
  ) {
    self.id = id
    self.filter = filter
    self.isOneOfSeveralCases = isOneOfSeveralCases
    self.name = name
  }

  func command(_ mode: FixtureMode) -> String {
    "FIXTURES_MODE=\(mode.rawValue) swift test --filter \(Wording.shellWord(filter))"
  }
}
