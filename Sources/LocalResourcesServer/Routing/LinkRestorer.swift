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
        if let (origin, length) = hostFolder(leading: rest, spell: spell) {
          result += spell(origin.description) + rest.dropFirst(length)
        } else {
          let isOtherPort = rest.utf8.first?.isDigit == true
          result += (addresses.root.flatMap { isOtherPort ? nil : spell($0.description) } ?? own) + rest
        }
      }
    }
  }

  /// The host that a path's first segment stands for, and how long that segment is with its slash.
  private func hostFolder(leading text: String, spell: (String) -> String) -> (origin: Origin, length: Int)? {
    let slash = spell("/")
    guard text.hasPrefix(slash) else { return nil }
    let signs = ".-_~%" + spell("@:+")
    let word = text.dropFirst(slash.count).prefix(300).prefix { $0.isLetter || $0.isNumber || signs.contains($0) }
    let folder = ["/", "?", "#", "&", "\"", " "].reduce(String(word)) { $0.components(separatedBy: spell($1))[0] }
    let length = slash.count + folder.count
    let path = "/" + folder + (text.dropFirst(length).hasPrefix(slash) ? "/" : "")
    return addresses.remote(at: path).map { ($0.origin, length) }
  }
}
