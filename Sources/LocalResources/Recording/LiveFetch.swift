import Foundation
import LocalResourcesNetwork

/// Fetches one request for the recorder. The caller gets the real reply, secrets and all, and sees its end only once it is saved.
final class LiveFetch: Sendable {
  private let saver: ReplySaver
  private let request: HTTPRequest
  /// Whether something other than the request's failure will say how it went.
  private let isSettled: Synchronized<Bool> = .init(false)
  private var key: RequestKey { saver.subject.key }

  init(_ request: HTTPRequest, saver: ReplySaver) {
    self.request = request
    self.saver = saver
  }

  func fetch(over transport: any Transport) async throws -> HTTPReply {
    try refuseBlankedSecret()
    let whole = request.askingForWhole
    do {
      return try await pass(on: transport.send(whole), isAsAsked: whole.headers == request.headers)
    } catch {
      noteFailure(URLError(wrapping: error))
      throw error
    }
  }

  /// For a request that ends with no reply. Only the first call counts.
  func noteFailure(_ error: URLError) {
    isSettled.withLock { isSettled in
      guard !isSettled, error.problem == nil else { return }
      isSettled = true
      warningOfErrors { try saver.save(failure: error.code) }
    }
  }

  private func pass(on live: HTTPReply, isAsAsked: Bool) async throws -> HTTPReply {
    var reply = live
    let head = HTTPReply(status: reply.status, headers: reply.headers)
    guard head.status != 407 else {
      reply.body.discard()
      throw FixtureError("\(key) was not recorded: the proxy answered 407. Put a login in the proxy's URL.")
    }
    guard head.status != 206 && head.status != 304 else {
      try settle()
      saver.run.warnOnce("\(key) was not recorded: a \(head.status) is no whole reply. Stub it.")
      return reply
    }
    let framing = EventFraming(contentType: head.headers["Content-Type"])
    // A client may never read the body of a redirect or a challenge, and a range has to be cut from the whole.
    guard case .stream(let stream) = reply.body, head.status < 300, framing != nil || isAsAsked else {
      let watched = ObservedBody(
        reply.body.pieces(), onPiece: { [request] _ in request.onProgress?(.received) }, onEnd: { _ in })
      let body = try await ReplyBody.stream(watched).collect()
      try settle()
      try saver.save(head, body: body)
      reply.body = .data(body)
      return reply.served(to: request)
    }
    try settle()
    reply.body = .stream(tee(stream, head: head, framing: framing))
    return reply
  }

  private func tee(_ stream: any BodyStream, head: HTTPReply, framing: EventFraming?) -> ObservedBody {
    let spool = Synchronized<Spool>(Spool())
    return ObservedBody(stream) { piece in
      try spool.withLock { try $0.append(piece) }
    } onEnd: { [self] end in
      guard case .failure(let cause) = end else {
        return try saver.save(head, body: spool.withLock { try $0.contents() })
      }
      warningOfErrors {
        let received = try spool.withLock { try $0.contents() }
        // An endless stream can only end with the client hanging up. Its whole events are a good recording.
        if cause.code == .cancelled, let length = framing?.ends(in: received).last {
          return try saver.save(head, body: received.prefix(length))
        }
        if head.headers["Content-Length"]?.wholeNumber == received.count { return try saver.save(head, body: received) }
        saver.run.warnOnce(
          "\(key) was not recorded: \(cause.code == .cancelled ? "it was cancelled half way" : "its body broke off"). Record it whole, then script the break with a line such as "
            + "`Fixture-Cut: \(received.count) bytes` or `Fixture-Bandwidth: 50KB/s` in its side file.")
      }
    }
  }

  /// A reply that comes after the caller has been told of a failure is not what the test saw.
  private func settle() throws {
    try isSettled.withLock { isSettled in
      guard !isSettled else { throw CancellationError() }
      isSettled = true
    }
  }

  /// Nobody is left to throw to.
  private func warningOfErrors(_ work: () throws -> Void) {
    do { try work() } catch { saver.run.warnOnce("could not record \(key): \(error)") }
  }

  /// The server would refuse a token that came from a replayed file, and its refusal would be saved.
  private func refuseBlankedSecret() throws {
    let texts = [request.url.absoluteString] + request.headers.fields.map(\.value)
    guard
      texts.contains(where: { $0.contains(Secrets.placeholder) })
        || SecretValue.standIn(in: String(decoding: request.body.prefix(1 << 16), as: UTF8.self)) != nil
    else { return }
    throw FixtureError(
      "\(key) cannot be recorded: it carries a secret that an earlier recording blanked. Use FIXTURES_MODE=rerecord to get a real one."
    )
  }
}
