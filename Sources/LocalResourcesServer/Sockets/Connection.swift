import Foundation
import LocalResources
import LocalResourcesNetwork

/// One client, whose requests are answered in order.
///
/// Only the server's thread touches it. A reply that takes time is awaited elsewhere, and comes back by the mailbox.
final class Connection: @unchecked Sendable {
  private enum Phase {
    case reading, awaitingReply, streaming
    /// All that is left of the reply is in the outbox.
    case finishing
    /// Closing with bytes unread would reset the connection, and the client could lose the last reply.
    case lingering
    case closed
  }

  private static let lingerTime: Duration = .seconds(2)

  private let socket: Socket
  private let context: ServerContext
  private var parser: RequestParser
  private var outbox: Outbox = .init()
  private var phase: Phase = .reading
  private var exchange: Exchange?
  private var framing: ReplyHead.Framing = .noBody
  private var keepsAlive: Bool = true
  /// Fulfilled when the outbox has emptied. That wait is what holds a stream back.
  private var drained: Promise<Void>?
  private var hasUnparsedBytes: Bool = false
  private var hasInputEnded: Bool = false
  private var headDeadline: ContinuousClock.Instant?
  private(set) var lastProgress: ContinuousClock.Instant

  init(socket: Socket, context: ServerContext) {
    self.socket = socket
    self.context = context
    parser = RequestParser(limits: context.limits)
    lastProgress = context.now
  }

  var isClosed: Bool { phase == .closed }

  /// Whether there is something to do without waiting, as when requests come back to back.
  var hasWork: Bool { phase == .reading && hasUnparsedBytes }

  /// The failure is on its way through the mailbox, and its reply is as good as ready.
  private var hasFailed: Bool {
    if phase == .awaitingReply, case .failed = exchange?.answer { true } else { false }
  }

  var waitsForClient: Bool { phase == .reading || (phase != .closed && !outbox.isEmpty) }

  /// Reading goes on during a reply, to notice a client that hangs up, but only as far as one more head.
  var wait: pollfd {
    let reads = !hasInputEnded && (phase == .lingering || parser.unreadCount <= context.limits.headSize)
    return pollfd(
      fd: socket.descriptor, events: Int16((reads ? POLLIN : 0) | (outbox.isEmpty ? 0 : POLLOUT)), revents: 0)
  }

  func takeTurn(events: Int32) {
    if events & POLLIN != 0 { receive() } else if events & (POLLERR | POLLHUP | POLLNVAL) != 0 { close() }
    if events & POLLOUT != 0 && phase != .closed { flush() }
    if hasWork { readRequest() }
    // A client that has only stopped sending still gets what is ready. To wait on for it could be to wait for ever.
    let hasReplyReady = phase == .finishing || hasWork || hasFailed
    if hasInputEnded && !hasReplyReady { close() }
  }

  func enforceTimeLimits() {
    let quiet = lastProgress.duration(to: context.now)
    if phase == .reading && parser.isInRequest {
      guard quiet > context.limits.idleTime || headDeadline.map({ context.now > $0 }) == true else { return }
      refuse(Refusal(408, "The request did not arrive in time. Send it whole, without pauses."))
    } else if phase == .lingering ? quiet > Self.lingerTime : waitsForClient && quiet > context.limits.idleTime {
      close()
    }
  }

  func refuse(_ refusal: Refusal) { begin(refusal.reply) }

  func close() {
    guard phase != .closed else { return }
    // A client may hang up the moment that it has the last byte, before the stream's end is noticed here.
    let hasSentAll = outbox.isEmpty && [.length(0), .noBody].contains(framing)
    if phase == .streaming && hasSentAll { exchange?.runner.end() }
    phase = .closed
    outbox = Outbox()
    socket.release()
    exchange.take()?.runner.abort(URLError(.cancelled))
  }

  // MARK: Requests

  private func receive() {
    guard let count = socket.receive(into: context.scratch) else {
      hasInputEnded = true
      return
    }
    guard count > 0, phase != .lingering else { return }
    if phase == .reading { lastProgress = context.now }
    parser.append(UnsafeRawBufferPointer(rebasing: context.scratch[..<count]))
    hasUnparsedBytes = true
  }

  /// One request for each turn, so that other connections get theirs.
  private func readRequest() {
    do {
      switch try parser.next() {
      case nil:
        hasUnparsedBytes = false
        headDeadline = parser.isInHead ? headDeadline ?? context.now + context.limits.headTime : nil
      case .expectsContinue:
        outbox.add(Array("HTTP/1.1 100 Continue\r\n\r\n".utf8))
        flush()
      case .request(let request):
        hasUnparsedBytes = parser.unreadCount > 0
        headDeadline = nil
        if context.responder.opensSocket(
          for: request, on: socket, watches: context.watches, limit: context.limits.connections)
        {
          // The socket is no longer this connection's to close.
          phase = .closed
        } else {
          start(context.responder.exchange(for: request))
        }
      }
    } catch {
      refuse(error)
    }
  }

