import Foundation
import LocalResourcesCore

/// Which files answer a request, or why none does.
package struct Resolution: Sendable, Encodable {
  let request: String
  package var tier: String?
  /// More than one for a sequence.
  package var files: [String] = []
  /// The files under a patch, from the top down.
  package var under: [String] = []
  package var features: [Feature] = []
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
    let now: Date? = try TemplateTime.fixed(by: .process)
    guard let found = try store.consistently({ try Composition(for: request, key: key, in: store, now: now) }) else {
      miss = MissReport(url: request.url, key: key, store: store).description
      return
    }
    let reply: HTTPReply = found.reply
    tier = (found.matches.first?.tier ?? .stub).rawValue
    files = found.matches.first?.files.map(\.path) ?? []
    under = found.matches.dropFirst().map { $0.files[0].path }
    features = found.features
    status = reply.status
    contentType = reply.headers["Content-Type"]
    location = reply.headers["Location"].map(store.rules.secrets.redact(link:))
  }
}
