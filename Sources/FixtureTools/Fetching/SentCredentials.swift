import Foundation
import LocalResourcesCore

/// What one hop's request tells of the secrets in its reply.
struct SentCredentials: Sendable {
  let ledger: SecretLedger
  /// Those that their names give away, which are all that older locks knew of.
  private(set) var named: [SentSecret] = []
  private(set) var isEmpty: Bool = true
  /// For a request with `?key=`. Its file's name lacks that, and only Google's values would reach the name.
  private(set) var requestFile: String?

  /// - Parameter variables: Those of its line, with their values.
  mutating func note(_ request: HTTPRequest, key: RequestKey, variables: [SentSecret], rules: KeyRules) {
    let credentials = SecretLedger.credentials(in: key, rules: rules) + variables
    named = RequestTraits(key, rules: rules).secrets
    isEmpty = credentials.isEmpty
    ledger.learn(credentials)
    _ = ledger.takeBlankedNames()
    guard key.urlSecrets.contains(where: { $0.name.equalsIgnoringCase("key") }) else { return }
    var described = key
    described.sent = SentRequest(request, rules: rules)
    requestFile = described.described(with: MadeUpValues(), ledger: ledger).requestFile
  }
}
