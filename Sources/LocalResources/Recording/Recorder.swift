import Foundation
import LocalResourcesNetwork

/// The one owner of what a service fetches in the modes that record. A test's exchanges are held until it has passed.
/// Outside a test each is saved as it comes.
final class Recorder: Sendable {
  /// Where a request's reply belongs.
  struct Destination {
    let store: FixtureStore
    let area: Transaction.Area
    /// Files under a name of an earlier format, which the reply is to replace.
    var outdated: [FixtureFile] = []
  }

  private struct Held {
    let request: HTTPRequest
    /// As it was sent.
    let key: RequestKey
    let madeUp: MadeUpValues
    let destination: Destination
    var exchange: Exchange
    /// How many requests had started when it ended.
    let startedCount: Int
    /// Where its body is among the others.
    let place: Range<Int>
  }

  private struct Shelf {
    var folder: SharedFolder
    var tapes: [RequestKey: Tape] = [:]
  }

  private struct State {
    var startedCount: Int = 0
    var underWay: [Int: LiveFetch] = [:]
    var held: [Held] = []
    let bodies: Spool = .init()
    var bodiesLength: Int = 0
    var firstUnheldWrite: Int?
    var hasEnded: Bool = false
    /// The keys that have had a 200 since the last write, which a request for a later range goes on with.
    var wholeKeys: Set<RequestKey> = []
    /// A player asks for many ranges, and each would fetch the whole file again.
    var lastRanged: (headers: HTTPHeaders, key: RequestKey, reply: HTTPReply)?
  }

  /// How long the end of a test waits for the requests that are under way.
  static let patience: Duration = .seconds(2)

  let root: FixtureRoot
  let replaces: Bool
  /// Whether it compares with the files, and leaves them as they are.
  private let onlyChecks: Bool
  let run: RecordingRun
  let test: TestIdentity?
  private let state: Synchronized<State> = .init(State())
  private let shelves: Synchronized<[Transaction.Area: Shelf]> = .init([:])
  private let sockets: SaveTurn.Line = .init()
  private let lockedPaths: Synchronized<Set<String>?> = .init(nil)

  init(root: FixtureRoot, mode: FixtureMode, run: RecordingRun, test: TestIdentity?) {
    self.root = root
    replaces = mode != .record
    onlyChecks = mode == .check
    self.run = run
    self.test = test
  }

  var isIdle: Bool { state.current.underWay.values.allSatisfy(\.isOver) }

