import Foundation

/// Makes faults happen, on the service's clock.
final class FaultPlayer: Sendable {
  private let clock: any Clock<Duration>
  private let gates: Synchronized<[String: Gate]> = .init([:])

  init(clock: any Clock<Duration>) { self.clock = clock }

  func gate(named name: String) -> Gate {
    gates.withLock { gates in
      let gate: Gate = gates[name] ?? Gate()
      gates[name] = gate
      return gate
    }
  }

  func forgetGate(named name: String) { gates.withLock { $0[name] = nil } }

  /// `source` is asked only after the waits, and not at all if the fault takes the reply's place.
  func play(_ fault: Fault, around source: @escaping @Sendable () -> Answer) -> Answer {
    .pending { [self] in
      for gate in fault.gates + fault.script.gateNames.map(gate(named:)) { try await gate.pass() }
      if let delay = fault.script.delay { try await clock.sleep(for: delay) }
      if fault.script.hangs { try await Promise<Void>().value() }
      if let code = fault.script.error, fault.script.cut == nil { throw URLError(code) }
      let reply: HTTPReply = try await source().reply()
      return fault.script.shapesBody ? shape(reply, by: fault) : reply
    }
  }

  /// A stored reply as it should arrive: after its fault, and an event at a time if it is a stream.
  func replay(_ reply: HTTPReply, fault: Fault?) -> Answer {
    let isStream: Bool = reply.body.length != 0 && EventFraming(contentType: reply.headers["Content-Type"]) != nil
    guard isStream || fault != nil else { return .ready(reply) }
    let paced: HTTPReply = isStream && fault?.script.shapesBody != true ? shape(reply, by: Fault()) : reply
    return fault.map { play($0) { .ready(paced) } } ?? .ready(paced)
  }

  private func shape(_ reply: HTTPReply, by fault: Fault) -> HTTPReply {
    var shaped: HTTPReply = reply
    let framing = EventFraming(contentType: reply.headers["Content-Type"])
    shaped.body = .stream(ShapedBody(reply.body.pieces(), framing: framing, script: fault.script, clock: clock))
    return shaped
  }
}
