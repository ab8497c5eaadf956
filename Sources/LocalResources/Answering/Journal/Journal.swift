import Foundation

/// The latest requests of a service, within fixed bounds.
final class Journal: Sendable {
  /// The handle by which one entry is filled in.
  final class Line: Sendable {
    fileprivate struct State {
      var entry: JournalEntry
      /// The message of its miss, once that has been counted.
      var miss: String?
      var observer: (@Sendable (URLError) -> Void)?
    }

    fileprivate let state: Synchronized<State>
    fileprivate let size: Int

    var entry: JournalEntry { state.current.entry }

    init(_ entry: JournalEntry) {
      state = Synchronized(State(entry: entry))
      size = entry.sent.body.count
    }

    /// `observe` learns of a failure before the caller does, and of its true cause.
    func onFailure(_ observe: @escaping @Sendable (URLError) -> Void) { state.withLock { $0.observer = observe } }

    func note(_ features: [Feature]) {
      state.withLock { state in state.entry.features += features.filter { !state.entry.features.contains($0) } }
    }

    func answered(by tier: FixtureTier, file: String? = nil) {
      state.withLock {
        $0.entry.tier = tier
        $0.entry.path = file
      }
    }
  }

  private struct State {
    /// Dropped lines become nil, and are cleared out in bulk.
    var lines: [Line?] = []
    var first: Int = 0
    var bytes: Int = 0
    var dropped: Int = 0
    var problems: [URLError] = []
    /// By message, how many requests have had a problem.
    var repeats: [String: Int] = [:]
    var isClosed: Bool = false
  }

  static let entryLimit: Int = 10_000
  private static let bodyBudget: Int = 32 << 20
  private static let problemLimit: Int = 50

  /// Is told of each new problem, before the caller is.
  let problemObserver: Synchronized<(@Sendable (URLError) -> Void)?> = .init(nil)
  private let state: Synchronized<State> = .init(State())
  private let logs: Bool

  init(logs: Bool) { self.logs = logs }

  var entries: [JournalEntry] { state.current.lines.compactMap { $0?.entry } }

  /// How many entries have made way for newer ones.
  var droppedCount: Int { state.withLock { $0.dropped } }

  /// The first misses and unreadable fixtures, explained. A test fails on these even if the app swallowed the error.
  var problems: [URLError] { state.withLock { $0.problems } }

  func open(_ request: HTTPRequest, key: RequestKey, rules: KeyRules) -> Line {
    var (sent, key) = (request.detached, key)
    key.body = .any
    if sent.body.count > Self.bodyBudget { sent.body = Data() }
    let line = Line(JournalEntry(sent: sent, key: key, rules: rules))
    state.withLock { state in
      guard !state.isClosed else { return }
      state.lines.append(line)
      state.bytes += line.size
      while state.lines.count - state.first > Self.entryLimit || state.bytes > Self.bodyBudget {
        state.bytes -= state.lines[state.first].take()?.size ?? 0
        state.first += 1
        state.dropped += 1
      }
      if state.first >= Self.entryLimit {
        state.lines.removeFirst(state.first)
        state.first = 0
      }
    }
    return line
  }

  /// `answer`, with its outcome noted when it comes.
  func track(_ answer: Answer, on line: Line) -> Answer {
    switch answer {
    case .ready(let reply): return .ready(track(reply, on: line))
    case .failed(let error):
      close(line, with: .failure(URLError(wrapping: error)))
      return answer
    case .pending:
      return .pending { [self] in
        do {
          return track(try await answer.reply(), on: line)
        } catch {
          close(line, with: .failure(URLError(wrapping: error)))
          throw error
        }
      }
    }
  }

  /// - Parameter forgivesMiss: Whether a miss is no problem if the caller cancelled before it could learn of it. While
  ///   recording, such a request may never have come this far.
  func noteCallerGot(_ error: URLError, on line: Line, forgivesMiss: Bool) {
    if forgivesMiss && error.code == .cancelled, let miss = line.state.withLock({ $0.miss.take() }) {
      state.withLock { state in
        state.repeats[miss, default: 1] -= 1
        if state.repeats[miss] == 0 { state.problems.removeAll { $0.message == miss } }
      }
    }
    close(line, with: .failure(error), isFinal: true)
  }

  func noteIfProblem(_ error: URLError) {
    guard error.problem != nil else { return }
    let isNew = state.withLock { state in
      // Misses may be allowed, and must not crowd out the rest.
      guard state.problems.count < Self.problemLimit * (error.problem == .miss ? 1 : 2) else { return false }
      // Every open test is told of a request that cannot be traced, and one says it all.
      if error.problem == .stray && state.problems.contains(where: { $0.problem == .stray }) { return false }
      state.repeats[error.message, default: 0] += 1
      guard state.repeats[error.message] == 1 else { return false }
      state.problems.append(error)
      return true
    }
    if isNew { problemObserver.current?(error) }
  }

  /// Problems stay: starting over does not undo a miss.
  func clear() { state.withLock { $0 = State(problems: $0.problems, repeats: $0.repeats, isClosed: $0.isClosed) } }

  func checkpoint() -> () -> Void { state.checkpoint() }

