#if canImport(FoundationNetworking)
  internal import CDispatch
  import Foundation

  /// Carries a ticket from `canInit` to the protocol's instance, on the queue that their task has to itself.
  ///
  /// Only `canInit` is sure to run on the caller's Swift task. It is not shown the `URLSessionTask`, and a session with
  /// a cache makes the instance later, on another thread.
  enum TaskQueue<Ticket> {
    private typealias Slot = Synchronized<Ticket?>

    private static var key: UnsafeRawPointer { unsafeBitCast(Self.self as Any.Type, to: UnsafeRawPointer.self) }

    static var isCurrent: Bool { strcmp(dispatch_queue_get_label(nil), PrivateName.taskQueueLabel.rawValue) == 0 }

    /// Returns whether there is a ticket. A session may ask several classes, and the first to make one decides.
    static func keep(_ make: () -> Ticket?) -> Bool {
      guard dispatch_get_specific(key) == nil else { return true }
      guard let ticket = make() else { return false }
      dispatch_queue_set_specific(currentQueue(), key, Unmanaged.passRetained(Slot(ticket)).toOpaque()) { slot in
        if let slot { Unmanaged<AnyObject>.fromOpaque(slot).release() }
      }
      return true
    }

    static func take() -> Ticket? {
      dispatch_get_specific(key).flatMap { Unmanaged<Slot>.fromOpaque($0).takeUnretainedValue().withLock { $0.take() } }
    }
  }

  /// Dispatch's own declaration is deprecated, and has no replacement.
  @_silgen_name("dispatch_get_current_queue")
  private func currentQueue() -> OpaquePointer
#endif
