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
    var claims: [Claim: [FixtureEntry]] = [:]
    return entries.compactMap { entry in
      let claim = claim(of: entry, rules: rules)
      defer { claims[claim, default: []].append(entry) }
      guard let twin = claims[claim]?.suffix(8).last(where: { !areVariants($0.file, entry.file) }) else { return nil }
      let isConfigured = twin.file.name.query != entry.file.name.query && !Wildcard.occurs(in: entry.file.path)
      let fix =
        isConfigured
        ? ", because of \"ignoreQuery\" or \"redact\" in \(FixturePath.configuration). Change that, or remove one."
        : ". Remove or rename one."
      return Verification.Problem(
        kind: .ambiguous, file: entry.relativePath,
        message: "it answers the same request as \(Wording.printable(twin.relativePath))\(fix)")
    }
  }

  private static func claim(of entry: FixtureEntry, rules: KeyRules) -> Claim {
    let name = entry.file.name
    var url = entry.url
    if !name.query.isEmpty { url?.query = rules.significant(inName: name.query) }
    if var shape = url, Wildcard.occurs(in: entry.file.path) {
      shape.folders = shape.folders.map(Wildcard.shape)
      shape.leaf = Wildcard.shape(of: shape.leaf)
      shape.query = shape.query.map { QueryItem(name: $0.name, value: $0.value.map(Wildcard.shape)) }
      url = shape
    }
    let place = url != nil ? [] : [entry.file.path.parentPath, name.text] + name.query.map(\.description)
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
    var spellings: [String: String] = [:]
    var problems: [Verification.Problem] = []
    for var path in paths {
      while true {
        if let other = spellings.updateValue(path, forKey: path.lowercased()) {
          guard !other.utf8.elementsEqual(path.utf8) else { break }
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

/// Files whose names are nearly right, and that would otherwise be passed over in silence.
enum Misnamed {
  static func files(in entries: [FixtureEntry]) -> [Verification.Problem] {
    entries.filter { $0.file.path.utf8.contains(where: "~:".utf8.contains) }.compactMap { entry in
      let parts = entry.relativePath.pieces(separatedBy: "/")
      let mended =
        parts.dropLast().map { Misnaming.wildcard(for: $0) ?? $0 } + parts.suffix(1).map { Misnaming.mended($0) ?? $0 }
      guard mended != parts else { return nil }
      let message = "its name is not read as meant. Rename it \(Wording.printable(mended.joined(separator: "/")))."
      return Verification.Problem(kind: .misnamed, file: entry.relativePath, message: message)
    }
  }

  /// The `.headers` files that belong to no fixture.
  static func sideFiles(among entries: [FixtureEntry], in root: FixtureRoot) throws -> [Verification.Problem] {
    let used = Set(entries.compactMap(\.file.sidePath))
    return try Set(used.lazy.map(\.parentPath)).flatMap { folder in
      try FileManager.default.contentsOfDirectory(atPath: folder).compactMap { name in
        let path = folder + "/" + name
        guard !used.contains(path), name.lowercased().hasSuffix(FixtureName.headersSuffix), !name.hasPrefix(".") else {
          return nil
        }
        let stem = NameText.splitExtension(String(path.dropLast(FixtureName.headersSuffix.count))).stem
        let likely = used.filter { $0.hasPrefix(stem) }.min().map(\.lastComponent)
        let message =
          "no fixture has that name. "
          + (likely.map { "Rename it \(Wording.printable($0))." } ?? "Add the body, even an empty one, or delete it.")
        return Verification.Problem(kind: .misnamed, file: root.relativePath(of: path), message: message)
      }
    }
  }
}
