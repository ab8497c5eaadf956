import Foundation
import LocalResources

/// Which files answer a request, or why none does.
package struct Resolution: Sendable, Encodable {
  package let request: String
  package var tier: String?
  /// More than one for a sequence.
  package var files: [String] = []
  package var status: Int?
  package var contentType: String?
  package var location: String?
  package var miss: String?

  package init(of request: HTTPRequest, roots: [FixtureRoot], scenario: String? = nil) throws {
    let store: FixtureStore = try FixtureStore(roots: roots, scenario: scenario)
    if let scenario, !store.scenarioRoots.contains(where: \.exists) {
      throw FixtureError("There is no scenario '\(Wording.printable(scenario))'. Name a folder in scenarios/.")
    }
    let key: RequestKey = try RequestKey(request, rules: store.rules)
    self.request = key.description
    guard let match = try store.consistently({ try store.resolve(key) }), let first = match.files.first else {
      miss = MissReport(url: request.url, key: key, store: store).description
      return
    }
    let reply: HTTPReply = try first.load(urlExtension: key.url.fileExtension).reply
    (tier, files, status) = (match.tier.rawValue, match.files.map(\.path), reply.status)
    contentType = reply.headers["Content-Type"]
    location = reply.headers["Location"].map(store.rules.secrets.redact(link:))
  }
}

extension URL {
  /// A URL as a person gave it. The error shows it without its secrets.
  package init(typed text: String) throws {
    guard let url = URL(link: text) else {
      let shown: String = Wording.printable(
        String(KeyRules().secrets.redact(link: "://" + text).dropFirst(3).prefix(200)))
      let fix: String = text.contains("://") ? "Check its scheme, host and port." : "Start it with https://."
      throw UsageError("'\(shown)' is not an http or https URL of up to \(URL.linkLimit) bytes. \(fix)")
    }
    self = url
  }
}