  /// The key of the request that the app will make on replay, under the name that it is stored by.
  func storedKey(for request: HTTPRequest, key sent: RequestKey, in store: FixtureStore) throws -> RequestKey {
    let onReplay = run.ledger.asOnReplay(request)
    var key = try onReplay.map { try RequestKey($0, rules: store.rules) } ?? sent
    key.sent = onReplay.flatMap { sent.sent?.with($0) } ?? sent.sent
    key.patchPaths = sent.patchPaths
    key.hide(knownTo: run.ledger)
    let general = key.generalized(by: store.rules)
    guard key.alias != nil || general != nil else { return key }
    // A request that has files of its own keeps them.
    let found = try store.layers.compactMap { try store.files(for: key, in: $0, isRecording: true) }.first
    var named = found?.tier == .url ? key : general ?? key
    // One file is to stand for many requests, and so can describe none.
    if named.url != key.url { named.sent = nil }
    return found?.isAliased == false ? named : named.aliased ?? named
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

  func fetch(_ request: KeyedRequest, as key: RequestKey, to destination: Destination, over transport: any Transport)
    -> Offer
  {
    let http = request.outgoing
    let (isWhole, last) = state.withLock { ($0.wholeKeys.contains(key), $0.lastRanged) }
    if http.continuesBody && isWhole {
      let known = last?.key == key && last?.headers == http.askingForWhole.headers ? last?.reply : nil
      return request.fetching { if let known { known.served(to: http) } else { try await transport.send(http) } }
    }
    let number = state.withLock { state in
      state.startedCount += 1
      return state.startedCount
    }
    let warn: @Sendable (String) -> Void = { [run] in run.say("warning: \(key) was not recorded: \($0)") }
    for news in state.withLock({ Array($0.underWay.values) }).compactMap({ $0.takeNews() }) {
      key.sent?.evidence.note { news }
    }
    let madeUp = MadeUpValues(in: key, ledger: run.ledger)
    let sent = request.key
    let turn = http.opensSocket && test == nil && !onlyChecks ? sockets.join(for: key) : nil
    let live = LiveFetch(http, warn: warn) { [self] head, body, ending in
      defer { state.withLock { $0.underWay[number] = nil } }
      let rules = destination.store.rules
      var exchange = try run.exchange(
        number, key: key.described(with: madeUp, ledger: run.ledger), madeUp: madeUp, head: head, body: body,
        ending: ending, rules: rules)
      let query = rules.ignoresSomeParameters ? [] : http.url.query?.pieces(separatedBy: "&") ?? []
      let inURL = madeUp.fieldNames.isEmpty ? query + [http.url.path] : []
      exchange.unmarked = (inURL + http.headers.values("Cookie")).map(run.ledger.withStandIns).sorted()
      guard test == nil else { return try hold(exchange, of: http, key: sent, madeUp: madeUp, for: destination) }
      guard let turn else { return try keep(exchange, for: destination) }
      turn.work.withLock { [exchange] in
        $0 = { do { try self.keep(exchange, for: destination) } catch { warn("\(error)") } }
      }
    }
    if test != nil { state.withLock { $0.underWay[number] = live } }
    request.journalLine.onFailure(live.stop)
    return request.fetching { [state] in
      let reply = try await live.fetch(over: transport)
      state.withLock { state in
        if reply.status == 200 { state.wholeKeys.insert(key) } else { state.wholeKeys.remove(key) }
        let isRanged = http.asksForBytes && reply.body.length != nil
        if isRanged || state.lastRanged?.key == key {
          state.lastRanged = isRanged ? (http.askingForWhole.headers, key, reply) : nil
        }
      }
      return reply.served(to: http)
    }
  }

  /// For each request that is neither a GET nor a HEAD.
  /// - Parameter isUnheldWrite: Whether it is sent, though its reply comes from a file.
  func noteUnsafeRequest(isUnheldWrite: Bool) {
    state.withLock { state in
      state.wholeKeys = []
      if isUnheldWrite { state.firstUnheldWrite = state.firstUnheldWrite ?? state.startedCount + 1 }
    }
  }

  /// Ends the test. What is still under way is taken as far as it has come.
  func endTest(saving: Bool) throws {
    for live in state.withLock({ Array($0.underWay.values) }) { live.leave(URLError(.cancelled)) }
    test?.releaseRecorders()
    let last = state.withLock { state in
      defer { state = State(hasEnded: true) }
      return state
    }
    let held = last.held.sorted { $0.exchange.numbers[0] < $1.exchange.numbers[0] }
    guard let test, let rules = held.first?.destination.store.rules else { return }
    guard saving || onlyChecks else {
      return run.say("nothing was recorded for \(test.filter), which failed or was skipped")
    }
    if held[0].destination.area.isTest, case let name = try test.name(), run.ledger.withoutKnownValues(name) != name {
      throw FixtureError(
        "\(test.id) has a credential among its arguments, which name its folder. Pass a label instead.")
    }
    let firstHeldWrite = held.first { !$0.request.onlyReads && !$0.exchange.isSignIn }?.exchange.numbers[0]
    let firstWrite = min(firstHeldWrite ?? .max, last.firstUnheldWrite ?? .max)
    let bodies = try last.bodies.contents()
    var tapes: [Transaction.Area: [RequestKey: Tape]] = [:]
    for var entry in held {
      // More of its values may be known for secrets by now.
      entry.exchange.key = try storedKey(for: entry.request, key: entry.key, in: entry.destination.store)
        .described(with: entry.madeUp, ledger: run.ledger)
      if !entry.place.isEmpty { entry.exchange.body = bodies[entry.place] }
      entry.exchange.isAfterWrite = entry.startedCount >= firstWrite
      try add(entry.exchange, to: &tapes[entry.destination.area, default: [:]], rules: rules)
    }
    guard !onlyChecks else { return try run.check(tapes.mapValues(Self.inOrder), of: test, in: root, rules: rules) }
    try run.save(to: root, rules: rules) { transaction in
      var result: (files: [RecordedFile], news: [String]) = ([], [])
      try transaction.delete(held.filter { !$0.exchange.isTrouble }.flatMap(\.destination.outdated))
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

  private static func inOrder(_ tapes: [RequestKey: Tape]) -> [Tape] {
    tapes.values.sorted { $0.takes[0].replies[0].numbers[0] < $1.takes[0].replies[0].numbers[0] }
  }

  /// A body that is not mapped from a file already goes among the others, which move to disk once they are many.
  private func hold(
    _ exchange: Exchange, of request: HTTPRequest, key: RequestKey, madeUp: MadeUpValues, for destination: Destination
  ) throws {
    var exchange = exchange
    try state.withLock { state in
      guard !state.hasEnded else { return }
      let start = state.bodiesLength
      if exchange.body.count <= Spool.memoryLimit {
        try state.bodies.append(exchange.body)
        state.bodiesLength += exchange.body.count
        exchange.body = Data()
      }
      state.held.append(
        Held(
          request: request.detached, key: key, madeUp: madeUp, destination: destination, exchange: exchange,
          startedCount: state.startedCount, place: start..<state.bodiesLength))
    }
  }

  private func keep(_ exchange: Exchange, for destination: Destination) throws {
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
