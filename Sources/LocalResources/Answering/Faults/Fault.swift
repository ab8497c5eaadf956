import Foundation

/// Something that goes wrong, or slowly, on the way to a reply.
///
/// Give faults to ``FixtureService/inject(_:into:times:)`` or ``StubReply/with(_:)``. They combine: an ``error(_:)``
/// beside a cut is the error that the cut ends in.
public struct Fault: Sendable {
  var script: ReplyScript = .init()
  /// Each stands before the reply, or after so many of its events.
  var gates: [(gate: Gate, afterEvents: Int?)] = []
  /// Whether the error comes before any wait or cut that it is combined with.
  var isImmediate: Bool = false
  /// The recording that it is from, which its error names.
  var recordedIn: String?

  /// Waits before replying.
  public static func delay(_ duration: Duration) -> Fault { Fault(script: ReplyScript { $0.delay = duration }) }

  /// Sends the body no faster than this.
  public static func bandwidth(bytesPerSecond: Int) -> Fault {
    Fault(script: ReplyScript { $0.bytesPerSecond = max(1, bytesPerSecond) })
  }

  /// Waits between the events of a stream, or between 16 KiB pieces of any other body.
  public static func interval(_ duration: Duration) -> Fault { Fault(script: ReplyScript { $0.interval = duration }) }

  /// Fails with this `URLError` instead of replying.
  public static func error(_ code: URLError.Code) -> Fault { Fault(script: ReplyScript { $0.error = code }) }

  /// Loses the connection once this many bytes of the body have been sent.
  public static func cut(afterBytes count: Int) -> Fault {
    Fault(script: ReplyScript { $0.cut = .bytes(max(0, count)) })
  }

  /// Loses the connection once this many server-sent events or JSON lines have been sent.
  public static func cut(afterEvents count: Int) -> Fault {
    Fault(script: ReplyScript { $0.cut = .events(max(0, count)) })
  }

  /// Never replies. The request ends when it is cancelled or times out.
  public static var hang: Fault { Fault(script: ReplyScript { $0.hangs = true }) }

  /// Holds the connection after the last byte, as a stream does that has no more to say for now.
  public static var staysOpen: Fault { Fault(script: ReplyScript { $0.staysOpen = true }) }

  /// Holds the reply until the test opens the gate.
  /// - Parameters:
  ///   - gate: What the test opens.
  ///   - count: Lets the head and so many events, JSON lines or chunks through first.
  public static func gate(_ gate: Gate, afterEvents count: Int? = nil) -> Fault {
    Fault(gates: [(gate, count.map { max(0, $0) })])
  }

  var shapesBody: Bool { script.shapesBody || gates.contains { $0.afterEvents != nil } }

  func failure(_ code: URLError.Code) -> URLError {
    recordedIn.map { URLError(code, "The request failed with URLError \(code.rawValue), as recorded in \($0).") }
      ?? URLError(code)
  }

  /// Waits add up. For the rest, `other` wins.
  func adding(_ other: Fault) -> Fault {
    if isImmediate || other.isImmediate { return isImmediate ? self : other }
    var sum = self
    sum.script.add(other.script)
    sum.gates += other.gates
    return sum
  }
}

/// Holds replies back until the test opens it, so that a loading state can be asserted without sleeping.
///
/// Get one from ``FixtureService/hold(_:afterEvents:)`` or ``FixtureService/gate(named:)``, or make one for ``Fault/gate(_:afterEvents:)``.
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
    let isOpen = state.withLock { state in
      state.arrivals += 1
      state.held[ObjectIdentifier(opening)] = opening
      return state.isOpen
    }
    defer { state.withLock { $0.held[ObjectIdentifier(opening)] = nil } }
    if !isOpen { try await opening.value() }
  }
}
