import Foundation
import LocalResourcesCore

/// Sends one hop to a real server. It follows no redirect, stores no cookie and answers no challenge.
package protocol Transport: Sendable {
  /// Returns once the headers are in. Cancelling the task, or stopping the body, ends the transfer.
  func send(_ request: HTTPRequest) async throws -> HTTPReply
}

/// What the command may set about its connections.
package struct TransportOptions: Sendable {
  /// The proxy for a URL, or nil for none. Without it libcurl reads `http_proxy` and its like.
  package var proxy: (@Sendable (URL) -> String?)?
  /// Instead of `CURL_CA_BUNDLE` and `SSL_CERT_FILE`.
  package var certificateFile: String?
  /// A netrc file to take credentials from.
  package var netrcFile: String?
  /// In seconds, for connecting and for a transfer that stands still.
  package var stallTimeout: Int?
  package var userAgent: String = "LocalResources"
  /// Asked before each new connection, with the `sockaddr` that it would go to, perhaps a proxy's. If it admits
  /// none, the request fails with `dataNotAllowed`.
  package var admits: (@Sendable (URL, UnsafeRawPointer) -> Bool)?

  package init() {}
}

package enum Transports {
  package static let standard: any Transport = Standard()

  /// A request goes its session's way if that has one. Any other goes by libcurl, unless the SDK lacks it or the system
  /// has a proxy that it would not know of.
  private struct Standard: Transport {
    private let own: any Transport =
      (usesSystemProxy(systemProxySettings, environment: .process) ? nil : try? curl(TransportOptions()))
      ?? SessionTransport.shared

    func send(_ request: HTTPRequest) async throws -> HTTPReply {
      try await (request.sendAsItsSession ?? own.send)(request)
    }
  }

  /// A transport with connections of its own.
  package static func curl(_ options: TransportOptions) throws -> any Transport {
    #if canImport(CCurl)
      CurlTransport(options: options)
    #else
      throw FixtureError("This platform has no libcurl. Run fixture-fetch on macOS or Linux.")
    #endif
  }

  /// A proxy in the environment wins over the system's, as it does for other tools.
  static func usesSystemProxy(_ settings: [String: Any], environment: Environment) -> Bool {
    let switches = ["HTTPEnable", "HTTPSEnable", "SOCKSEnable", "ProxyAutoConfigEnable", "ProxyAutoDiscoveryEnable"]
    let variables = ["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
    return switches.contains { settings[$0] as? Int == 1 } && variables.allSatisfy { environment[$0] == nil }
  }

  private static var systemProxySettings: [String: Any] {
    #if os(macOS)
      CFNetworkCopySystemProxySettings()?.takeRetainedValue() as? [String: Any] ?? [:]
    #else
      [:]
    #endif
  }
}
