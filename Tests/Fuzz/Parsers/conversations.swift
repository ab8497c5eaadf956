import Foundation
import LocalResourcesCore
import LocalResourcesSockets

private let rules = KeyRules()

/// The first line is a message, and the rest a `.ws` file.
func fuzz(_ input: Data) throws {
  let (text, rest) = splitFirstLine(input)
  let (handshake, bindings, ledger) = (HTTPRequest(url: MessageSlots.url), SlotBindings(), SecretLedger())
  let describe: @Sendable (HTTPRequest) -> SentRequest = { SentRequest($0, rules: rules, bindings: bindings) }
  let circumstances = Scribe.Circumstances(
    rules: rules, ledger: ledger, describe: { request, _ in describe(request) },
    learn: { ledger.learn(SecretLedger.credentials(in: $0, rules: rules)) })
  let scribe = Scribe(handshake: handshake, at: Date(), in: circumstances)
  let lines = try [true, false].map { try scribe.lines(for: .text(text), isFromClient: $0, at: Date()) }.joined()
  expect((try? Conversation(Data(lines.utf8), name: "").check()) != nil, "what recording writes can be read")

  let player = try Player(Conversation(rest, name: "input"), handshake: handshake, now: nil, describe: describe)
  for _ in 0..<2 {
    while try player.next() != nil {}
    try player.hear(.text(text))
  }
}
