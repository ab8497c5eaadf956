import Foundation

/// Reads UTF-8 text, with or without a byte order mark, and with any line ending.
package enum TextFile {
  /// - Parameter name: What to call the file in an error.
  package static func decode(_ data: Data, name: String) throws -> String {
    guard let text = String(data: data, encoding: .utf8), strlen(text) == text.utf8.count else {
      throw FixtureError("\(Wording.printable(name))\(fault(in: data)). Save it as UTF-8.")
    }
    try GitLFS.refusePointer(data, name: name)
    guard text.unicodeScalars.first == "\u{FEFF}" else { return text }
    return String(text.unicodeScalars.drop { $0 == "\u{FEFF}" })
  }

  private static func fault(in data: Data) -> String {
    guard !data.contains(0) else { return " has zero bytes, so it is UTF-16, UTF-32 or no text at all" }
    let index = lines(of: String(decoding: data, as: UTF8.self)).firstIndex { $0.holds("\u{FFFD}") } ?? 0
    return ", line \(index + 1): this is in another encoding, such as Windows-1252"
  }

  /// Every line, blank ones too, so that an index gives the line number.
  package static func lines(of text: String) -> [String] {
    let lines = ["\r\r\n", "\r\n", "\r"].reduce(text) { $0.replacingAll($1, with: "\n") }.pieces(separatedBy: "\n")
    return lines.last == "" ? lines.dropLast() : lines
  }

  /// The text at `path`, or nil if there is no such file.
  package static func read(_ path: String, limit: Int) throws -> String? {
    try contents(of: path, limit: limit).map { try decode($0, name: path) }
  }

  static func contents(of path: String, limit: Int) throws -> Data? {
    guard let file = try OpenFile(ifPresent: path) else { return nil }
    guard file.size <= limit else {
      throw FixtureError("\(Wording.printable(path)) has \(file.size) bytes, and the limit is \(limit). Shorten it.")
    }
    return try file.read(0..<file.size)
  }
}

package enum GitLFS {
  private static let signature: String = "version https://git-lfs.github.com/spec/"

  package static func refusePointer(_ data: Data, name: String) throws {
    guard data.count < 1024, data.first == UInt8(ascii: "v"), data.starts(with: signature.utf8) else { return }
    throw FixtureError("\(Wording.printable(name)) is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
  }
}
