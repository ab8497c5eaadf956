import Foundation
import LocalResourcesNetwork

/// Makes faults happen, on the service's clock.
final class FaultPlayer: Sendable {
  private let clock: any Clock<Duration>
  private let gates: Synchronized<[String: Gate]> = .init([:])

  init(clock: any Clock<Duration>) { self.clock = clock }

  func gate(named name: String) -> Gate {
    gates.withLock { gates in
      let gate = gates[name] ?? Gate()
      gates[name] = gate
      return gate
    }
  }

  func forgetGate(named name: String) { gates.withLock { $0[name] = nil } }

  /// `source` is asked only after the waits, and not at all if the fault takes the reply's place.
  func play(_ fault: Fault, around source: @escaping @Sendable () -> Answer) -> Answer {
    .pending { [self] in
      var fault = fault
      fault.gates += fault.script.gates.map { (gate(named: $0.name), $0.afterEvents) }
      for (gate, count) in fault.gates where count == nil { try await gate.pass() }
      if let delay = fault.script.delay { try await clock.sleep(for: delay) }
      if fault.script.hangs { try await Promise<Void>().value() }
      if let code = fault.script.error, fault.script.cut == nil { throw fault.failure(code) }
      let reply = try await source().reply()
      return fault.shapesBody ? shape(reply, by: fault) : reply
    }
  }

  /// A stored reply as it should arrive: after its fault, and an event at a time if it is a stream.
  func replay(_ reply: HTTPReply, fault: Fault?) -> Answer {
    let isStream = reply.body.length != 0 && EventFraming(contentType: reply.headers["Content-Type"]) != nil
    guard isStream || fault != nil else { return .ready(reply) }
    let paced = isStream && fault?.shapesBody != true ? shape(reply, by: Fault()) : reply
    return fault.map { play($0) { .ready(paced) } } ?? .ready(paced)
  }

  private func shape(_ reply: HTTPReply, by fault: Fault) -> HTTPReply {
    var shaped = reply
    let framing = EventFraming(contentType: reply.headers["Content-Type"])
    shaped.body = .stream(ShapedBody(reply.body.pieces(), framing: framing, fault: fault, clock: clock))
    // A client that knows the length would take the last byte for the end.
    if fault.script.staysOpen || (fault.recordedIn != nil && fault.script.cut != nil) {
      shaped.headers["Content-Length"] = nil
    }
    return shaped
  }
}

/// A body that is wanted whole even where a fault cuts it, as one that is being recorded is.
protocol DrainableBody: BodyStream {
  /// Reads the rest for its own sake. Its reader has left.
  func drain() async
}

/// Cuts a body into events or small pieces, paces them, and breaks off where a fault says.
/// A stream has one reader, which is all that guards the state; `stop` does not touch it.
final class ShapedBody: BodyStream, @unchecked Sendable {
  private static let pieceSize: Int = 16 << 10
  /// An event that is still unfinished at this size is sent in parts.
  private static let eventLimit: Int = 4 << 20

  private let source: any BodyStream
  private let framing: EventFraming?
  private let fault: Fault
  private let clock: any Clock<Duration>
  private var unsplit: Data = .init()
  private var queue: ArraySlice<Data> = []
  private var current: Data = .init()
  private var sentBytes: Int = 0
  private var sentEvents: Int = 0

  init(_ source: any BodyStream, framing: EventFraming?, fault: Fault, clock: any Clock<Duration>) {
    self.source = source
    self.framing = framing
    self.fault = fault
    self.clock = clock
  }

  func next() async throws -> Data? {
    let script = fault.script
    var allowance: Int = .max
    switch script.cut {
    case .bytes(let limit): allowance = limit - sentBytes
    case .events(let limit) where sentEvents >= limit && current.isEmpty: allowance = 0
    default: break
    }
    guard allowance > 0 else {
      await (source as? any DrainableBody)?.drain()
      source.stop(URLError(.networkConnectionLost))
      throw fault.failure(script.error ?? .networkConnectionLost)
    }
    if current.isEmpty {
      for (gate, count) in fault.gates where count == sentEvents {
        try await RequestRunner.resting { try await gate.pass() }
      }
      guard let event = try await nextEvent() else {
        // A body that ends before its cut must not swallow the error.
        if let code = script.error { throw fault.failure(code) }
        if script.staysOpen { try await RequestRunner.resting { try await Promise<Void>().value() } }
        return nil
      }
      if let interval = script.interval, sentEvents > 0 { try await clock.sleep(for: interval) }
      current = event
      sentEvents += 1
    }
    let size = min(current.count, allowance, script.bytesPerSecond.map { max(1, $0 / 20) } ?? .max)
    if let rate = script.bytesPerSecond { try await clock.sleep(for: .seconds(size) / rate) }
    defer { current = current.dropFirst(size) }
    sentBytes += size
    return Data(current.prefix(size))
  }

  func stop(_ cause: URLError) { source.stop(cause) }

  private func nextEvent() async throws -> Data? {
    while queue.isEmpty {
      guard let piece = try await source.next() else {
        defer { unsplit = Data() }
        return unsplit.isEmpty ? nil : unsplit
      }
      unsplit.append(piece)
      var ends =
        framing?.ends(in: unsplit) ?? Array(stride(from: Self.pieceSize, to: unsplit.count, by: Self.pieceSize))
      if framing == nil || (ends.isEmpty && unsplit.count > Self.eventLimit) { ends.append(unsplit.count) }
      queue = zip([0] + ends, ends).map { unsplit[unsplit.startIndex + $0..<unsplit.startIndex + $1] }[...]
      unsplit = Data(unsplit.dropFirst(ends.last ?? 0))
    }
    return queue.popFirst()
  }
}
