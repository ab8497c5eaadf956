import Foundation

/// A value that only one thread touches at a time. `lock` guards `value`.
package final class Synchronized<Value>: @unchecked Sendable {
  private let lock: NSLock = .init()
  private var value: Value

  package init(_ value: Value) { self.value = value }

  @discardableResult
  package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    lock.lock()
    defer { lock.unlock() }
    return try body(&value)
  }

  package var current: Value {
    lock.lock()
    defer { lock.unlock() }
    return value
  }
}
