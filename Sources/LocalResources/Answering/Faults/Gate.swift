import Foundation

/// Holds replies back until the test opens it, so that a loading state can be asserted without sleeping.
///
/// Get one from ``FixtureService/hold(_:)-(RequestPattern)`` or ``FixtureService/gate(named:)``, or make one for ``Fault/gate(_:)``.
public final class Gate: Sendable {
  private struct State {
    var isOpen: Bool = false
    var arrivals: Int = 0
    var held: [ObjectIdentifier: Promise<Void>] = [:]
  }

  private let state: Synchronized<State> = .init(State())

  /// Creates a closed gate.
  public init() {}

  /// Lets through what is waiting, and everything that comes later.
  public func open() {
    let held: [Promise<Void>] = state.withLock { state in
      state.isOpen = true
      return Array(state.held.values)
    }
    for promise in held { promise.fulfil(()) }
  }

  /// Returns once `count` requests in all have reached the gate.
  /// - Throws: `FixtureError` if they have not within `timeout`.
  public func waitForRequests(_ count: Int = 1, timeout: Duration = .seconds(10)) async throws {
    guard try await Polling.wait(timeout: timeout, until: { state.current.arrivals >= count }) else {
      throw FixtureError(
        "\(state.current.arrivals) of \(count) requests reached the gate in \(timeout). Check its pattern against the journal."
      )
    }
  }

  func pass() async throws {
    let opening = Promise<Void>()
    let isOpen: Bool = state.withLock { state in
      state.arrivals += 1
      state.held[ObjectIdentifier(opening)] = opening
      return state.isOpen
    }
    defer { state.withLock { $0.held[ObjectIdentifier(opening)] = nil } }
    if !isOpen { try await opening.value() }
  }
}
