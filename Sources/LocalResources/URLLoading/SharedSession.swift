import Foundation

extension URLProtocol {
  /// Makes ``LocalFileURLProtocol`` answer `URLSession.shared`, however late it is called.
  ///
  /// On Linux, Foundation's own `registerClass` works only before the first `URLSession` exists. The compiler
  /// chooses this overload instead wherever the class is named directly.
  @discardableResult
  public static func registerClass(_ protocolClass: LocalFileURLProtocol.Type) -> Bool {
    AllSessions.enableOrComplain(if: AllSessions.isOnEverywhere)
    SharedSession.enable()
    SharedSession.setRegistered(true)
    return true
  }

  /// Undoes `registerClass`, which Foundation's own `unregisterClass` does not do on Linux.
  public static func unregisterClass(_ protocolClass: LocalFileURLProtocol.Type) {
    SharedSession.setRegistered(false)
    SharedSession.set(protocolClass, isRegistered: false)
  }
}

/// Stands in for its superclass in `URLSession.shared`, and declines a request when no service is in use.
final class SharedProtocol: LocalFileURLProtocol {
  private static let session: KnownSession = .init(URLSession.shared.configuration)

  override class var knownSession: KnownSession? { session }

  override class func route(for request: URLRequest) throws -> ServiceRoute? {
    try Routing.route(for: request, from: .shared)
  }
}

/// What is done to `URLSession.shared`.
enum SharedSession {
  private static let registration: Void = set(SharedProtocol.self, isRegistered: true)

  /// Our class then stays, so that it sees the requests that come late.
  static func enable() { registration }

  /// Removing the result puts the shared cookies back as they are now.
  static func preserveCookies() -> Registration {
    let before: [HTTPCookie] = HTTPCookieStorage.shared.cookies ?? []
    return Registration {
      let storage: HTTPCookieStorage = .shared
      let after: [HTTPCookie] = storage.cookies ?? []
      for cookie in after where !before.contains(cookie) { storage.deleteCookie(cookie) }
      for cookie in before where !after.contains(cookie) { storage.setCookie(cookie) }
    }
  }

  fileprivate static func setRegistered(_ isRegistered: Bool) {
    DefaultService.isRegistered.withLock { $0 = isRegistered }
    #if canImport(FoundationNetworking)
      LateRegistration.setCacheHidden(isRegistered)
    #endif
  }

  fileprivate static func set(_ type: LocalFileURLProtocol.Type, isRegistered: Bool) {
    #if canImport(FoundationNetworking)
      LateRegistration.set(type, isRegistered: isRegistered)
    #else
      if isRegistered {
        _ = URLProtocol.registerClass(type as AnyClass)
      } else {
        URLProtocol.unregisterClass(type as AnyClass)
      }
    #endif
  }
}
