import Foundation

/// The first reply that the folders would give, with templates filled and patches applied, for a caller that only asks.
package struct Composition: Sendable {
  /// The topmost first, so all but the last are patches. There is none for a placeholder.
  package private(set) var matches: [Match] = []
  package private(set) var features: [Feature] = []
  package private(set) var reply: HTTPReply

  /// Whether the reply is the first file as it is.
  package var isStored: Bool { features.allSatisfy { $0 == .wildcard } }

  /// Nil for a miss.
  /// - Parameter now: Nil for the real time.
  package init?(for request: HTTPRequest, key: RequestKey, in store: FixtureStore, now: Date?) throws {
    guard let match = try store.resolve(key) else {
      guard store.rules.usesPlaceholders, Placeholder.isWanted(by: key) == true else { return nil }
      reply = try Placeholder.reply(for: key)
      features = [.placeholder]
      return
    }
    let file: FixtureFile = match.files[0]
    let loaded: LoadedFixture = try file.load(urlExtension: key.url.fileExtension)
    let values = TemplateValues(request: request, path: file.wildcardValues(in: request.url), now: now)
    let own: [Feature] = (match.isWildcard ? [.wildcard] : []) + (loaded.recipe?.features ?? [])
    if let recipe = loaded.recipe, recipe.isPatch {
      guard let under = try Composition(for: request, key: key.under(match.files), in: store, now: now) else {
        throw recipe.nothingUnder(key)
      }
      self = under
      reply = try recipe.patch(with: values).apply(to: under.reply, from: under.matches.last?.files[0].path)
    } else {
      reply = try loaded.recipe?.reply(with: values) ?? loaded.reply
    }
    matches.insert(match, at: 0)
    features += own.filter { !features.contains($0) }
  }
}

extension RequestKey {
  /// The key that finds what would answer if these files were not there.
  package func under(_ files: [FixtureFile]) -> RequestKey {
    var key: RequestKey = self
    key.patchPaths += files.map(\.path)
    return key
  }
}
