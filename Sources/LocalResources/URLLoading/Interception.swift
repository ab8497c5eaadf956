import Foundation
import LocalResourcesNetwork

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
  private static let registration: Void = {
    #if canImport(ObjectiveC)
      ResumeHook.install()
    #endif
    set(SharedProtocol.self, isRegistered: true)
  }()

  /// Our class then stays, so that it sees the requests that come late.
  static func enable() { registration }

  /// Removing the result puts the shared cookies back as they are now.
  static func preserveCookies() -> Registration {
    let before = HTTPCookieStorage.shared.cookies ?? []
    return Registration {
      let storage: HTTPCookieStorage = .shared
      let after = storage.cookies ?? []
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

/// Reaches the sessions that nothing was attached to. Until it is asked for, it changes nothing.
package enum AllSessions {
  /// Whether every service is to behave as if it had been given `allSessions: true`.
  static let isAskedForByVariable: Bool = Environment.process.isOn("FIXTURES_ALL_SESSIONS")
  /// Whether nothing but `passthrough` is left to Foundation.
  static let isOffline: Bool = (try? FixtureMode.online.overridden(by: FixtureOptions())) == .offline
  package static var isOnEverywhere: Bool { isAskedForByVariable || isOffline }

  private static let servers: Synchronized<[Origin]> = .init([])
  private static let hook: Result<Void, any Error> = .init { try AllSessions.installHook() }

  static func enable(if isWanted: Bool) throws { if isWanted { try hook.get() } }

  /// For a caller that cannot throw.
  package static func enableOrComplain(if isWanted: Bool) {
    do { try enable(if: isWanted) } catch { Wording.writeToStandardError("\(error)") }
  }

  static func failure(because name: String) -> FixtureError {
    FixtureError(
      """
      This version of Foundation has changed \(name), so LocalResources cannot catch every URLSession. Update \
      LocalResources. Until then pass allSessions: false, which answers only URLSession.shared and the sessions that \
      you connect, and set neither FIXTURES_MODE=offline nor FIXTURES_ALL_SESSIONS.
      """)
  }

  /// Requests to a running server of ours are left alone, until the registration is removed.
  static func exempt(_ origins: [Origin]) -> Registration {
    servers.withLock { $0 += origins }
    return Registration {
      servers.withLock { known in
        for origin in origins { _ = known.firstIndex(of: origin).map { known.remove(at: $0) } }
      }
    }
  }

  static func isExempt(_ request: URLRequest) -> Bool {
    if SessionTransport.isOwn(request) { return true }
    let origins = servers.current
    return !origins.isEmpty && request.url.flatMap(Origin.init).map(origins.contains) == true
  }

  #if canImport(FoundationNetworking)
    private static func installHook() throws {
      guard NativeHTTP.yield(to: AllSessionsProtocol.self) else {
        throw failure(because: PrivateName.httpClass.rawValue)
      }
    }

    private final class AllSessionsProtocol: LocalFileURLProtocol {
      override class func route(for request: URLRequest) throws -> ServiceRoute? {
        try Routing.route(for: request, from: .other)
      }
    }
  #else
    private typealias Getter = @convention(c) (UnsafeRawPointer, UInt) -> UnsafeRawPointer

    /// By selector.
    private static let getters: Synchronized<[UInt: UInt]> = .init([:])

    /// Puts a class of ours into every `.default` and `.ephemeral` configuration that is made from now on.
    private static func installHook() throws {
      let replacement: Getter = { type, selector in
        let made: UnsafeRawPointer = unsafeBitCast(AllSessions.getters.current[selector] ?? 0, to: Getter.self)(
          type, selector)
        let configuration: URLSessionConfiguration = Unmanaged.fromOpaque(made).takeUnretainedValue()
        Bindings.bind(configuration) { try Routing.route(for: $0, from: .other) }
        return made
      }
      for selector in ["defaultSessionConfiguration", "ephemeralSessionConfiguration"].map(NSSelectorFromString) {
        guard let method = class_getClassMethod(URLSessionConfiguration.self, selector) else {
          throw failure(because: "URLSessionConfiguration")
        }
        getters.withLock { getters in
          let original: OpaquePointer = method_setImplementation(
            method, unsafeBitCast(replacement, to: OpaquePointer.self))
          getters[unsafeBitCast(selector, to: UInt.self)] = UInt(bitPattern: original)
        }
      }
      SharedSession.enable()
    }
  #endif
}
