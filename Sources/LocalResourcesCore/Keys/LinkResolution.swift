import Foundation

extension URL {
  /// In bytes. Servers refuse far shorter ones.
  package static let linkLimit: Int = 16 << 10

  /// Reads a link as a browser would. Nil unless it leads to an http or https URL. The fragment is dropped.
  package init?(link: String, at base: URL? = nil) {
    let bare = link.cut(at: "#").head
    guard bare.utf8.contains(where: { $0 > .space }), let url = URL(reference: bare, at: base),
      NormalizedURL(url) != nil
    else { return nil }
    self = url
  }

  /// The same for any scheme, with the fragment.
  ///
  /// Foundation escapes a whole component again if one character in it is illegal, which turns `%20` into `%2520`.
  package init?(reference: String, at base: URL?) {
    guard reference.utf8.count <= Self.linkLimit else { return nil }
    var bytes: [UInt8] = reference.utf8.drop { $0 <= .space }.filter { $0 == .space || !$0.isSpace }
    while bytes.last == .space { bytes.removeLast() }
    let pathStart = Self.pathStart(in: bytes)
    let rest = bytes[pathStart...].split(separator: .numberSign, maxSplits: 1, omittingEmptySubsequences: false)
    let escaped =
      String(decoding: bytes[..<pathStart], as: UTF8.self)
      + rest.map { Array($0).asPathAndQuery }.joined(separator: "#")
    guard let url = URL(string: escaped, relativeTo: base)?.absoluteURL else { return nil }
    self = url
  }

  /// Where the authority ends, or 0 if there is none.
  private static func pathStart(in link: [UInt8]) -> Int {
    let scheme = link.prefix { $0.isLetter }.count
    guard let lead = ["://", "//"].first(where: { link[($0 == "//" ? 0 : scheme)...].starts(with: $0.utf8) }) else {
      return 0
    }
    return link[(scheme + lead.utf8.count)...].firstIndex(where: "/?#".utf8.contains) ?? link.count
  }
}
