import Foundation
import LocalResourcesCore

/// Plays the server's part of a `.ws` file for one connection. One task at a time calls all but ``heartbeat(at:)``.
package final class Player: @unchecked Sendable {
  /// How many of the client's lines are tried, on each side of the last one that fitted.
  private static let reach: Int = 1000

  /// The server's own heartbeats.
  package private(set) var timers: [(seconds: Int, place: Conversation.Place)] = []
  private let conversation: Conversation
  private let handshake: HTTPRequest
  private let describe: @Sendable (HTTPRequest) -> SentRequest
  private let now: Date?
  private let slots: MessageSlots
  private var turns: [Conversation.Place] = []
  private var isPlayed: [Bool] = []
  private var heartbeats: [Conversation.Place] = []
  /// The turn after the last one that fitted.
  private var expected: Int = 0
  /// Where the lines to send go on, and which of them are meant.
  private var due: (cursor: Conversation.Place, timing: ConversationLine.Timing)?
  /// Lines that give back a value of a message which has not come yet.
  private var waiting: [Conversation.Place] = []
  private var retried: [Conversation.Place] = []
  private var lastBody: Data = .init()

  /// - Parameters:
  ///   - now: The time in templates. Nil for the real one.
  ///   - describe: Puts a request in the service's circumstances.
  package init(
    _ conversation: Conversation, handshake: HTTPRequest, now: Date?,
    describe: @escaping @Sendable (HTTPRequest) -> SentRequest
  ) throws {
    self.conversation = conversation
    self.handshake = handshake
    self.now = now
    self.describe = describe
    slots = MessageSlots(sharing: describe(handshake).bindings, name: conversation.name)
    due = (conversation.start, .inTurn)
    var cursor = conversation.start
    while let (line, place) = try conversation.next(at: &cursor) {
      switch line.timing {
      case .inTurn: if line.isFromClient { turns.append(place) }
      case .heartbeat: if line.isFromClient { heartbeats.append(place) }
      case .every(let seconds): timers.append((seconds, place))
      }
    }
    guard timers.count + heartbeats.count <= Self.reach else {
      throw FixtureError(
        "\(conversation.name) has more than \(Self.reach) heartbeats. Give one of them slots, and delete its like.")
    }
    isPlayed = turns.map { _ in false }
  }

  /// What to send now. Nil once the client has to speak.
  package func next() throws -> SocketMessage? {
    while let place = try retried.popLast() ?? nextDuePlace() {
      guard case .text(let text)? = try line(at: place).message, text.holds("{{"),
        try conversation.explaining(at: place, { try slots.unbound(in: text) }).contains(where: isAwaited)
      else { return try message(at: place, body: lastBody) }
      waiting.append(place)
    }
    return nil
  }

  package func heartbeat(at place: Conversation.Place) throws -> SocketMessage? { try message(at: place, body: Data()) }

  /// Call it only once ``next()`` has given nil.
  /// - Throws: A `URLError` that explains a miss.
  package func hear(_ message: SocketMessage) throws {
    (retried, waiting) = (waiting.reversed(), [])
    var heard = Heard(message: message)
    if turns.indices.contains(expected), !isPlayed[expected], try play(expected, ifFitting: &heard) { return }
    for place in heartbeats where try fits(&heard, at: place) { return try goOn(after: place, with: .heartbeat) }
    let near = nearTurns
    for turn in near where !isPlayed[turn] { if try play(turn, ifFitting: &heard) { return } }
    // As in a sequence of replies, the last answer repeats.
    for turn in near.sorted(by: >) where isPlayed[turn] { if try play(turn, ifFitting: &heard) { return } }
    // A recording may have been too short to have one.
    if heard.text?.isHeartbeat(isEngineIO: handshake.isEngineIO) == true { return }
    throw try miss(of: message, among: near)
  }

  /// A client's message, and what has been worked out of it.
  private struct Heard {
    let message: SocketMessage
    lazy var text: MessageText? = if case .text(let text) = message { MessageText(text) } else { nil }
    var described: [Bool: SentRequest] = [:]
  }

  /// Those that come later first.
  private var nearTurns: [Int] {
    Array(expected..<min(expected + Self.reach, turns.count)) + Array(max(expected - Self.reach, 0)..<expected)
  }

  private func play(_ turn: Int, ifFitting heard: inout Heard) throws -> Bool {
    guard try fits(&heard, at: turns[turn], isRepeat: isPlayed[turn]) else { return false }
    (isPlayed[turn], expected) = (true, turn + 1)
    try goOn(after: turns[turn], with: .inTurn)
    return true
  }

  private func goOn(after place: Conversation.Place, with timing: ConversationLine.Timing) throws {
    var cursor = place
    _ = try conversation.next(at: &cursor)
    due = (cursor, timing)
  }

  private func fits(_ heard: inout Heard, at place: Conversation.Place, isRepeat: Bool = false) throws -> Bool {
    let wanted = try line(at: place).message
    guard case .text(let pattern) = wanted, case .text(let text) = heard.message else {
      if case .binary = heard.message, wanted == nil { return true }
      return wanted == heard.message
    }
    let hasSlots = pattern.holds("{{") || pattern.holds(Secrets.placeholder)
    if !hasSlots && pattern.utf8.elementsEqual(text.utf8) { return keep(text) }
    let parts = MessageText(pattern, hasSlots: true)
    let isPlain = parts.json == nil
    guard isPlain ? hasSlots : heard.text?.json != nil && heard.text?.prefix.isEmpty == parts.prefix.isEmpty else {
      return false
    }
    let body = isPlain ? MessageText.body(ofPlain: text) : heard.text?.body ?? ""
    let sent = heard.described[isPlain] ?? describe(HTTPRequest(messageBody: body))
    heard.described[isPlain] = sent
    return try conversation.explaining(at: place) { try slots.take(sent, as: parts.body, isRepeat: isRepeat) }
      && keep(text)
  }

  /// For `{{body.NAME}}`.
  private func keep(_ text: String) -> Bool {
    lastBody = Data(text.utf8)
    return true
  }

  private func nextDuePlace() throws -> Conversation.Place? {
    while var cursor = due?.cursor, let (line, place) = try conversation.next(at: &cursor) {
      due?.cursor = cursor
      guard line.timing == due?.timing else { continue }
      if line.isFromClient { break }
      return place
    }
    due = nil
    return nil
  }

  private func isAwaited(_ name: String) -> Bool {
    nearTurns.contains { !isPlayed[$0] && (try? line(at: turns[$0]))?.text.holds("{{" + name) == true }
  }

  private func line(at place: Conversation.Place) throws -> ConversationLine {
    var cursor = place
    guard let line = try conversation.next(at: &cursor)?.line else {
      throw FixtureError("\(conversation.name) has changed.")
    }
    return line
  }

  private func message(at place: Conversation.Place, body: Data) throws -> SocketMessage? {
    let stored = try line(at: place).message
    guard case .text(let text) = stored, text.holds("{{") else { return stored }
    var request = handshake
    request.body = body
    let (parts, values) = (MessageText(text, hasSlots: true), TemplateValues(request: request, path: [:], now: now))
    return try conversation.explaining(at: place) {
      let json = try slots.filling(parts.json ?? "", isJSON: true, from: values)
      return .text(try slots.filling(parts.prefix, isJSON: false, from: values) + json + parts.suffix)
    }
  }

  private func miss(of message: SocketMessage, among near: [Int]) throws -> URLError {
    func short(_ text: String) -> String { Wording.printable(String(text.prefix(300))) }
    let spelled = ConversationLine(isFromClient: true, message: message).text
    let words = Set(spelled.prefix(2000).split { !$0.isLetter && !$0.isNumber })
    let scores = try near.map {
      words.intersection(try line(at: turns[$0]).text.prefix(2000).split { !$0.isLetter && !$0.isNumber }).count
    }
    let nearest = try zip(near, scores).first { $1 == scores.max() }.map { turn, _ in
      "The nearest is line \(turns[turn].number): \(short(try line(at: turns[turn]).text))"
    }
    let shown = describe(handshake).blanking(spelled)
    return URLError(
      .resourceUnavailable,
      "No line fits a message. \(nearest ?? "No line starts with >.")\n  The message: \(short(shown))\n  The file: \(conversation.name)\n"
        + "Add a line for it, write {{any}} where it differs, or record it again.", problem: .miss)
  }
}
