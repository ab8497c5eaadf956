import Foundation
import LocalResourcesCore

/// Turns the messages of one connection into the lines of a `.ws` file, with their secrets blanked and their slots in
/// place. One task at a time uses it.
package final class Scribe: @unchecked Sendable {
  /// What recording knows of the app and its secrets.
  package struct Circumstances {
    let rules: KeyRules
    let ledger: SecretLedger
    let describe: (HTTPRequest, Date) -> SentRequest
    let learn: (RequestKey) throws -> Void

    /// - Parameters:
    ///   - describe: Puts a request that was made at that time in its circumstances.
    ///   - learn: Takes note of the credentials in a request.
    package init(
      rules: KeyRules, ledger: SecretLedger, describe: @escaping (HTTPRequest, Date) -> SentRequest,
      learn: @escaping (RequestKey) throws -> Void
    ) {
      self.rules = rules
      self.ledger = ledger
      self.describe = describe
      self.learn = learn
    }
  }

  /// Once so many different heartbeats are written, the rest are not.
  private static let heartbeatLimit: Int = 100

  private let handshake: HTTPRequest
  private let circumstances: Circumstances
  private let opening: Date
  private var serverCount: Int = 0
  /// The names of the client's references, by their keys.
  private var names: [String: String] = [:]
  private var nameCount: Int = 0
  private var serversReferences: Set<String> = []
  private var heartbeats: Set<String> = []
  private var hasTimer: Bool = false
  /// For each of the client's heartbeats that has had no answer yet, whether it has its line.
  private var unanswered: ArraySlice<Bool> = []
  private var awaitsPong: Bool = false
  /// The keys of the references that go on being answered.
  private var subscriptions: Set<String> = []

  /// - Parameter handshake: Says whether the program that sends the messages can be seen.
  package init(handshake: HTTPRequest, at opening: Date, in circumstances: Circumstances) {
    self.handshake = handshake
    self.opening = opening
    self.circumstances = circumstances
  }

  /// Each ends in a line break. A heartbeat that is written already, and the client's close, have none.
  package func lines(for message: SocketMessage, isFromClient: Bool, at time: Date) throws -> String {
    var lines: [ConversationLine] = []
    switch message {
    case .close where isFromClient: break
    case .close(let code, let reason):
      lines = [ConversationLine(isFromClient: false, message: .close(code, reason: blanked(reason, label: nil)))]
    case .binary(let data):
      let clean = blanked(data, type: MediaType.unknown, label: isFromClient ? nil : nextLabel())
      lines = [
        ConversationLine(isFromClient: isFromClient, message: isFromClient && clean != data ? nil : .binary(clean))
      ]
    case .text(let text): lines = isFromClient ? try clientLines(for: text, at: time) : serverLines(for: text, at: time)
    }
    return lines.map { $0.text + "\n" }.joined()
  }

  private func clientLines(for text: String, at time: Date) throws -> [ConversationLine] {
    let isHeartbeat = MessageText(text).isHeartbeat(isEngineIO: handshake.isEngineIO, isExpected: awaitsPong)
    var line = ConversationLine(
      isFromClient: true, message: .text(try pattern(for: text, at: time, isHeartbeat: isHeartbeat)))
    guard isHeartbeat else { return [line] }
    line.timing = .heartbeat
    let isNew = heartbeats.count < Self.heartbeatLimit && heartbeats.insert(MessageSlots.lasting(line.text)).inserted
    if !awaitsPong { unanswered = unanswered.prefix(Self.heartbeatLimit) + [isNew] }
    awaitsPong = false
    return isNew ? [line] : []
  }

  private func pattern(for sent: String, at time: Date, isHeartbeat: Bool) throws -> String {
    try circumstances.learn(key(for: MessageText(sent), at: time))
    let whole = MessageText(circumstances.ledger.withStandIns(sent))
    // Outside JSON no field has a name, so the text itself is searched.
    let parts = MessageText(blanked(whole.prefix, label: nil) + (whole.json ?? "") + whole.suffix)
    var slots: [String: String] = [:]
    let references =
      isHeartbeat ? parts.references + parts.numbers : parts.references.filter { !serversReferences.contains($0.key) }
    if sent.prefix(200).lowercased().holds("subscri") { subscriptions.formUnion(references.map(\.key)) }
    for reference in references where slots[reference.place] == nil {
      let isAcknowledgement = reference.range.upperBound <= parts.prefix.utf8.count
      if isHeartbeat {
        names[reference.key] = "any.\(slots.count + 1)"
      } else if reference.isAnswer {
        if isAcknowledgement || names[reference.key] == nil { continue }
      } else if names[reference.key] == nil {
        nameCount += 1
        names[reference.key] = "any.ref-\(nameCount)"
      }
      let lead = isAcknowledgement ? String(parts.prefix.dropLast(reference.range.count)) : ""
      slots[reference.place] = names[reference.key].map { lead + "{{\($0)}}" }
    }
    let body = MessageSlots.body(of: try key(for: parts, at: time), references: slots, ledger: circumstances.ledger)
    guard let body else {
      throw FixtureError(
        "A client's message is over 1 MiB, which is too large to record. Write the .ws file by hand, with {{any}} for it."
      )
    }
    // A string in it may hold another protocol's lines, as in SockJS.
    return blanked(parts.text(ofBody: body), label: nil)
  }

  private func serverLines(for text: String, at time: Date) -> [ConversationLine] {
    let parts = MessageText(text)
    let answered = parts.references.map(\.key).filter { names[$0] != nil }
    let answersBeat = answered.contains { names[$0]?.hasPrefix("any.ref") == false }
    // A later message may have the same number by chance.
    defer {
      for key in answered where answersBeat || (parts.isResult && !subscriptions.contains(key)) { names[key] = nil }
    }
    guard answersBeat || parts.isHeartbeat(isEngineIO: handshake.isEngineIO, isExpected: !unanswered.isEmpty) else {
      let line = ConversationLine(
        isFromClient: false, message: .text(template(for: text, at: time, label: nextLabel())))
      // From version 4 of Engine.IO the server pings, and a client hangs up if it does not.
      let pings = handshake.url.query?.holds("EIO=4") == true
      return [line] + (parts.pingSeconds.flatMap { pings ? timer("2", seconds: $0) : nil } ?? [])
    }
    let beat = template(for: text, at: time, label: "heartbeat", numbers: !unanswered.isEmpty)
    if let isWritten = unanswered.popFirst() {
      for reference in parts.numbers { names[reference.key] = nil }
      return isWritten ? [ConversationLine(isFromClient: false, timing: .heartbeat, message: .text(beat))] : []
    }
    guard !answersBeat else { return [] }
    guard !text.lowercased().holds("pong") else { return [ConversationLine(isFromClient: false, message: .text(beat))] }
    // Only a ping is answered.
    awaitsPong = text.lowercased().holds("ping") || text == "2"
    return timer(beat, seconds: Int(time.timeIntervalSince(opening)))
  }

  private func timer(_ text: String, seconds: Int) -> [ConversationLine] {
    defer { hasTimer = true }
    let timing: ConversationLine.Timing = .every(seconds: min(max(seconds, 1), 86400))
    return hasTimer ? [] : [ConversationLine(isFromClient: false, timing: timing, message: .text(text))]
  }

  private func template(for text: String, at time: Date, label: String, numbers: Bool = false) -> String {
    let cleanText = blanked(text, label: label)
    let (clean, parts) = (Data(cleanText.utf8), MessageText(cleanText))
    var edits: [ByteEdit] = []
    for reference in parts.references + (numbers ? parts.numbers : []) {
      // An id or an acknowledgement that is no answer belongs to a call of the server's own.
      let isOwnCall = !reference.isAnswer && (reference.key.hasPrefix("id ") || reference.key.hasPrefix("ack "))
      if isOwnCall { continue }
      if let name = names[reference.key] {
        edits.append(ByteEdit(reference.range, "{{\(name)}}"))
      } else if !reference.isAnswer {
        serversReferences.insert(reference.key)
      }
    }
    let sent = circumstances.describe(handshake, time)
    defer { sent.evidence.note { clean } }
    return MessageSlots.echoing(clean, references: edits, after: sent)
  }

  private func key(for text: MessageText, at time: Date) throws -> RequestKey {
    var request = HTTPRequest(messageBody: text.body)
    request.isFromAnotherProcess = handshake.isFromAnotherProcess
    var key = try RequestKey(request, rules: circumstances.rules)
    key.sent = circumstances.describe(request, time)
    return key
  }

  /// STOMP ends a frame with a zero byte, which would make it pass for binary.
  private func blanked(_ text: String, label: String?) -> String {
    text.pieces(separatedBy: "\0").map { String(decoding: blanked(Data($0.utf8), label: label), as: UTF8.self) }
      .joined(separator: "\0")
  }

  /// - Parameter label: What its stand-ins are named after. Without it every secret is plainly blanked.
  private func blanked(_ data: Data, type: String = "text/plain", label: String?) -> Data {
    let madeUp = MadeUpValues(bindings: circumstances.describe(handshake, opening).bindings)
    return circumstances.ledger.redact(
      ["Content-Type": type], body: data, urlExtension: nil, fixture: label.map { "WS \(handshake.url.path) \($0)" },
      secrets: circumstances.rules.finder, isMadeUp: madeUp.contains
    ).body
  }

  private func nextLabel() -> String {
    serverCount += 1
    return String(serverCount)
  }
}
