import Foundation
import LocalResourcesNetwork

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
