import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// Files that cannot stand together.
enum Clashes {
  /// What a file answers.
  private struct Claim: Hashable {
    let scenario: String?
    /// For a host's file; else its folder and name stand in.
    let url: NormalizedURL?
    let place: [String]
    let method: String?
    let body: BodySelector
    let position: Int
  }

  static func ambiguities(in entries: [FixtureEntry], rules: KeyRules) -> [Verification.Problem] {
    var claims: [Claim: Int] = Dictionary(minimumCapacity: entries.count)
    return entries.indices.compactMap { index in
      let entry: FixtureEntry = entries[index]
      let name: FixtureName = entries[index].file.name
      var url: NormalizedURL? = entry.url
      if !name.query.isEmpty, let parsed = url.flatMap({ URL(link: $0.description) }) {
        url = try? RequestKey(url: parsed, rules: rules).url
      }
      let place: [String] =
        url != nil
        ? [] : [(entry.file.path as NSString).deletingLastPathComponent, name.text] + name.query.map(\.description)
      let claim = Claim(
        scenario: entry.scenario, url: url, place: place, method: name.method ?? (entry.origin == nil ? nil : "GET"),
        body: name.body, position: name.position)
      return claims.updateValue(index, forKey: claim).map { twin in
        Verification.Problem(
          kind: .ambiguous, file: entry.relativePath,
          message:
            "it answers the same request as \(Wording.printable(entries[twin].relativePath)). Remove or rename one.")
      }
    }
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
