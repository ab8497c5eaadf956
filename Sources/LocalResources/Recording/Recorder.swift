import Foundation
import LocalResourcesNetwork

/// The one owner of what a service fetches in the modes that record. A test's exchanges are held until it has passed.
/// Outside a test each is saved as it comes.
final class Recorder: Sendable {
  private struct Held {
    let request: HTTPRequest
    /// As it was sent.
    let key: RequestKey
    let madeUp: MadeUpValues
    let destination: ExchangeSaver.Destination
    let exchange: Exchange
    /// How many requests had started when it ended.
    let startedCount: Int
    /// Where its body is among the others.
    let place: Range<Int>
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

  let saver: ExchangeSaver
  let test: TestIdentity?
  private let state: Synchronized<State> = .init(State())
  private let sockets: SaveTurn.Line = .init()

  init(root: FixtureRoot, mode: FixtureMode, run: RecordingRun, test: TestIdentity?) {
    saver = ExchangeSaver(root: root, mode: mode, run: run)
    self.test = test
  }

  var run: RecordingRun { saver.run }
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

  func fetch(
    _ request: KeyedRequest, as key: RequestKey, to destination: ExchangeSaver.Destination,
    over transport: any Transport
  )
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
    let turn = http.opensSocket && test == nil && !saver.onlyChecks ? sockets.join(for: key) : nil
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
      guard let turn else { return try saver.keep(exchange, for: destination) }
      turn.work.withLock { [exchange] in
        $0 = { do { try self.saver.keep(exchange, for: destination) } catch { warn("\(error)") } }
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
    guard saving || saver.onlyChecks else {
      return run.say("nothing was recorded for \(test.filter), which failed or was skipped")
    }
    if held[0].destination.area.isTest, case let name = try test.name(), run.ledger.withoutKnownValues(name) != name {
      throw FixtureError(
        "\(test.id) has a credential among its arguments, which name its folder. Pass a label instead.")
    }
    let firstHeldWrite = held.first { !$0.request.onlyReads && !$0.exchange.isSignIn }?.exchange.numbers[0]
    let firstWrite = min(firstHeldWrite ?? .max, last.firstUnheldWrite ?? .max)
    let bodies = try last.bodies.contents()
    let exchanges = try held.map { entry in
      var exchange = entry.exchange
      // More of its values may be known for secrets by now.
      exchange.key = try storedKey(for: entry.request, key: entry.key, in: entry.destination.store)
        .described(with: entry.madeUp, ledger: run.ledger)
      if !entry.place.isEmpty { exchange.body = bodies[entry.place] }
      exchange.isAfterWrite = entry.startedCount >= firstWrite
      return (exchange, entry.destination)
    }
    try saver.keep(exchanges, of: test, rules: rules)
  }

  /// A body that is not mapped from a file already goes among the others, which move to disk once they are many.
  private func hold(
    _ exchange: Exchange, of request: HTTPRequest, key: RequestKey, madeUp: MadeUpValues,
    for destination: ExchangeSaver.Destination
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
}
