import Foundation

@testable import LocalResourcesCore

private let rules = KeyRules()

/// The first line is a request's body, and the rest a `.request` file.
func fuzz(_ input: Data) throws {
  let (body, rest) = splitFirstLine(input)
  guard let url = URL(string: "https://h.test/a?q=" + body.prefix(200).description.asURLComponent) else { return }
  let request = HTTPRequest(method: "POST", url: url, body: Data(body.utf8))
  let sent = SentRequest(request, rules: rules, clocks: [Date(timeIntervalSince1970: 1_800_000_000)])
  var key = try RequestKey(request, rules: rules)
  key.sent = sent
  let ledger = SecretLedger(knowing: SecretLedger.credentials(in: key, rules: rules))
  let madeUp = MadeUpValues(in: key, ledger: ledger)
  if let written = key.described(with: madeUp, ledger: ledger).requestFile {
    expect((try? RequestDescription(written, name: "", rules: rules)) != nil, "what recording writes can be read")
  }
  _ = try? Echo.of(["Content-Type": "application/json"], body: rest, madeUp: madeUp, evidence: sent.evidence)
  guard let description = try RequestDescription(TextFile.decode(rest, name: "input"), name: "input", rules: rules),
    let (signature, fields) = sent.text?.split(at: description.mask), let blanked = BlankedRequest(key, ledger: ledger)
  else { return }
  let fits =
    signature == description.signature
    && description.fit(fields, of: sent, bindings: sent.bindings.state.current) != nil
  let differences = FieldDifferences(from: description, to: blanked, of: sent)
  _ = differences.explanation(editing: "input")
  expect(!fits || differences.phrases.isEmpty, "a request that fits differs in no field")
}
