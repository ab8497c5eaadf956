import Foundation
import LocalResourcesCore

extension URL {
  /// In bytes. Servers refuse far shorter ones.
  package static let linkLimit: Int = 16 << 10

  /// Reads a link as a browser would. Nil unless it leads to an http or https URL. The fragment is dropped.
  ///
  /// Foundation escapes a whole component again if one character in it is illegal, which turns `%20` into `%2520`.
  package init?(link: String, at base: URL? = nil) {
    guard link.utf8.count <= Self.linkLimit else { return nil }
    var bytes: [UInt8] = link.utf8.drop { $0 <= .space }.prefix { $0 != .numberSign }.filter {
      $0 == .space || !$0.isSpace
    }
    while bytes.last == .space { bytes.removeLast() }
    guard !bytes.isEmpty else { return nil }
    let pathStart = Self.pathStart(in: bytes)
    let escaped = String(decoding: bytes[..<pathStart], as: UTF8.self) + Array(bytes[pathStart...]).asPathAndQuery
    guard let url = URL(string: escaped, relativeTo: base)?.absoluteURL, NormalizedURL(url) != nil else { return nil }
    self = url
  }

  /// Where the authority ends, or 0 if there is none.
  private static func pathStart(in link: [UInt8]) -> Int {
    let scheme = link.prefix { $0.isLetter }.count
    guard let lead = ["://", "//"].first(where: { link[($0 == "//" ? 0 : scheme)...].starts(with: $0.utf8) }) else {
      return 0
    }
    return link[(scheme + lead.utf8.count)...].firstIndex { $0 == .slash || $0 == .questionMark } ?? link.count
  }
}
