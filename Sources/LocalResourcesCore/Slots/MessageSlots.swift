import Foundation

/// The slots of one WebSocket connection. A client's message is compared and written down as a request's body is.
package final class MessageSlots: Sendable {
  /// Never asked for.
  package static let url: URL = URL(string: "https://message.invalid/") ?? URL(fileURLWithPath: "/")
  static let address: NormalizedURL? = .init(url)

  private let shared: SlotBindings
  /// What the conversation is called among those who share the bindings.
  private let name: String
  private let state: Synchronized<(own: SlotBindings.State, numbered: [String: BoundValue])> = .init((.init(), [:]))

  package init(sharing shared: SlotBindings, name: String) {
    self.shared = shared
    self.name = name
    shared.state.withLock { $0.forget(introducedBy: name) }
  }

  /// Returns whether the request's body fits `body`, whose names then stand for its values.
  /// - Parameter isRepeat: Whether `body` has been taken before. The names that it brought in may then have new values.
  package func take(_ sent: SentRequest, as body: String, isRepeat: Bool) throws -> Bool {
    guard let text = sent.text else { return false }
    let head = String(decoding: text.bytes.prefix(1024), as: UTF8.self).components(separatedBy: "\n\n")[0]
    guard
      let description = try RequestDescription(
        "\(Formats.requestLine)\n\(head)\n\n\(body)", name: "", rules: sent.rules),
      case (let signature, let fields) = text.split(at: description.mask), signature == description.signature
    else { return false }
    return state.withLock { state in
      for slot in description.newNames where state.own.values[slot] == nil {
        let value = shared.state.withLock { $0.hasIntroduced(slot, by: name) ? nil : $0.values[slot] }
        if let value { state.own.bind(slot, to: value, introducedBy: "") }
      }
      let former = isRepeat ? state.own : nil
      if isRepeat { state.own.forget(introducedBy: body) }
      guard let fit = description.fit(fields, of: sent, bindings: state.own) else {
        if let former { state.own = former }
        return false
      }
      for (slot, value) in fit.values {
        if SlotBindings.isLocal(slot) {
          state.numbered[slot] = value
        } else {
          state.own.bind(slot, to: value, introducedBy: body)
        }
        // Requests may go on to use an id or a time, and replies to give it back.
        guard SlotKind(ofName: slot) != .any, !SlotBindings.isLocal(slot) else { continue }
        shared.state.withLock {
          if $0.objection(to: value, as: slot) == nil { $0.bind(slot, to: value, introducedBy: name) }
        }
      }
      return true
    }
  }

  /// The names in a template that stand for nothing yet.
  package func unbound(in text: String) throws -> [String] { try Self.names(in: text).filter { value(of: $0) == nil } }

  package func filling(_ text: String, isJSON: Bool, from values: TemplateValues) throws -> String {
    guard text.holds("{{") else { return text }
    for slot in try Self.names(in: text) { values.named[slot] = value(of: slot) }
    return try Template(text, language: isJSON ? .json : .plain, name: "").filled(with: values)
  }

  /// Throws if a slot in a server's message cannot be read.
  package static func check(template text: String) throws { _ = try Template(text, language: .plain, name: "") }

  /// The same for a client's message.
  package static func check(pattern text: String) throws {
    for slot in try SlotText(text, name: "").slots { _ = try slot.explaining { try RequestSlot(slot.words) } }
  }

  /// The body of `key`'s request as a `.request` file would have it. Nil if it is too large.
  package static func body(of key: RequestKey, references: [String: String], ledger: SecretLedger) -> String? {
    let madeUp = MadeUpValues(in: key, ledger: ledger, references: references)
    let text = BlankedRequest(key, ledger: ledger)?.written(with: madeUp)
    return text?.components(separatedBy: "\n\n").dropFirst().joined()
  }

  /// The text, with a slot for each of the `references` and for each made-up value that it gives back.
  package static func echoing(_ text: Data, references: [ByteEdit], after sent: SentRequest) -> String {
    let edits = references + MadeUpValues(bindings: sent.bindings).echoes(in: Array(text), evidence: sent.evidence)
    return SlotText.writing(edits.sorted { $0.range.lowerBound < $1.range.lowerBound }, in: Array(text))
  }

  /// Less what differs between two recordings of it.
  package static func lasting(_ text: String) -> String { RequestDescription.lastingText(text) }

  private static func names(in text: String) throws -> [String] {
    try SlotText(text, name: "").slots.map { $0.words.trimmed.cut(at: " ").head }
      .filter { $0.holds(".") && SlotKind(ofName: $0) != nil }
  }

  private func value(of slot: String) -> BoundValue? {
    state.withLock { $0.numbered[slot] ?? $0.own.values[slot] } ?? shared.state.withLock { $0.values[slot] }
  }
}
