#if canImport(FoundationNetworking)
  import Foundation

  /// Edits the shared session's live configuration, which is the only thing that it consults.
  enum LateRegistration {
    private static let hiddenCache: Synchronized<URLCache?> = .init(nil)

    static func set(_ type: AnyClass, isRegistered: Bool) {
      edit { $0.protocolClasses = (isRegistered ? [type] : []) + ($0.protocolClasses ?? []).filter { $0 != type } }
    }

    /// Foundation searches the cache on disk before it makes a protocol, which takes longer than our whole reply.
    static func setCacheHidden(_ isHidden: Bool) {
      edit { configuration in
        hiddenCache.withLock { hidden in
          if isHidden {
            hidden = configuration.urlCache.take() ?? hidden
          } else {
            configuration.urlCache = hidden.take() ?? configuration.urlCache
          }
        }
      }
    }

    private static func edit(_ change: (URLSessionConfiguration) -> Void) {
      let session = URLSession.shared
      guard let queue = Internals.shared.sessionQueue?[session] else { return change(session.configuration) }
      queue.sync { change(session.configuration) }
    }
  }
#endif
