import Foundation
import LocalResourcesCore

/// The faults of templates and patches that take the file's place in the folder to see.
enum Recipes {
  static func problems(in entries: [FixtureEntry], of root: FixtureRoot) throws -> [Verification.Problem] {
    var stores: [String?: FixtureStore] = [:]
    return try entries.compactMap { entry in
      // A file that does not load is reported where it is searched for secrets.
      guard let url = entry.url, entry.test == nil, (try? entry.file.sideFile().features.isEmpty) == false,
        let recipe = try? entry.file.load().recipe
      else { return nil }
      let store: FixtureStore = try stores[entry.scenario] ?? FixtureStore(roots: [root], scenario: entry.scenario)
      stores[entry.scenario] = store
      do {
        try recipe.checkPath(names: Wildcard.names(in: url.path))
        if recipe.isPatch { try checkUnder(recipe, of: entry, at: url, among: entries, in: store) }
        return nil
      } catch {
        return Verification.Problem(kind: .unreadable, file: entry.relativePath, message: "\(error)")
      }
    }
  }

  private static func checkUnder(
    _ recipe: Recipe, of entry: FixtureEntry, at url: NormalizedURL, among entries: [FixtureEntry],
    in store: FixtureStore
  ) throws {
    guard let address = URL(string: url.description) else { return }
    let key = try RequestKey(method: entry.file.method, url: address, rules: store.rules)
    guard try store.resolve(key.under([entry.file])) == nil else { return }
    // Which of these a request meets depends on its body, its test or a wildcard's value.
    let mayBeMet: Bool = entries.contains { other in
      guard other.file.path != entry.file.path, other.scenario == nil || other.scenario == entry.scenario,
        other.file.method == entry.file.method, let place = other.url,
        place.origin == (key.alias ?? url.origin) || place.origin == url.origin
      else { return false }
      return (url.folders + [url.leaf]).elementsEqual(place.folders + [place.leaf], by: Wildcard.matches)
        && Wildcard.matches(url.query, place.query)
    }
    if !mayBeMet { throw recipe.nothingUnder(key) }
  }
}
