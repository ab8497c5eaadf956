import Foundation

/// `fixtures.lock` as lines of words. The command makes sense of them all; the library asks only which files they name.
package struct LockfileText {
  private static let sizeLimit: Int = 256 << 20

  /// What to call the file in an error.
  package let name: String
  private let text: String

  init(_ text: String, name: String) {
    self.text = text
    self.name = name
  }

  /// Empty if the folder has none.
  package init(in root: String) throws {
    name = root + "/" + FixturePath.lock
    text = try TextFile.read(name, limit: Self.sizeLimit) ?? ""
  }

  /// Leaves out blank lines and comments. The numbers start from 1.
  package func forEachLine(_ use: (_ number: Int, _ words: [String]) throws -> Void) rethrows {
    for (index, line) in TextFile.lines(of: text).enumerated() {
      let words = line.replacingAll("\t", with: " ").pieces(separatedBy: " ").filter { !$0.isEmpty }
      if let first = words.first, first.utf8.first != .numberSign { try use(index + 1, words) }
    }
  }

  /// The files that belong to `fixture-fetch`, relative to the root. The second word of an entry is its file.
  package var lockedPaths: Set<String> {
    var paths: Set<String> = []
    forEachLine { _, words in if words.count > 2 && words[1] != "-" { paths.insert(Self.path(from: words[1])) } }
    return paths
  }

  package var urls: Set<String> {
    var urls: Set<String> = []
    forEachLine { _, words in urls.insert(words[0]) }
    return urls
  }

  package static func path(from word: String) -> String { word.replacingAll("\\s", with: " ") }

  /// The writer's own names hold no space, but it reuses a folder that a person has named.
  package static func word(for path: String) -> String { path.replacingAll(" ", with: "\\s") }
}
