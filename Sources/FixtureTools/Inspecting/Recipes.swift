import Foundation
import LocalResourcesCore

/// The faults of templates and patches that take the file's place in the folder to see. A loose one is passed over,
/// since a stub that names it brings its own path and its own reply.
final class Recipes {
  private let entries: [FixtureEntry]
  private let root: FixtureRoot
  private var stores: [String?: FixtureStore] = [:]
  /// Each entry, under every run of folders that its path begins with.
  private lazy var byFolders: [ArraySlice<String>: [FixtureEntry]] = entries.reduce(into: [:]) { index, entry in
    guard let folders = entry.url?.folders else { return }
    for count in 0...folders.count { index[folders[..<count], default: []].append(entry) }
  }

  private init(entries: [FixtureEntry], root: FixtureRoot) {
    self.entries = entries
    self.root = root
  }

  static func problems(in entries: [FixtureEntry], of root: FixtureRoot) -> [Verification.Problem] {
    let recipes = Recipes(entries: entries, root: root)
    return entries.compactMap { entry in
      // A file that does not load is reported where it is searched for secrets.
      guard let url = entry.url, entry.test == nil, (try? entry.file.sideFile().features.isEmpty) == false,
        let recipe = try? entry.file.load().recipe
      else { return nil }
      do {
        try recipe.checkPath(names: Wildcard.names(in: url.path))
        if recipe.isPatch { try recipes.checkUnder(recipe, of: entry, at: url) }
        return nil
      } catch {
        return Verification.Problem(kind: .unreadable, file: entry.relativePath, message: "\(error)")
      }
    }
  }

  private func checkUnder(_ recipe: Recipe, of entry: FixtureEntry, at url: NormalizedURL) throws {
    guard let address = URL(string: url.description) else { return }
    let store = try stores[entry.scenario] ?? FixtureStore(roots: [root], scenario: entry.scenario)
    stores[entry.scenario] = store
    let key = try RequestKey(method: entry.file.method, url: address, rules: store.rules)
    var under = key
    under.patchPaths.append(entry.file.path)
    if let file = try store.resolve(under)?.files.first {
      let under = try file.load()
      guard under.recipe == nil, under.side.script?.withholdsReply != true else { return }
      _ = try ReplyPatch(name: "The patch") { _ in }.apply(to: under.reply, from: file.path)
      return
    }
    // Which of these a request meets depends on its body, its test or a wildcard's value.
    let mayBeMet = (byFolders[url.folders.prefix { !Wildcard.occurs(in: $0) }] ?? []).contains { other in
      guard other.file.path != entry.file.path, other.scenario == nil || other.scenario == entry.scenario,
        other.file.method == entry.file.method, let place = other.url, [url.origin, key.alias].contains(place.origin)
      else { return false }
      return (url.folders + [url.leaf]).elementsEqual(place.folders + [place.leaf], by: Wildcard.matches)
        && Wildcard.matches(url.query, place.query)
    }
    if !mayBeMet { throw recipe.nothingUnder(key) }
  }
}
