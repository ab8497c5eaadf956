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
