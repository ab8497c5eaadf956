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
  package func addingCookies(to request: HTTPRequest) -> HTTPRequest {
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
    let cookies = reply.headers.values("Set-Cookie").compactMap { HTTPCookie.reading($0, from: url) }
    let storage = storage.withLock { storage in
      storage = storage ?? URLSessionConfiguration.ephemeral.httpCookieStorage
      return storage
    }
    storage?.setCookies(cookies, for: url, mainDocumentURL: mainDocument)
  }

  package func forgetAll() { storage.withLock { $0 = nil } }

  package func checkpoint() -> () -> Void {
    { [storage, saved = storage.current?.cookies ?? []] in
      let fresh = saved.isEmpty ? nil : URLSessionConfiguration.ephemeral.httpCookieStorage
      for cookie in saved { fresh?.setCookie(cookie) }
      storage.withLock { $0 = fresh }
    }
  }

  private static func pairs(in request: HTTPRequest) -> [String] {
    (request.headers["Cookie"]?.pieces(separatedBy: ";") ?? []).map(\.trimmed).filter { !$0.isEmpty }
  }

  /// RFC 6265, section 5.4. On Linux the storage itself looks only at the domain.
  private static func applies(_ cookie: HTTPCookie, to url: URL) -> Bool {
    let path = url.cookiePath
    return (path == cookie.path || path.hasPrefix(cookie.path.hasSuffix("/") ? cookie.path : cookie.path + "/"))
      && (!cookie.isSecure || url.scheme?.equalsIgnoringCase("https") == true)
      && cookie.expiresDate.map { $0 > Date() } ?? true
  }
}
