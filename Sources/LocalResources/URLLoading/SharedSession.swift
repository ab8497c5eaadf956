import Foundation

extension URLProtocol {
  /// Makes ``LocalFileURLProtocol`` answer `URLSession.shared`, however late it is called.
  ///
  /// On Linux, Foundation's own `registerClass` works only before the first `URLSession` exists. The compiler
  /// chooses this overload instead wherever the class is named directly.
  @discardableResult
  public static func registerClass(_ protocolClass: LocalFileURLProtocol.Type) -> Bool {
    DefaultService.isRegistered.withLock { $0 = true }
    if AllSessions.isOnEverywhere { AllSessions.enableOrComplain() }
    SharedSession.set(RegisteredProtocol.self, isRegistered: true)
    return true
  }

  /// Undoes `registerClass`, which Foundation's own `unregisterClass` does not do on Linux.
  public static func unregisterClass(_ protocolClass: LocalFileURLProtocol.Type) {
    DefaultService.isRegistered.withLock { $0 = false }
    for type in [RegisteredProtocol.self, protocolClass] { SharedSession.set(type, isRegistered: false) }
  }
}

/// Stands in for its superclass in `URLSession.shared`, and so knows whose cookies and credentials it may use.
class RegisteredProtocol: LocalFileURLProtocol {
  /// One copy, because its identity stands for the session.
  private static let configuration: Synchronized<URLSessionConfiguration> = .init(URLSession.shared.configuration)

  override class var sessionConfiguration: URLSessionConfiguration? { configuration.current }
}

/// Keeps a protocol class in `URLSession.shared` for as long as anyone needs it there.
enum SharedSession {
  private static let users: Synchronized<[ObjectIdentifier: Int]> = .init([:])

  static func retain(_ type: LocalFileURLProtocol.Type) { change(type, by: 1) }

  static func release(_ type: LocalFileURLProtocol.Type) { change(type, by: -1) }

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

  fileprivate static func set(_ type: LocalFileURLProtocol.Type, isRegistered: Bool) {
    #if canImport(FoundationNetworking)
      LateRegistration.set(type, isRegistered: isRegistered) { $0 is LocalFileURLProtocol.Type }
    #else
      if isRegistered {
        _ = URLProtocol.registerClass(type as AnyClass)
      } else {
        URLProtocol.unregisterClass(type as AnyClass)
      }
    #endif
  }

  private static func change(_ type: LocalFileURLProtocol.Type, by step: Int) {
    users.withLock { users in
      let before: Int = users[ObjectIdentifier(type)] ?? 0
      users[ObjectIdentifier(type)] = before + step
      if before == 0 || before + step == 0 { set(type, isRegistered: before == 0) }
    }
  }
}
