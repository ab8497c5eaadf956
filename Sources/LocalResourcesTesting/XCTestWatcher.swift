#if canImport(XCTest)
  import Foundation
  import XCTest

  #if os(Linux)
    internal import CTestHooks
  #endif

  /// Knows which test is running, and ends its scopes when it has finished. XCTest runs one test at a time.
  final class XCTestWatcher: NSObject, XCTestObservation, Sendable {
    typealias End = @Sendable (_ passed: Bool) throws -> Void
    /// The scopes of one run of one test.
    private typealias Scopes = Synchronized<[(scope: Scope, end: End)]>

    static let shared: XCTestWatcher = {
      let watcher = XCTestWatcher()
      let add = { XCTestObservationCenter.shared.addTestObserver(watcher) }
      if Thread.isMainThread { add() } else { DispatchQueue.main.sync(execute: add) }
      return watcher
    }()

    /// On Linux, every task that a test starts inherits this.
    private static let inherited: TaskLocal<Scopes?> = .init(wrappedValue: nil)
    private let running: Synchronized<Scopes> = .init(Scopes([]))
    private let runningIdentity: Synchronized<TestIdentity?> = .init(nil)
    private let hasLateFailure: Synchronized<Bool> = .init(false)

    /// The scope of the test that started the current task, if that test is over.
    static var endedScope: Scope? {
      inherited.get()?.current.last.flatMap { $0.scope.hasEnded ? $0.scope : nil }
    }

    func identity(of testCase: XCTestCase) -> TestIdentity {
      runningIdentity.withLock { known in
        let identity = known ?? TestIdentity(xcTest: testCase.name, in: type(of: testCase))
        known = identity
        return identity
      }
    }

    func add(_ scope: Scope, end: @escaping End) {
      running.current.withLock { $0.append((scope, end)) }
    }

    func testCaseWillStart(_ testCase: XCTestCase) {
      #if os(Linux)
        // An observer cannot wrap the test in `withValue`, so it makes that call's two steps itself.
        var value = Unmanaged.passRetained(running.current)
        let type = unsafeBitCast(Scopes?.self as Any.Type, to: UnsafeRawPointer.self)
        local_resources_push_task_local(Unmanaged.passUnretained(Self.inherited).toOpaque(), &value, type)
      #endif
    }

    func testCaseDidFinish(_ testCase: XCTestCase) {
      #if os(Linux)
        if Self.inherited.get() != nil { local_resources_pop_task_local() }
      #endif
      let passed = testCase.testRun.map { $0.totalFailureCount == 0 && !$0.hasBeenSkipped } == true
      for (_, end) in running.current.current.reversed() {
        do { try end(passed) } catch {
          Wording.writeToStandardError("error: \(testCase.name) has ended, and fails the run: \(error)")
          hasLateFailure.withLock { $0 = true }
        }
      }
      running.withLock { $0 = Scopes([]) }
      runningIdentity.withLock { $0 = nil }
    }

    /// A test that has finished can fail no more, so the run does.
    func testBundleDidFinish(_ testBundle: Bundle) { if hasLateFailure.current { exit(1) } }
  }
#endif
