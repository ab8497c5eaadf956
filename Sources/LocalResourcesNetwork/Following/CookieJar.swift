import Foundation
import LocalResourcesCore

/// Stores and sends cookies, which Foundation leaves to each URLProtocol.
package final class CookieJar: Sendable {
  private let storage: Synchronized<HTTPCookieStorage?>
  private let sends: Bool
  private let accepts: Bool
  private let mainDocument: URL?

  /// - Parameter storage: Nil makes one in memory when the first cookie comes.
  package convenience init(
    storage: HTTPCookieStorage? = nil, sends: Bool = true, accepts: Bool = true, mainDocument: URL? = nil
  ) {
    self.init(Synchronized(storage), sends: sends, accepts: accepts, mainDocument: mainDocument)
  }

  private init(_ storage: Synchronized<HTTPCookieStorage?>, sends: Bool, accepts: Bool, mainDocument: URL?) {
    self.storage = storage
    self.sends = sends
    self.accepts = accepts
    self.mainDocument = mainDocument
  }

  /// This jar's rules, with another's cookies.
  package func storing(in other: CookieJar) -> CookieJar {
    CookieJar(other.storage, sends: sends, accepts: accepts, mainDocument: mainDocument)
  }

  /// A stored cookie replaces one of the same name that the caller set.
  func addingCookies(to request: HTTPRequest) -> HTTPRequest {
    guard sends, let storage = storage.current, storage.cookies?.isEmpty == false else { return request }
    let cookies = (storage.cookies(for: request.url) ?? []).filter { Self.applies($0, to: request.url) }
      .sorted { (-$0.path.count, $0.name) < (-$1.path.count, $1.name) }
    guard !cookies.isEmpty else { return request }
    let own = Self.pairs(in: request).filter { pair in !cookies.contains { $0.name == pair.cut(at: "=").head }
    }
    var request = request
    request.headers["Cookie"] = (own + cookies.map { $0.name + "=" + $0.value }).joined(separator: "; ")
    return request
  }

  /// Takes out what came from the storage, so that each hop gets the cookies that are due to it.
  package func removeStoredCookies(from request: inout HTTPRequest) {
    guard request.headers["Cookie"] != nil, let stored = storage.current?.cookies(for: request.url) else { return }
    let own = Self.pairs(in: request).filter { pair in !stored.contains { pair == $0.name + "=" + $0.value } }
    request.headers["Cookie"] = own.isEmpty ? nil : own.joined(separator: "; ")
  }

  func store(from reply: HTTPReply, for url: URL) {
    guard accepts, reply.headers["Set-Cookie"] != nil else { return }
    let cookies = reply.headers.values("Set-Cookie").flatMap { line in
      let readable = Self.withMaxAgeAsExpiry(Self.withASCIIAttributes(line))
      return HTTPCookie.cookies(withResponseHeaderFields: ["Set-Cookie": readable], for: url)
    }
    let storage = storage.withLock { storage in
      storage = storage ?? URLSessionConfiguration.ephemeral.httpCookieStorage
      return storage
    }
    storage?.setCookies(cookies, for: url, mainDocumentURL: mainDocument)
  }

  package func forgetAll() { storage.withLock { $0 = nil } }

  /// On Linux, Foundation traps on a date with a combining mark in it. A path is compared in this spelling anyway.
  private static func withASCIIAttributes(_ line: String) -> String {
    let (pair, attributes) = line.cut(at: ";")
    return attributes.map { pair + ";" + String(escapingNonASCII: Array($0.utf8)) } ?? line
  }

  /// Max-Age wins over Expires (RFC 6265, section 5.3). On Linux, Foundation obeys neither if it is there.
  private static func withMaxAgeAsExpiry(_ line: String) -> String {
    let parts = line.pieces(separatedBy: ";")
    let name: (String) -> String = { $0.cut(at: "=").head.trimmed.lowercased() }
    guard
      let age = parts.dropFirst().last(where: { name($0) == "max-age" })?.cut(at: "=").tail.flatMap({ Int($0.trimmed) })
    else { return line }
    let expiry = age > 0 ? Date() + TimeInterval(min(age, 400 * 24 * 3600)) : Date(timeIntervalSince1970: 0)
    let others = parts.dropFirst().filter { name($0) != "max-age" && name($0) != "expires" }
    return (parts.prefix(1) + others + [" Expires=" + HTTPDate.text(of: expiry)]).joined(separator: ";")
  }

  private static func pairs(in request: HTTPRequest) -> [String] {
    (request.headers["Cookie"]?.pieces(separatedBy: ";") ?? []).map(\.trimmed).filter { !$0.isEmpty }
  }

  /// RFC 6265, section 5.4. On Linux the storage itself looks only at the domain.
  private static func applies(_ cookie: HTTPCookie, to url: URL) -> Bool {
    let path = url.path(percentEncoded: true).isEmpty ? "/" : url.path(percentEncoded: true)
    return (path == cookie.path || path.hasPrefix(cookie.path.hasSuffix("/") ? cookie.path : cookie.path + "/"))
      && (!cookie.isSecure || url.scheme?.equalsIgnoringCase("https") == true)
      && cookie.expiresDate.map { $0 > Date() } ?? true
  }
}
