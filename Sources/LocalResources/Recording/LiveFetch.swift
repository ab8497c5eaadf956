import Foundation
import LocalResourcesNetwork

/// Fetches one request for the recorder. The caller gets the real reply, secrets and all, and sees its end only once the
/// recorder has it.
final class LiveFetch: DrainableBody {
  typealias Keeper = @Sendable (_ head: HTTPReply, _ body: Data, Exchange.Ending) throws -> Void

  private struct State {
    var head: HTTPReply?
    var source: (any BodyStream)?
    var spool: Spool = .init()
    var toldCount: Int = 0
    var isDraining: Bool = false
    /// Nil once the exchange has been handed over.
    var keep: Keeper?
  }

  /// How long a cut waits for the rest of the reply, and how long the rest is then still waited for.
  private static let drainLimits: (caller: Duration, total: Duration) = (.milliseconds(500), .seconds(60))

  private let request: HTTPRequest
  private let state: Synchronized<State>
  private let warn: @Sendable (String) -> Void

  init(_ request: HTTPRequest, warn: @escaping @Sendable (String) -> Void, keep: @escaping Keeper) {
    self.request = request
    self.warn = warn
    state = Synchronized(State(keep: keep))
  }

  var isOver: Bool { state.withLock { $0.keep == nil } }

  /// What has come since the last call, with enough of the rest for an id that two pieces share.
  func takeNews() -> Data? {
    state.withLock { state in
      guard let body = try? state.spool.contents(), body.count > state.toldCount else { return nil }
      defer { state.toldCount = body.count }
      return body.dropFirst(max(0, state.toldCount - 40))
    }
  }

  /// The reply, as if no range or condition had been asked for. It is a stream only where that makes no difference.
  func fetch(over transport: any Transport) async throws -> HTTPReply {
    let whole = request.askingForWhole
    var reply: HTTPReply
    do { reply = try await transport.send(whole) } catch {
      stop(URLError(wrapping: error))
      throw error
    }
    let source = reply.body.pieces()
    let head = HTTPReply(status: reply.status, headers: reply.headers)
    let isPart = head.status == 304 || (head.status == 206 && whole.headers["Range"] == nil)
    guard head.status != 407 && !isPart else {
      state.withLock { $0.keep = nil }
      guard isPart else {
        source.stop(URLError(.cancelled))
        throw FixtureError("The proxy answered 407, so nothing was recorded. Put a login in the proxy's URL.")
      }
      warn("a \(head.status) is no whole reply. Stub it.")
      return reply
    }
    let isLate = state.withLock { state in
      (state.head, state.source) = (head, source)
      return state.keep == nil
    }
    if isLate { source.stop(URLError(.cancelled)) }
    // A client may never read the body of a redirect or a challenge, and a range has to be cut from the whole.
    let mayFlow = whole.headers == request.headers || EventFraming(contentType: head.headers["Content-Type"]) != nil
    guard case .stream = reply.body, head.status < 300, mayFlow else {
      let spool = state.withLock { $0.spool }
      while try await next() != nil { request.onProgress?(.received) }
      reply.body = .data(try spool.contents())
      return reply
    }
    reply.body = .stream(self)
    return reply
  }

  func next() async throws -> Data? {
    do {
      guard let piece = try await state.withLock({ $0.source })?.next() else {
        try end(nil)
        return nil
      }
      try state.withLock { if $0.keep != nil { try $0.spool.append(piece) } }
      return piece
    } catch {
      leave(URLError(wrapping: error))
      throw error
    }
  }

  func stop(_ cause: URLError) { if !state.withLock({ $0.isDraining }) { leave(cause) } }

  func drain() async {
    state.withLock { $0.isDraining = true }
    let reading = Background.run { [self] in while (try? await next()) != nil {} }
    Background.run { [self] in
      _ = try? await Polling.wait(timeout: Self.drainLimits.total) { isOver }
      reading.cancel()
    }
    _ = try? await Polling.wait(timeout: Self.drainLimits.caller) { isOver }
  }

  /// Hands over what has come so far, and hangs up.
  func leave(_ cause: URLError) {
    // Nobody is left to throw to.
    do { try end(cause) } catch { warn("\(error)") }
    state.withLock { $0.source }?.stop(cause)
  }

  /// The keeper runs under the lock, so that whoever ends the request waits for its work.
  private func end(_ failure: URLError?) throws {
    try state.withLock { state in
      guard let keep = state.keep.take() else { return }
      if let failure, failure.problem != nil { throw FixtureError(failure.message) }
      let body = try state.spool.contents()
      state.spool = Spool()
      guard let head = state.head else {
        return try keep(HTTPReply(status: 200), body, .unanswered(failure?.code ?? .unknown))
      }
      guard let failure, head.headers["Content-Length"]?.wholeNumber != body.count else {
        return try keep(head, body, .whole)
      }
      try keep(head, body, failure.code == .cancelled ? .open : .broken(failure.code))
    }
  }
}
