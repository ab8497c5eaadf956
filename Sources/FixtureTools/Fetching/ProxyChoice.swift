import Foundation
import LocalResourcesCore

/// Chooses each request's proxy by libcurl's rules. Choosing here, and telling libcurl, means that the check of a
/// connection's address always knows whether that address is the server's.
struct ProxyChoice: Sendable {
  /// From `--proxy`.
  let given: String?
  let environment: Environment

  func proxy(for url: URL) -> String? {
    guard let origin = Origin(url) else { return nil }
    let names: [String] =
      (origin.isSecure ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]) + ["all_proxy", "ALL_PROXY"]
    guard let proxy = given ?? names.lazy.compactMap({ environment[$0] }).first else { return nil }
    let exceptions: String = environment["no_proxy"] ?? environment["NO_PROXY"] ?? ""
    let host: String = origin.host.trimmingCharacters(in: ["[", "]", "."])
    let isExcepted: Bool = exceptions.lowercased().split { $0 == "," || $0.isWhitespace }.contains {
      Self.fits(host, exception: $0.trimmingCharacters(in: ["[", "]", "."]))
    }
    return isExcepted ? nil : proxy
  }

  private static func fits(_ host: String, exception: String) -> Bool {
    guard exception != "*" else { return true }
    guard let address = IPAddress(host) else { return host == exception || host.hasSuffix("." + exception) }
    let (start, bits) = exception.cut(at: "/")
    return IPAddress(start).map { address.isInBlock($0, bits: bits?.wholeNumber ?? .max) } ?? false
  }
}
