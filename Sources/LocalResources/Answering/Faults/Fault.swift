import Foundation

/// Something that goes wrong, or slowly, on the way to a reply.
///
/// Give faults to ``FixtureService/inject(_:into:times:)-(_,RequestPattern,_)`` or ``StubReply/with(_:)``. They combine: an ``error(_:)``
/// beside a cut is the error that the cut ends in.
public struct Fault: Sendable {
  var script: ReplyScript = .init()
  var gates: [Gate] = []
  /// Whether the error comes before any wait or cut that it is combined with.
  var isImmediate: Bool = false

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

  /// Holds the reply until the test opens the gate.
  public static func gate(_ gate: Gate) -> Fault { Fault(gates: [gate]) }

  /// Waits add up. For the rest, `other` wins.
  func adding(_ other: Fault) -> Fault {
    if isImmediate || other.isImmediate { return isImmediate ? self : other }
    var sum: Fault = self
    sum.script.add(other.script)
    sum.gates += other.gates
    return sum
  }
}
