import Foundation

// On Linux URLError and URLRequest live in a module of their own. Passing it on lets one import serve everywhere.
#if canImport(FoundationNetworking)
  @_exported import FoundationNetworking
#endif

/// The variables that steer the library. Tests pass their own, since the process has only one set.
package struct Environment: Sendable {
  private let values: [String: String]?

  package static let process: Environment = .init(nil)

  package init(_ values: [String: String]?) { self.values = values }

  /// An empty variable counts as unset.
  package subscript(name: String) -> String? {
    let value: String? = if let values { values[name] } else { getenv(name).map { String(cString: $0) } }
    return value?.isEmpty == false ? value : nil
  }

  package var all: [String: String] { values ?? ProcessInfo.processInfo.environment }

  package var fixturePaths: [String] { self["FIXTURES_PATH"]?.split(separator: ":").map(String.init) ?? [] }

  package func isOn(_ name: String) -> Bool {
    self[name].map { !["0", "false", "no", "off"].contains($0.lowercased()) } ?? false
  }
}

/// Where Foundation on Linux and on Apple's platforms behave differently.
package enum Platform {
  #if canImport(FoundationNetworking)
    private static let isCorelibs: Bool = true
  #else
    private static let isCorelibs: Bool = false
  #endif

  /// Whether a URLProtocol is chosen and made on the caller's Swift task, where task-local values can be seen.
  package static var showsCallersTask: Bool { isCorelibs }

  package static var showsProtocolItsSession: Bool { isCorelibs }

  package static var comparesProtectionSpacesByIdentity: Bool { isCorelibs }

  /// On Linux a transfer that was suspended starts again from its beginning.
  package static var canPauseTransfers: Bool { !isCorelibs }
}
