import Foundation
import LocalResourcesNetwork

/// Reaches the sessions that nothing was attached to. Until it is asked for, it changes nothing.
enum AllSessions {
  static let variable: String = "FIXTURES_ALL_SESSIONS"
  static let isOnEverywhere: Bool = Environment.process.isOn(variable)

  private static let servers: Synchronized<[Origin]> = .init([])
  private static let hook: Result<Void, any Error> = .init { try AllSessions.installHook() }

  static func enable() throws { try hook.get() }

  /// For a caller that cannot throw.
  static func enableOrComplain() {
    do { try enable() } catch { Wording.writeToStandardError(URLError(wrapping: error).message) }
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
    SessionTransport.isOwn(request)
      || request.url.flatMap(Origin.init).map { origin in servers.withLock { $0.contains(origin) } } == true
  }

  fileprivate static func route() throws -> ServiceRoute? {
    guard isOnEverywhere else {
      return try SharedRouting.catchesAll ? SharedRouting.route() : nil
    }
    if let route = try SharedRouting.route() { return route }
    if DefaultService.isRegistered.current { return try DefaultService.route() }
    guard try FixtureMode.online.overridden(by: FixtureOptions()) == .offline else { return nil }
    throw URLError(
      .resourceUnavailable,
      "A request was made outside any test's fixtures, with \(variable) on and FIXTURES_MODE=offline. Give its test the .fixtures trait or "
        + "useFixtures(), or let the test that started it wait for idle().")
  }

  #if canImport(FoundationNetworking)
    private static func installHook() throws {
      try NativeHTTP.yield(to: Successor.self) { AllSessionsProtocol.canInit(with: $0) }
    }

    /// It is asked only after Foundation has declined. If it then declined too, the request would have no protocol.
    private final class Successor: AllSessionsProtocol {
      override class func canInit(with request: URLRequest) -> Bool {
        request.url?.scheme == "http" || request.url?.scheme == "https"
      }
    }
  #else
    private typealias Getter = @convention(c) (UnsafeRawPointer, UInt) -> UnsafeRawPointer

    /// By selector.
    private static let getters: Synchronized<[UInt: UInt]> = .init([:])

    /// Puts our class into every `.default` and `.ephemeral` configuration that is made from now on.
    private static func installHook() throws {
      let replacement: Getter = { type, selector in
        let made: UnsafeRawPointer = unsafeBitCast(AllSessions.getters.current[selector] ?? 0, to: Getter.self)(
          type, selector)
        let configuration: URLSessionConfiguration = Unmanaged.fromOpaque(made).takeUnretainedValue()
        configuration.protocolClasses = [AllSessionsProtocol.self] + (configuration.protocolClasses ?? [])
        return made
      }
      for selector in ["defaultSessionConfiguration", "ephemeralSessionConfiguration"].map(NSSelectorFromString) {
        guard let method = class_getClassMethod(URLSessionConfiguration.self, selector) else {
          throw FixtureError(
            "This system has changed URLSessionConfiguration, so allSessions cannot work. Use attach(to:).")
        }
        getters.withLock { getters in
          let original: OpaquePointer = method_setImplementation(
            method, unsafeBitCast(replacement, to: OpaquePointer.self))
          getters[unsafeBitCast(selector, to: UInt.self)] = UInt(bitPattern: original)
        }
      }
      _ = URLProtocol.registerClass(AllSessionsProtocol.self as AnyClass)
    }
  #endif
}

private class AllSessionsProtocol: LocalFileURLProtocol {
  override class func currentRoute() throws -> ServiceRoute? { try AllSessions.route() }

  override class func canInit(with request: URLRequest) -> Bool {
    !AllSessions.isExempt(request) && super.canInit(with: request)
  }
}
