import Foundation

/// A fixture file on disk.
package final class FixtureFile: Sendable {
  package let path: String
  package let name: FixtureName
  /// Where its `.headers` file would be. Nil if its folder has none at all.
  package let sidePath: String?

  /// A plain file in a host folder is for GET.
  package var method: String { name.method ?? "GET" }

  /// Every place where one of its side files may be. One may be named without the body's extension.
  package var sidePaths: [String] {
    [path + FixtureName.headersSuffix, path + FixtureName.requestSuffix] + (sidePath.map { [$0] } ?? [])
  }

  init(path: String, name: FixtureName, sidePath: String?) {
    self.path = path
    self.name = name
    self.sidePath = sidePath
  }

  /// What the wildcards in its path stand for in a URL that it answers, decoded.
  package func wildcardValues(in asked: URL) -> [String: String] {
    guard let url = NormalizedURL(asked) else { return [:] }
    let folders: [String] = path.pieces(separatedBy: "/").dropLast().suffix(url.folders.count)
      .map(FixturePath.segment(ofFolder:))
    let pairs: [(name: String, value: String)] = zip(folders + [name.text], url.folders + [url.leaf]).flatMap {
      Wildcard.values(of: $0, in: $1) ?? []
    }
    return Dictionary(pairs.map { ($0.name, NameText.decoded($0.value)) }) { _, last in last }
  }
}
