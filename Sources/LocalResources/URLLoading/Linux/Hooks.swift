#if canImport(FoundationNetworking)
  internal import CDispatch
  import Foundation

  /// A session asks the registered classes only if Foundation's own HTTP class declines, which it never does. So one word
  /// of that class's method table is replaced.
  enum NativeHTTP {
    private class Accepting: URLProtocol {
      override class func canInit(with request: URLRequest) -> Bool { true }
    }

    /// Its method takes the place of Foundation's.
    private class Declining: URLProtocol {
      override class func canInit(with request: URLRequest) -> Bool {
        guard let scheme = request.url?.scheme, scheme == "http" || scheme == "https" else { return false }
        if let successor = successor.current { return !successor.canInit(with: request) }
        guard request.url == probe else { return true }
        wasProbed.withLock { $0 = true }
        return false
      }
    }

    /// Never sent.
    private static let probe: URL? = .init(string: "http://127.0.0.1:1/LocalResources-probe")
    private static let wasProbed: Synchronized<Bool> = .init(false)
    private static let successor: Synchronized<URLProtocol.Type?> = .init(nil)
    /// In words, from a class's address: where its size is stated, and where its members start.
    private static let sizeWord: Int = 4
    private static let firstMember: Int = 7

    /// From now on Foundation leaves to `type` the requests that it accepts. False if that could not be brought about.
    static func yield(to type: URLProtocol.Type, className: String = PrivateName.httpClass.word) -> Bool {
      let native: AnyClass? = URLSessionConfiguration.ephemeral.protocolClasses?.first { "\($0)" == className }
      guard let native, let slot = slot(), accepts(words(of: native)), replace(slot, in: words(of: native)),
        isAskedBySessions()
      else { return false }
      _ = URLProtocol.registerClass(type)
      successor.withLock { $0 = type }
      return true
    }

    /// A cancel makes a session choose the task's protocol, and start nothing.
    private static func isAskedBySessions() -> Bool {
      guard let probe else { return false }
      wasProbed.withLock { $0 = false }
      let task = URLSession(configuration: .ephemeral).dataTask(with: probe)
      task.cancel()
      // This waits behind the cancel.
      task.suspend()
      return wasProbed.current
    }

    /// Found by trying it on a class of our own.
    private static func slot() -> Int? {
      let accepting = words(of: Accepting.self)
      let sizes = UnsafeRawPointer(accepting + sizeWord).assumingMemoryBound(to: UInt32.self)
      guard MemoryLayout<UInt>.size == 8, sizes[0] > sizes[1], case let count = Int(sizes[0] - sizes[1]) / 8,
        (firstMember..<512).contains(count)
      else { return nil }
      return (firstMember..<count).first { replace($0, in: accepting) }
    }

    /// Puts the word back unless the class then declines.
    private static func replace(_ slot: Int, in words: UnsafeMutablePointer<UInt>) -> Bool {
      let before = words[slot]
      words[slot] = Self.words(of: Declining.self)[slot]
      if accepts(words) { words[slot] = before }
      return words[slot] != before
    }

    private static func words(of type: AnyClass) -> UnsafeMutablePointer<UInt> {
      unsafeBitCast(type, to: UnsafeMutablePointer<UInt>.self)
    }

    /// Never optimised, or the call would not go through the table.
    @inline(never) @_optimize(none) private static func accepts(_ words: UnsafeMutablePointer<UInt>) -> Bool {
      probe.map { unsafeBitCast(words, to: URLProtocol.Type.self).canInit(with: URLRequest(url: $0)) } ?? true
    }
  }

  /// Carries a ticket from `canInit` to the protocol's instance, on the queue that their task has to itself.
  ///
  /// Only `canInit` is sure to run on the caller's Swift task. It is not shown the `URLSessionTask`, and a session with
  /// a cache makes the instance later, on another thread.
  enum TaskQueue {
    static var isCurrent: Bool { strcmp(dispatch_queue_get_label(nil), PrivateName.taskQueueLabel.rawValue) == 0 }

    private static var queue: dispatch_object_t { unsafeBitCast(currentQueue(), to: dispatch_object_t.self) }

    /// The context of a queue whose request was declined, or whose ticket has been taken.
    private static var settled: UnsafeMutableRawPointer { UnsafeMutableRawPointer(currentQueue()) }

    /// Returns whether there is a ticket. A session may ask several classes, and the first of ours decides for all.
    static func keep(_ make: () -> AnyObject?) -> Bool {
      if let context = dispatch_get_context(queue) { return context != settled }
      guard let ticket = make() else {
        dispatch_set_context(queue, settled)
        return false
      }
      dispatch_set_context(queue, Unmanaged.passRetained(ticket).toOpaque())
      dispatch_set_finalizer_f(queue) { if let ticket = $0 { Unmanaged<AnyObject>.fromOpaque(ticket).release() } }
      return true
    }

    static func take() -> AnyObject? {
      guard isCurrent, let context = dispatch_get_context(queue), context != settled else { return nil }
      dispatch_set_context(queue, settled)
      // Running it would wake one more thread for each request.
      dispatch_set_finalizer_f(queue, nil)
      return Unmanaged<AnyObject>.fromOpaque(context).takeRetainedValue()
    }
  }

  /// Dispatch's own declaration is deprecated, and has no replacement.
  @_silgen_name("dispatch_get_current_queue")
  private func currentQueue() -> OpaquePointer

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
