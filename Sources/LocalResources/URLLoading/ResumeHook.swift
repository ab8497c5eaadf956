#if canImport(ObjectiveC)
  import Foundation

  /// Stamps each task as it is first resumed, so that one which is resumed as its test ends cannot reach the next test.
  enum ResumeHook {
    private typealias Resume = @convention(c) (UnsafeRawPointer, UInt) -> Void

    private static let original: Synchronized<UInt> = .init(0)
    private static var key: UnsafeRawPointer { UnsafeRawPointer(Unmanaged.passUnretained(original).toOpaque()) }

    static func install() {
      guard let method = class_getInstanceMethod(URLSessionTask.self, NSSelectorFromString("resume")) else { return }
      let replacement: Resume = { object, selector in
        let task: URLSessionTask = Unmanaged.fromOpaque(object).takeUnretainedValue()
        if ResumeHook.stamp(of: task) == nil {
          objc_setAssociatedObject(task, ResumeHook.key, Routing.Stamp(), .OBJC_ASSOCIATION_RETAIN)
        }
        unsafeBitCast(ResumeHook.original.current, to: Resume.self)(object, selector)
      }
      original.withLock {
        $0 = UInt(bitPattern: method_setImplementation(method, unsafeBitCast(replacement, to: OpaquePointer.self)))
      }
    }

    /// Does the work as of the moment when the task was resumed.
    static func asResumed<Value>(_ task: URLSessionTask?, _ work: () -> Value) -> Value {
      guard let stamp = task.flatMap(stamp(of:)) else { return work() }
      return stamp.applying(work)
    }

    private static func stamp(of task: URLSessionTask) -> Routing.Stamp? {
      objc_getAssociatedObject(task, key) as? Routing.Stamp
    }
  }
#endif
