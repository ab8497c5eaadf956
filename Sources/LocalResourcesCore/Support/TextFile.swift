import Foundation

/// Reads text as editors really save it: with a byte order mark, as UTF-16 or Windows-1252, with any line ending.
package enum TextFile {
  /// - Parameter name: What to call the file in an error.
  package static func decode(_ data: Data, name: String) throws -> String {
    let start: [UInt8] = Array(data.prefix(4))
    let text: String? =
      switch start {
      case [0xFF, 0xFE, 0, 0]: String(data: data.dropFirst(4), encoding: .utf32LittleEndian)
      case [0, 0, 0xFE, 0xFF]: String(data: data.dropFirst(4), encoding: .utf32BigEndian)
      case _ where start.starts(with: [0xFF, 0xFE]): String(data: data.dropFirst(2), encoding: .utf16LittleEndian)
      case _ where start.starts(with: [0xFE, 0xFF]): String(data: data.dropFirst(2), encoding: .utf16BigEndian)
      case _ where start.count >= 2 && start[0] != 0 && start[1] == 0: String(data: data, encoding: .utf16LittleEndian)
      case _ where start.count >= 2 && start[0] == 0 && start[1] != 0: String(data: data, encoding: .utf16BigEndian)
      default: String(data: data, encoding: .utf8) ?? windows1252(data)
      }
    guard let text, strlen(text) == text.utf8.count else {
      throw FixtureError("\(Wording.printable(name)) is not text. Save it as UTF-8.")
    }
    try GitLFS.refusePointer(data, name: name)
    guard text.unicodeScalars.first == "\u{FEFF}" else { return text }
    return String(text.unicodeScalars.drop { $0 == "\u{FEFF}" })
  }

  /// Every line, blank ones too, so that an index gives the line number.
  package static func lines(of text: String) -> [String] {
    var lines: [String] = []
    text.withCString { start in
      var cursor: UnsafePointer<CChar> = start
      while cursor.pointee != 0 {
        let length = Int(strcspn(cursor, "\r\n"))
        lines.append(String(bytes: cursor, count: length))
        cursor += length
        while cursor.pointee == .carriageReturn
          && (cursor[1] == .lineFeed || (cursor[1] == .carriageReturn && cursor[2] == .lineFeed))
        { cursor += 1 }
        if cursor.pointee != 0 { cursor += 1 }
      }
    }
    return lines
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

extension TextFile {
  private static func windows1252(_ data: Data) -> String? {
    let text: String = Windows1252.decode(data)
    return text.unicodeScalars.contains { $0.value >= 0x80 && $0.value < 0xA0 } ? nil : text
  }
}
