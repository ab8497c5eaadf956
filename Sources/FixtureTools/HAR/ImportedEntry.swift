import Foundation
import LocalResourcesCore

/// What became of one entry of a HAR file. It is also a row of `import --json`, and holds no secret.
package struct ImportedEntry: Sendable, Encodable {
  package enum Outcome: String, Sendable, Encodable {
    case imported, replaced, unchanged, skipped
    /// The same reply as the last of its sequence, which repeats anyway.
    case repeated
  }

  /// From 1.
  package let entry: Int
  package let method: String
  package let url: String
  package private(set) var outcome: Outcome = .skipped
  /// The file that answers it, relative to the folder.
  package private(set) var file: String?
  package private(set) var skip: Skip.Kind?
  package private(set) var reason: String?

  init(_ source: HAREntry, secrets: Secrets, ledger: SecretLedger) {
    entry = source.number
    method = String(source.method.prefix(32))
    // A data: URL is a whole body.
    let shown =
      source.url.hasPrefix("data:")
      ? source.url.cut(at: ",").head : ledger.withoutKnownValues(secrets.redact(requested: source.url))
    url = shown.utf8.count > 2000 ? String(decoding: shown.utf8.prefix(2000), as: UTF8.self) + "…" : shown
  }

  mutating func note(_ outcome: Outcome, file: String) {
    self.outcome = outcome
    self.file = file
  }

  mutating func note(_ skip: Skip) {
    outcome = .skipped
    self.skip = skip.kind
    reason = skip.reason
  }
}