  private func start(_ exchange: Exchange) {
    self.exchange = exchange
    phase = .awaitingReply
    exchange.runner.run(exchange.answer, for: Receiver(connection: self, exchange: exchange))
  }

  // MARK: Replies

  private func begin(_ reply: HTTPReply, endsConnection: Bool = false) {
    let head = ReplyHead(exchange?.finished(reply) ?? reply, to: exchange?.request, date: context.date)
    framing = head.framing
    keepsAlive = head.keepsAlive && !endsConnection
    lastProgress = context.now
    phase = reply.body.length == nil && !endsConnection ? .streaming : .finishing
    outbox.add(head.bytes)
    if framing != .noBody { outbox.add(reply.body) }
    flush()
  }

  /// - Parameter piece: Nil at the end.
  private func stream(_ piece: Data?) {
    phase = piece == nil ? .finishing : .streaming
    lastProgress = context.now
    let data = piece ?? Data()
    switch framing {
    case .noBody: break
    case .untilClose: outbox.add(.data(data))
    case .chunked:
      outbox.add(.data(Data("\(String(data.count, radix: 16))\r\n".utf8) + data + Data("\r\n".utf8)))
    case .length(let remaining):
      guard piece == nil ? remaining == 0 : data.count <= remaining else { return close() }
      framing = .length(remaining - data.count)
      outbox.add(.data(data))
    }
    flush()
  }

  private func fail(_ error: URLError) {
    guard phase == .awaitingReply, let exchange else {
      // The client can no longer be told, but making the reply reports the fault.
      if error.problem != nil { _ = exchange?.reply(for: error) }
      return close()
    }
    let reply = exchange.reply(for: error)
    begin(reply, endsConnection: reply.body.length == nil)
  }

  private func flush() {
    if !outbox.isEmpty {
      guard let count = outbox.send(to: socket) else { return close() }
      if count > 0 { lastProgress = context.now }
      guard outbox.isEmpty else { return }
    }
    drained.take()?.fulfil(())
    guard phase == .finishing else { return }
    exchange.take()?.runner.end()
    phase = keepsAlive ? .reading : .lingering
    if !keepsAlive { socket.stopSending() }
    if hasInputEnded && !hasWork { close() }
  }

  // MARK: Off the server's thread

  private struct Receiver: ReplyReceiver {
    let connection: Connection
    let exchange: Exchange

    /// Unlike the others, this is called on the server's thread.
    func takeAtOnce(_ reply: HTTPReply) -> Bool {
      guard reply.body.length != nil else { return false }
      connection.begin(reply)
      return true
    }

    func take(_ reply: HTTPReply) async throws { try await connection.relay(reply, for: exchange) }

    func fail(_ error: URLError) { connection.post(for: exchange) { connection.fail(error) } }
  }

  private func relay(_ original: HTTPReply, for exchange: Exchange) async throws {
    var reply = original
    // A client may hang up once it has the last byte. The stream must have ended by then, or it would not be recorded.
    var remaining = reply.statedLength ?? .max
    let sendsNoBody = remaining == 0 || exchange.request.method == "HEAD" || !HTTPReply.allowsBody(status: reply.status)
    if reply.body.length == nil && sendsNoBody {
      _ = try await reply.body.collect()
      reply.body = .data(Data())
    }
    try await send(for: exchange) { [reply] in self.begin(reply) }
    guard case .stream(let stream) = reply.body else { return }
    while remaining > 0, let piece = try await stream.next() {
      remaining -= piece.count
      if remaining <= 0, try await stream.next() != nil { throw URLError(.badServerResponse) }
      try await send(for: exchange) { self.stream(piece) }
    }
    post(for: exchange) { self.stream(nil) }
  }

  /// Returns once what `job` puts in the outbox has gone. Closing the connection cancels the wait.
  private func send(for exchange: Exchange, _ job: @escaping Mailbox.Job) async throws {
    let promise = Promise<Void>()
    post(for: exchange) { [self] in
      drained = promise
      job()
    }
    try await promise.value()
  }

  /// A job for an exchange that is over is dropped.
  private func post(for exchange: Exchange, _ job: @escaping Mailbox.Job) {
    context.mailbox.post { [self] in if self.exchange === exchange { job() } }
  }
}
