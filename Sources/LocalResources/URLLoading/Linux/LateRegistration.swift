#if canImport(FoundationNetworking)
  import Foundation

  extension URLProtocol {
    /// Makes ``LocalFileURLProtocol`` answer `URLSession.shared`, however late it is called.
    ///
    /// On Linux, Foundation's own `registerClass` works only before the first `URLSession` exists. The compiler
    /// chooses this overload instead wherever the class is named directly.
    @discardableResult
    public static func registerClass(_ protocolClass: LocalFileURLProtocol.Type) -> Bool {
      LateRegistration.set(protocolClass, isRegistered: true)
      return true
    }

    /// Undoes `registerClass`, which Foundation's own `unregisterClass` does not do on Linux.
    public static func unregisterClass(_ protocolClass: LocalFileURLProtocol.Type) {
      LateRegistration.set(protocolClass, isRegistered: false)
    }
  }

  /// Edits the shared session's live configuration, which is the only thing that it consults.
  enum LateRegistration {
    private static let hiddenCache: Locked<URLCache?> = Locked(nil)

    static func set(_ type: LocalFileURLProtocol.Type, isRegistered: Bool) {
      let session: URLSession = .shared
      let edit: () -> Void = {
        let configuration: URLSessionConfiguration = session.configuration
        let classes: [AnyClass] =
          (isRegistered ? [type] : []) + (configuration.protocolClasses ?? []).filter { $0 != type }
        configuration.protocolClasses = classes
        // With a cache, Foundation makes the protocol on another thread, where the caller's scope cannot be seen.
        hiddenCache.withLock { hidden in
          if classes.contains(where: { $0 is LocalFileURLProtocol.Type }) {
            hidden = configuration.urlCache.take() ?? hidden
          } else {
            configuration.urlCache = hidden.take() ?? configuration.urlCache
          }
        }
      }
      // The session reads its configuration on this queue. Without it requests fail anyway, and say why.
      if let queue = try? Internals.shared.get().sessionQueue[session] { queue.sync(execute: edit) } else { edit() }
    }
  }
#endif
