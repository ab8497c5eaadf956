import Foundation
import LocalResources

/// Translates between remote URLs and paths on the server.
final class AddressBook: Sendable {
  static let indexPath: String = "/~index"
  static let controlPath: String = "/~control"
  static let loopbackNames: [String] = ["127.0.0.1", "localhost", "[::1]"]

  /// The origin that `/` stands for.
  let root: Origin?
  let fetched: Set<Origin>
  private let port: Int
  private let gateway: ServerGateway
  /// Origins that need no folder to count as the server's: only stubs or the network may answer for them.
  private let introduced: Synchronized<Set<Origin>>

  init(gateway: ServerGateway, root: URL?, fetched: [URL], port: Int) throws {
    self.gateway = gateway
    self.port = port
    let root = try root.map { try Self.origin(named: $0.absoluteString) }
    let fetched = Set(try fetched.map { try Self.origin(named: $0.absoluteString) })
    self.root = root
    self.fetched = fetched
    introduced = Synchronized(fetched.union(root.map { [$0] } ?? []))
    if let own = fetched.first(where: isOwn) {
      throw FixtureError("The server cannot fetch from \(own), which is its own address. Choose another port.")
    }
  }

  /// Reads an origin that the user gave.
  static func origin(named text: String) throws -> Origin {
    guard let (origin, path) = split(text.handshakeURL ?? text), path == "/" else {
      let shown = Wording.printable(KeyRules().secrets.redact(link: text))
      let example = split(text)?.origin.description ?? "https://api.example.com"
      throw FixtureError("'\(shown)' is not an origin. Give a scheme and a host with no path, as in \(example)")
    }
    return origin
  }

  /// An http(s) URL's origin, and all that follows it, starting with a slash.
  static func split(_ link: String) -> (origin: Origin, path: String)? {
    guard case (let scheme, let rest?) = link.cut(at: ":"), rest.utf8.starts(with: "//".utf8) else { return nil }
    let (authority, path) = segment(of: rest, after: 2)
    guard let origin = URL(string: scheme + "://" + authority).flatMap(Origin.init) else { return nil }
    return (origin, path.utf8.first == .slash ? path : "/" + path)
  }

  /// What follows some slashes, as far as the next slash, query or fragment, and the rest.
  private static func segment(of text: String, after slashes: Int) -> (segment: String, rest: String) {
    let bytes = text.utf8.dropFirst(slashes)
    let end = bytes.firstIndex { $0 == .slash || $0 == .questionMark || $0 == .numberSign } ?? bytes.endIndex
    return (String(decoding: bytes[..<end], as: UTF8.self), String(decoding: bytes[end...], as: UTF8.self))
  }

  /// Any port will do, since one may have been forwarded. A web page can make only its own name lead here.
  static func isLoopback(hostHeader host: String) -> Bool {
    guard let name = loopbackNames.first(where: host.lowercased().hasPrefix) else { return false }
    let port = host.utf8.dropFirst(name.utf8.count)
    return port.isEmpty || (port.first == .colon && port.dropFirst().allSatisfy(\.isDigit))
  }

  func isOwn(_ origin: Origin) -> Bool {
    !origin.isSecure && origin.port == port && Self.loopbackNames.contains(origin.host)
  }

  func introduce(_ origin: Origin) { introduced.withLock { $0.insert(origin) } }

  /// Whether `origin` is a fixture host.
  func knows(_ origin: Origin) -> Bool {
    introduced.withLock { $0.contains(origin) } || gateway.store.hasFolder(for: origin)
  }

  /// - Parameter path: With any query and fragment.
  func localPath(_ path: String, of origin: Origin) -> String {
    let isReserved = path.hasPrefix(Self.indexPath) || path.hasPrefix(Self.controlPath)
    let needsNoFolder = origin == root && !isReserved && remote(at: path) == nil
    return needsNoFolder ? path : prefix(of: origin) + path
  }

  /// `/<host folder>`.
  func prefix(of origin: Origin) -> String {
    "/" + origin.folderName.replacingAll("[", with: "%5B").replacingAll("]", with: "%5D")
  }

  /// What a path that begins with a host folder stands for. The rest is empty or a query where the slash is missing.
  func remote(at path: String) -> (origin: Origin, rest: String)? {
    let (folder, rest) = Self.segment(of: path, after: 1)
    guard let origin = Origin(folderName: NameText.decoded(folder)) else { return nil }
    // `/logo.png` and `/jquery.ui/` look like hosts too.
    let isPlainlyHost = root == nil && rest.utf8.first == .slash
    return isPlainlyHost || knows(origin) ? (origin, rest) : nil
  }
}
