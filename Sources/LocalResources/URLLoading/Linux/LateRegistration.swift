#if canImport(FoundationNetworking)
  import Foundation

  /// Edits the shared session's live configuration, which is the only thing that it consults.
  enum LateRegistration {
    private static let hiddenCache: Synchronized<URLCache?> = .init(nil)

    /// - Parameter isOurs: Picks out the classes that need to see the caller's scope.
    static func set(_ type: AnyClass, isRegistered: Bool, isOurs: @escaping (AnyClass) -> Bool) {
      let session: URLSession = .shared
      let edit: () -> Void = {
        let configuration: URLSessionConfiguration = session.configuration
        let classes: [AnyClass] =
          (isRegistered ? [type] : []) + (configuration.protocolClasses ?? []).filter { $0 != type }
        configuration.protocolClasses = classes
        // With a cache, Foundation makes the protocol on another thread, where the caller's scope cannot be seen.
        hiddenCache.withLock { hidden in
          if classes.contains(where: isOurs) {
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
