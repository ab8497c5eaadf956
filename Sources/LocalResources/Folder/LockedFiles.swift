import Foundation

/// The one thing that the library needs from `fixtures.lock`: which files belong to `fixture-fetch`.
package enum LockedFiles {
  private static let sizeLimit: Int = 256 << 20

  /// Paths relative to `root`. An entry is a line whose second word is the file.
  package static func read(in root: String) throws -> Set<String> {
    guard let text = try TextFile.read(root + "/" + FixturePath.lock, limit: sizeLimit) else { return [] }
    return Set(
      TextFile.lines(of: text).compactMap { line in
        let words: [Substring] = line.split(maxSplits: 2) { $0 == " " || $0 == "\t" }
        return words.count == 3 && !words[0].hasPrefix("#") ? String(words[1]) : nil
      })
  }
}
