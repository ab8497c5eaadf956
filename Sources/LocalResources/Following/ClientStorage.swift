import Foundation

/// A service's own cookies and credentials, for requests that have no session or must not share their session's.
final class ClientStorage: Sendable {
  let cookies: CookieJar = CookieJar()
  private let madeCredentials: Synchronized<URLCredentialStorage?> = Synchronized(nil)

  var credentials: URLCredentialStorage? {
    madeCredentials.withLock { storage in
      storage = storage ?? URLSessionConfiguration.ephemeral.urlCredentialStorage
      return storage
    }
  }

  func forgetAll() {
    cookies.forgetAll()
    madeCredentials.withLock { $0 = nil }
  }
}