  /// For when nobody is left who could read it.
  func shutDown() { state.withLock { $0 = State(isClosed: true) } }

  private func track(_ reply: HTTPReply, on line: Line) -> HTTPReply {
    guard case .stream(let stream) = reply.body else {
      close(line, with: .success(reply.status))
      return reply
    }
    var tracked = reply
    tracked.body = .stream(ObservedBody(stream) { [self] end in close(line, with: end.map { reply.status }) })
    return tracked
  }

  private func close(_ line: Line, with result: Result<Int, URLError>, isFinal: Bool = false) {
    let outcome: JournalEntry.Outcome
    // It stays until it has run, so that a second report of the failure waits for it too.
    let observer = line.state.withLock { $0.observer }
    defer { if observer != nil { line.state.withLock { $0.observer = nil } } }
    switch result {
    case .success(let status):
      outcome = .replied(status: status < 300 && line.state.withLock { $0.entry.sent.opensSocket } ? 101 : status)
    case .failure(let error):
      outcome = error.problem == .miss ? .missed : .failed(error.code)
      let isCounted =
        outcome == .missed
        && line.state.withLock { state in
          defer { state.miss = error.message }
          return state.miss != nil
        }
      if !isCounted { noteIfProblem(error) }
      observer?(error)
    }
    let isNews = line.state.withLock { state in
      guard isFinal || !state.entry.isFinal else { return false }
      defer {
        state.entry.outcome = outcome
        state.entry.isFinal = isFinal
      }
      return logs && state.entry.outcome != outcome
    }
    if isNews { Wording.writeToStandardError(line.entry.description) }
  }
}

/// One request that a service has seen. Each hop of a redirect is an entry of its own.
public struct JournalEntry: Sendable, CustomStringConvertible {
  /// How a request ended.
  public enum Outcome: Sendable, Equatable {
    /// It has not ended yet.
    case loading
    /// The whole reply was given.
    case replied(status: Int)
    /// No fixture answered, and the mode forbade the network.
    case missed
    /// It failed or was cancelled, perhaps half way through the body.
    case failed(URLError.Code)
  }

  /// The request as it was sent, secrets included, with the body in `httpBody`. A body over 32 MiB is left out.
  public var request: URLRequest { sent.urlRequest }
  /// What answered. Nil if nothing has.
  public internal(set) var tier: FixtureTier?
  /// The fixture that answered.
  public var file: URL? { path.map { URL(fileURLWithPath: $0, isDirectory: false) } }
  /// How it ended.
  public internal(set) var outcome: Outcome = .loading

  /// Whether the ``file`` has a wildcard in its path. Its ``tier`` is then `path`.
  public var isWildcard: Bool { features.contains(.wildcard) }
  /// Whether a made-up picture answered. Its ``tier`` is then `stub`.
  public var isPlaceholder: Bool { features.contains(.placeholder) }

  var features: [Feature] = []
  package internal(set) var sent: HTTPRequest
  package let key: RequestKey
  let rules: KeyRules
  var path: String?
  /// Whether the outcome is the caller's own, which nothing that happens later in the pipeline may replace.
  var isFinal: Bool = false

  /// The URL with secrets blanked.
  package var shownURL: String { Wording.printable(rules.shown(sent.url)) }

  /// The headers with secrets blanked.
  package var shownHeaders: HTTPHeaders {
    HTTPHeaders(sent.headers.fields.map { rules.finder.redact(rules.secrets.redact($0)) })
  }

  /// A JSON body with secrets blanked.
  package var shownJSON: JSONTree? {
    try? JSONTree(rules.secrets.redact(body: sent.body, contentType: "application/json"), name: "")
  }

  /// The body as it is matched, with secrets blanked: text with no known structure is only described.
  package var shownBody: String {
    var bare = sent
    bare.headers.fields.removeAll { !$0.name.lowercased().hasPrefix("content-") }
    // The summary starts with the matched headers, if any, and a blank line.
    let lines = ((try? RequestKey(bare, rules: rules).body.summary) ?? "").pieces(separatedBy: "\n")
    return lines.drop { !$0.isEmpty }.joined(separator: "\n").trimmed
  }

  /// One line, with secrets blanked.
  public var description: String {
    let end: String =
      switch outcome {
      case .loading: "loading"
      case .replied(let status): String(status)
      case .missed: "miss"
      case .failed(let code): "failed with URLError \(code.rawValue)"
      }
    let source = [how(), path.map(Wording.printable)].compactMap { $0 }
    return "\(sent.method) \(shownURL) -> \(end)" + (source.isEmpty ? "" : " (\(source.joined(separator: ": ")))")
  }

  /// The tier, and what else went into the reply.
  package func how(afterTier words: String = "") -> String? {
    tier.map { ([$0.rawValue + words] + features.map(\.rawValue)).joined(separator: ", ") }
  }

  /// Decodes the request's JSON body.
  public func decode<Value: Decodable>(_ type: Value.Type, decoder: JSONDecoder = JSONDecoder()) throws -> Value {
    try decoder.decode(type, from: sent.body, name: "The body of \(sent.method) \(shownURL)")
  }

  package func matches(_ pattern: RequestPattern) -> Bool { pattern.match(sent, key: key) != nil }
}
