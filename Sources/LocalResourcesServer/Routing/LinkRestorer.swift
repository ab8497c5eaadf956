import Foundation
import LocalResources

/// Undoes a ``LinkRewriter``'s work in a request, so that neither an origin nor a recording sees the server's address.
struct LinkRestorer {
  /// In bytes. A larger body is left as it is.
  private static let sizeLimit: Int = 1 << 20
  /// As it is, in JSON that escapes slashes, and in a query or a form.
  private static let spellings: [@Sendable (String) -> String] = [
    { $0 }, { $0.replacingAll("/", with: "\\/") }, { $0.asURLComponent },
  ]

  let addresses: AddressBook
  /// The server's origin, under the name that the client used for it.
  let server: String

  func restore(_ request: inout HTTPRequest, beyondHeaders: Bool) {
    if let page = request.headers["Referer"] { request.headers["Referer"] = restoring(page) }
    if let origin = request.headers["Origin"], origin.handshakeURL ?? origin == server {
      let page = request.headers["Referer"].flatMap { $0.hasPrefix(server + "/") ? nil : AddressBook.split($0) }
      request.headers["Origin"] = (page?.origin ?? addresses.root ?? Origin(request.url))?.description
    }
    guard beyondHeaders else { return }
    if case (let path, let query?) = request.url.absoluteString.cut(at: "?"), query.holds("http") {
      request.url = URL(string: path + "?" + restoring(query)) ?? request.url
    }
    let isText = (1...Self.sizeLimit).contains(request.body.count) && !request.body.contains(0)
    if isText, let text = String(data: request.body, encoding: .utf8), case let restored = restoring(text),
      restored != text
    {
      request.body = Data(restored.utf8)
    }
  }

  func restoring(_ text: String) -> String {
    Self.spellings.reduce(text) { text, spell in
      guard case let own = spell(server), text.holds(own) else { return text }
      let pieces = text.components(separatedBy: own)
      return pieces.dropFirst().reduce(into: pieces[0]) { result, rest in
        if let (origin, rest) = hostFolder(leading: rest, slash: spell("/")) {
          result += spell(origin.description) + rest
        } else {
          let isOtherPort = rest.utf8.first?.isDigit == true
          result += (addresses.root.flatMap { isOtherPort ? nil : spell($0.description) } ?? own) + rest
        }
      }
    }
  }

  /// The host that a path's first segment stands for, and the text after that segment.
  private func hostFolder(leading text: String, slash: String) -> (origin: Origin, rest: String)? {
    guard text.utf8.starts(with: slash.utf8) else { return nil }
    let (bytes, isEncoded) = (Array(text.utf8), slash == "%2F")
    var path: [UInt8] = [.slash]
    var rest = bytes.dropFirst(slash.utf8.count)
    while let first = rest.first {
      let escaped = isEncoded ? bytes.escapedByte(at: rest.startIndex) : nil
      // In a form, a plus is a space.
      let endsValue = isEncoded && escaped == nil && (first == .plus || first == .percent)
      guard !endsValue, continuesSegment(escaped ?? first) else { break }
      path.append(escaped ?? first)
      rest = rest.dropFirst(escaped == nil ? 1 : 3)
    }
    if rest.starts(with: slash.utf8) { path.append(.slash) }
    let remote = addresses.remote(at: String(decoding: path, as: UTF8.self))
    return remote.map { ($0.origin, String(decoding: rest, as: UTF8.self)) }
  }

  /// `/example.com(1).png` may be a file of the root origin. Without one, such a sign can only end a host's name.
  private func continuesSegment(_ byte: UInt8) -> Bool {
    let signs = addresses.root == nil ? ".-_~%@:+" : ".-_~%@:+(,;=!*$"
    return byte.isLetterOrDigit || byte >= 0x80 || signs.utf8.contains(byte)
  }
}
