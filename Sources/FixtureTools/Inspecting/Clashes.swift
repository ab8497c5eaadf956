import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// Files that cannot stand together.
enum Clashes {
  /// What a file answers.
  private struct Claim: Hashable {
    let scenario: String?
    let test: String?
    /// For a host's file; else its folder and name stand in.
    let url: NormalizedURL?
    let place: [String]
    let method: String?
    let body: BodySelector
    let variant: Int
    let position: Int
  }

  static func ambiguities(in entries: [FixtureEntry], rules: KeyRules) -> [Verification.Problem] {
    var claims: [Claim: [Int]] = Dictionary(minimumCapacity: entries.count)
    return entries.indices.compactMap { index in
      let entry: FixtureEntry = entries[index]
      let claim: Claim = claim(of: entry, rules: rules)
      defer { claims[claim, default: []].append(index) }
      guard
        let twin = claims[claim]?.suffix(8).last(where: { !areVariants(entries[$0].file, entry.file) }).map({
          entries[$0]
        })
      else { return nil }
      let isConfigured: Bool = twin.file.name.query != entry.file.name.query && !Wildcard.occurs(in: entry.file.path)
      let fix: String =
        isConfigured
        ? ", because of \"ignoreQuery\" or \"redact\" in \(FixturePath.configuration). Change that, or remove one."
        : ". Remove or rename one."
      return Verification.Problem(
        kind: .ambiguous, file: entry.relativePath,
        message: "it answers the same request as \(Wording.printable(twin.relativePath))\(fix)")
    }
  }

  private static func claim(of entry: FixtureEntry, rules: KeyRules) -> Claim {
    let name: FixtureName = entry.file.name
    var url: NormalizedURL? = entry.url
    if !name.query.isEmpty { url?.query = rules.significant(inName: name.query) }
    if var shape = url, Wildcard.occurs(in: entry.file.path) {
      shape.folders = shape.folders.map(Wildcard.shape)
      shape.leaf = Wildcard.shape(of: shape.leaf)
      shape.query = shape.query.map { QueryItem(name: $0.name, value: $0.value.map(Wildcard.shape)) }
      url = shape
    }
    let place: [String] =
      url != nil
      ? [] : [entry.file.path.parentPath, name.text] + name.query.map(\.description)
    return Claim(
      scenario: entry.scenario, test: entry.test, url: url, place: place,
      method: name.method ?? (entry.origin == nil ? nil : "GET"),
      body: name.body, variant: name.variant, position: name.position)
  }

  /// Whether `Fixture-When` tells them apart, or they go on with sequences that it may.
  private static func areVariants(_ left: FixtureFile, _ right: FixtureFile) -> Bool {
    left.name.ext != right.name.ext && (try? left.firstSideFile().conditions) != (try? right.firstSideFile().conditions)
  }

  /// Names that macOS and Windows would take for one.
  static func inCase(_ paths: [String]) -> [Verification.Problem] {
    var spellings: [String: String] = Dictionary(minimumCapacity: paths.count)
    var problems: [Verification.Problem] = []
    for var path in paths {
      while true {
        if let other = spellings.updateValue(path, forKey: path.lowercased()) {
          guard strcmp(other, path) != 0 else { break }
          let message =
            "it differs from \(Wording.printable(other)) only in case or Unicode form, so macOS and Windows cannot hold both. Rename one."
          problems.append(Verification.Problem(kind: .caseClash, file: path, message: message))
        }
        guard let slash = path.utf8.lastIndex(of: .slash) else { break }
        path = String(path[..<slash])
      }
    }
    return problems
  }
}
