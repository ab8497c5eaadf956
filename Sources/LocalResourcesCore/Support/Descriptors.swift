import Foundation

/// Bounds how many files requests hold open for a moment. Hundreds of threads may be at it, and a process may have
/// only 256 descriptors.
package enum Descriptors {
  private static let turns: DispatchSemaphore = .init(value: 16)

  /// - Parameter use: It closes what it opens, and does not call this again.
  package static func briefly<Value>(_ use: () throws -> Value) rethrows -> Value {
    turns.wait()
    defer { turns.signal() }
    return try use()
  }
}
