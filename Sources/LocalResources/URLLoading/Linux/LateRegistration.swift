#if canImport(FoundationNetworking)
  import Foundation

  /// Edits the shared session's live configuration, which is the only thing that it consults.
  enum LateRegistration {
    private static let hiddenCache: Synchronized<URLCache?> = Synchronized(nil)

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
      if let queue = Internals.shared.sessionQueue?[session] { queue.sync(execute: edit) } else { edit() }
    }
  }
#endif
