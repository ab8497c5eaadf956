import Foundation
import LocalResourcesCore

/// Which files answer a request, or why none does.
package struct Resolution: Sendable, Encodable {
  let request: String
  package var tier: String?
  /// More than one for a sequence.
  package var files: [String] = []
  package var status: Int?
  package var contentType: String?
  package var location: String?
  package var miss: String?

  package init(of request: HTTPRequest, roots: [FixtureRoot], scenario: String? = nil) throws {
    let store = try FixtureStore(roots: roots, scenario: scenario)
    if let scenario, !store.scenarioRoots.contains(where: \.exists) {
      throw FixtureError("There is no scenario '\(Wording.printable(scenario))'. Name a folder in scenarios/.")
    }
    let key = try RequestKey(request, rules: store.rules)
    self.request = key.description
    guard let match = try store.consistently({ try store.resolve(key) }), let first = match.files.first else {
      miss = MissReport(url: request.url, key: key, store: store).description
      return
    }
    let reply: HTTPReply = try first.load(urlExtension: key.url.fileExtension).reply
    tier = match.tier.rawValue
    files = match.files.map(\.path)
    status = reply.status
    contentType = reply.headers["Content-Type"]
    location = reply.headers["Location"].map(store.rules.secrets.redact(link:))
  }
}
