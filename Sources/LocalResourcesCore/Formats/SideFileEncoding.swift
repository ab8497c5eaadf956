import Foundation

/// The encodings other than UTF-8 that a side file of a released folder may be in. These rules are frozen.
enum SideFileEncoding {
  /// Windows-1252 is also how a side file keeps headers that did not come in UTF-8.
  static func decode(_ data: Data, name: String) throws -> (text: String, isWindows1252: Bool) {
    if data.starts(with: [0xFF, 0xFE]) || data.starts(with: [0xFE, 0xFF]) {
      return (
        try TextFile.decode(String(data: data, encoding: .utf16).map { Data($0.utf8) } ?? data, name: name), false
      )
    }
    let isWindows1252 = String(data: data, encoding: .utf8) == nil && !data.contains(0)
    return (isWindows1252 ? Windows1252.decode(data) : try TextFile.decode(data, name: name), isWindows1252)
  }
}
