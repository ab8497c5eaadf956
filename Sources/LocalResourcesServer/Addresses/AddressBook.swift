import Foundation
import LocalResources

/// Translates between remote URLs and paths on the server.
final class AddressBook: Sendable {
  static let indexPath: String = "/~index"
  static let controlPath: String = "/~control"
  static let loopbackNames: [String] = ["127.0.0.1", "localhost", "[::1]"]
  private static let memoLimit: Int = 1024

  /// The origin that `/` stands for.
  let root: Origin?
  let fetched: Set<Origin>
  private let port: Int
  private let gateway: ServerGateway
  /// Origins that need no folder to count as the server's: only stubs or the network may answer for them.
  private let introduced: Synchronized<Set<Origin>>
  private let originsByFolder: Synchronized<[String: Origin?]> = .init([:])
  private let prefixes: Synchronized<[Origin: String]> = .init([:])

  init(gateway: ServerGateway, root: URL?, fetched: [URL], port: Int) throws {
    self.gateway = gateway
    self.port = port
    let root: Origin? = try root.map { try Self.origin(named: $0.absoluteString) }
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
    guard let (origin, path) = split(text), path == "/" else {
      let shown: String = Wording.printable(KeyRules().secrets.redact(link: text))
      let example: String = split(text)?.origin.description ?? "https://api.example.com"
      throw FixtureError("'\(shown)' is not an origin. Give a scheme and a host with no path, as in \(example)")
    }
    return origin
  }

  /// An http(s) URL's origin, and all that follows it, starting with a slash.
  static func split(_ link: String) -> (origin: Origin, path: String)? {
    let parts: (base: String, rest: String)? = link.withCString { start in
      guard let slashes = strstr(start, "://").map({ UnsafePointer($0) + 3 }) else { return nil }
      let end: UnsafePointer<CChar> = slashes + Int(strcspn(slashes, "/?#"))
      return (String(bytes: start, count: end - start), (end.pointee == .slash ? "" : "/") + String(cString: end))
    }
    guard let parts, let origin = URL(string: parts.base).flatMap(Origin.init) else { return nil }
    return (origin, parts.rest)
  }

  /// Any port will do, since one may have been forwarded. A web page can make only its own name lead here.
  static func isLoopback(hostHeader host: String) -> Bool {
    host.withCString { start in
      loopbackNames.contains { name in
        guard strncasecmp(start, name, name.utf8.count) == 0 else { return false }
        let rest: UnsafePointer<CChar> = start + name.utf8.count
        return rest.pointee == 0 || (rest.pointee == .colon && rest[1 + Int(strspn(rest + 1, "0123456789"))] == 0)
      }
    }
  }

  func isOwn(_ origin: Origin) -> Bool {
    !origin.isSecure && origin.port == port && Self.loopbackNames.contains(origin.host)
  }

  func introduce(_ origin: Origin) { introduced.withLock { $0.insert(origin) } }

  /// Whether `origin` is a fixture host.
  func knows(_ origin: Origin) -> Bool { introduced.withLock { $0.contains(origin) } || gateway.hasFolder(for: origin) }

  /// - Parameter path: With any query and fragment.
  func localPath(_ path: String, of origin: Origin) -> String {
    if origin == root && remote(at: path) == nil && !path.hasPrefix(Self.indexPath) && !path.hasPrefix(Self.controlPath)
    {
      return path
    }
    return prefix(of: origin) + path
  }

  /// `/<host folder>`.
  func prefix(of origin: Origin) -> String {
    prefixes.withLock { memo in
      if let known = memo[origin] { return known }
      if memo.count >= Self.memoLimit { memo.removeAll() }
      let prefix: String = "/" + origin.folderName.replacingAll("[", with: "%5B").replacingAll("]", with: "%5D")
      memo[origin] = prefix
      return prefix
    }
  }

  /// What a path that begins with a host folder stands for. The rest is empty or a query where the slash is missing.
  func remote(at path: String) -> (origin: Origin, rest: String)? {
    let (folder, rest): (String, String) = path.withCString { start in
      let length: Int = start.pointee == 0 ? 0 : Int(strcspn(start + 1, "/?#"))
      return length == 0 ? ("", "") : (String(bytes: start + 1, count: length), String(cString: start + 1 + length))
    }
    let origin: Origin? = originsByFolder.withLock { memo in
      if let known = memo[folder] { return known }
      if memo.count >= Self.memoLimit { memo.removeAll() }
      let origin = Origin(folderName: NameText.decoded(folder))
      memo[folder] = .some(origin)
      return origin
    }
    // `/logo.png` and `/jquery.ui/` look like hosts too.
    guard let origin, (root == nil && rest.utf8.first == .slash) || knows(origin) else { return nil }
    return (origin, rest)
  }
}
