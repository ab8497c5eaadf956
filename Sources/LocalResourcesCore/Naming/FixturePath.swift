import Foundation

/// Where in a folder things go.
package enum FixturePath {
  package static let defaultRoot: String = "Fixtures"
  package static let list: String = "fixtures.txt"
  package static let lock: String = "fixtures.lock"
  package static let configuration: String = "fixtures.config.json"
  package static let scenarios: String = "scenarios"
  package static let tests: String = "~tests"
  static let long: String = "~long"
  static let stagingPrefix: String = ".fixtures-staging-"
  /// Where Tempura keeps its hosts.
  static let schemeFolders: [String] = ["https:", "http:"]
  /// In bytes. It leaves 100 of the 260 that Windows allows for the path of the checkout.
  static let lengthLimit: Int = 160

  private static let testNameLimit: Int = 72

  package static func isControlFile(_ name: String) -> Bool {
    name.equalsIgnoringCase(list) || name.equalsIgnoringCase(lock) || name.equalsIgnoringCase(configuration)
  }

  /// Whether `path` is relative and cannot climb out of the folder that it is joined to.
  package static func staysInside(_ path: String) -> Bool {
    !path.utf8.contains(0) && path.pieces(separatedBy: "/").allSatisfy { !$0.isEmpty && $0 != "." && $0 != ".." }
  }

  /// The dot of an extension is escaped, so that the folder `three.js` can stand beside the file.
  static func folderName(for segment: String, escaping: NameText.Escaping = .none) -> String {
    guard !segment.isEmpty else { return "%" }
    let (stem, ext): (String, String?) = NameText.splitExtension(NameText.spelled(segment, escaping: escaping))
    return ext.map { stem + "%2E" + $0 } ?? stem
  }

  static func segment(ofFolder name: String) -> String { name == "%" ? "" : Wildcard.canonical(name) }

  /// The folder in `~tests` for a test. A name that is long, or has more than plain characters, ends in its digest.
  package static func folderName(forTest name: String) -> String {
    let words: [Substring] = name.split { !$0.isASCII || !($0.isLetter || $0.isNumber || $0 == "_" || $0 == ".") }
    let plain: String = NameText.spelled(String(words.joined(separator: "-").prefix(testNameLimit)))
    return plain == name ? name : plain + "-" + Digest.of(name).suffix(8)
  }

  /// The path for `name` in an empty folder, where nothing can clash with it.
  package static func preferred(for url: NormalizedURL, name: FixtureName) -> String {
    let folders: [String] = [url.origin.folderName] + url.folders.map { folderName(for: $0) }
    let path: String = (folders + [name.spelled()]).joined(separator: "/")
    return path.utf8.count <= lengthLimit(for: path) ? path : longPath(for: url, name: name)
  }

  /// A digest cannot stand for a wildcard, so such a path may be as long as a file's name can.
  static func lengthLimit(for path: String) -> Int { Wildcard.occurs(in: path) ? 240 : lengthLimit }

  static func longPath(for url: NormalizedURL, name: FixtureName) -> String {
    var short: FixtureName = name
    short.text = Digest.of(url.description)
    short.method = name.method ?? "GET"
    short.query = []
    let path: String = long + "/" + short.spelled(escaping: .capitals)
    let inHost: String = url.origin.folderName + "/" + path
    return inHost.utf8.count <= lengthLimit ? inHost : path
  }
}
