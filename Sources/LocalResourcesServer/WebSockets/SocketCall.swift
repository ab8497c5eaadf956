import Foundation
import LocalResources
import LocalResourcesNetwork
import LocalResourcesSockets

/// One client's WebSocket, from its handshake to its close. The handshake goes through the pipeline as any request does,
/// and the reply says who talks: a file, the test or a real server.
final class SocketCall: ReplyReceiver {
  /// What it needs of the server.
  struct Surroundings: Sendable {
    let gateway: ServerGateway
    let scripted: ScriptedSockets
    let watches: Watches
    /// What a client is told of a failure before its socket has opened.
    let refusal: @Sendable (URLError) -> HTTPReply
    /// Changes the headers of an origin's reply for the client.
    let localize: @Sendable (HTTPReply) -> HTTPReply
    let onFailure: @Sendable (String) -> Void
  }

  private struct State {
    var isOpen: Bool = false
    var isLive: Bool = false
    /// Notices a client that leaves while its handshake is held.
    var watcher: Task<Void, Never>?
  }

  private let incoming: IncomingRequest
  private let handshake: HTTPRequest
  private let client: FramedPeer
  private let runner: RequestRunner
  private let surroundings: Surroundings
  /// Given back when the call is released.
  private let seat: Registration
  private let state: Synchronized<State> = .init(State())
  private var gateway: ServerGateway { surroundings.gateway }

  /// - Parameter request: As the service is to see it.
  init(
    _ incoming: IncomingRequest, as request: HTTPRequest, from socket: Socket, seat: Registration,
    in surroundings: Surroundings
  ) {
    var handshake = request
    handshake.method = HTTPRequest.socketMethod
    handshake.headers = Handshake.withoutOwnHeaders(request.headers)
    handshake.isFromAnotherProcess = surroundings.gateway.ledger == nil || !socket.isFromThisProcess
    self.incoming = incoming
    self.handshake = handshake
    self.surroundings = surroundings
    self.seat = seat
    client = FramedPeer(socket, watches: surroundings.watches, isServer: true) {
      surroundings.onFailure("A client's WebSocket was closed. " + $0)
    }
    runner = surroundings.gateway.runner(method: handshake.method, url: handshake.url)
  }

  deinit { seat.remove() }

  func start(mayFetch: Bool) {
    var request = handshake
    request.sendAsItsSession = { [self] in try await dial($0) }
    let watcher = Background.run { [client, runner, watches = surroundings.watches] in
      try? await watches.wait(for: POLLIN, on: client.channel.descriptor)
      if !Task.isCancelled { runner.abort(URLError(.cancelled)) }
    }
    state.withLock { $0.watcher = watcher }
    runner.run(gateway.answer(request, in: runner, mayFetch: mayFetch), for: self)
  }

  func takeAtOnce(_ reply: HTTPReply) -> Bool { false }

  func take(_ original: HTTPReply) async throws {
    state.withLock { $0.watcher.take() }?.cancel()
    var reply = surroundings.localize(original)
    let scripted = surroundings.scripted.take(from: &reply)
    let isLive = state.withLock { $0.isLive }
    guard EventFraming(contentType: reply.headers["Content-Type"]) == nil || reply.status >= 300 else {
      throw FixtureError("A stream of events cannot answer a WebSocket. Use a .ws file, or server.socket.")
    }
    if !isLive { reply.body = .data(try await reply.body.collect()) }
    guard reply.status < 300 else { return runner.end() ? refuse(with: reply) : () }
    let player = try scripted == nil && !isLive ? player(for: reply) : nil
    let acceptance = try Handshake.acceptance(of: incoming, with: reply.headers)
    state.withLock { $0.isOpen = true }
    try await client.write(acceptance)
    var last: SocketMessage = .close(CloseCode.goingAway)
    do {
      try await RequestRunner.resting {
        if let scripted { return try await scripted.talk(to: client) }
        if let player { return try await play(player) }
        let lines = reply.body.pieces()
        while try await lines.next() != nil {}
      }
    } catch let closing as Closing {
      last = closing.message
    } catch let error as URLError where error.code == .cancelled {}
    if runner.end() { client.finish { [client, last] in try await client.send(last) } }
  }

  func fail(_ error: URLError) {
    let (isOpen, watcher) = state.withLock { ($0.isOpen, $0.watcher.take()) }
    watcher?.cancel()
    guard isOpen else { return error.code == .cancelled ? client.hangUp() : refuse(with: surroundings.refusal(error)) }
    guard error.problem != nil else { return client.hangUp() }
    surroundings.onFailure(error.message)
    let code = error.problem == .miss ? CloseCode.refused : CloseCode.serverError
    // A reason has 123 bytes, which a file's folders would use up.
    let reason = error.message.cut(at: "\n").head.replacingOccurrences(
      of: "^/[^,]*/", with: "", options: .regularExpression)
    client.finish { [client] in try await client.send(.close(code, reason: reason)) }
  }

  private func refuse(with reply: HTTPReply) {
    let bytes =
      ReplyHead(reply, to: nil, date: HTTPDate.text(of: Date())).bytes + ((try? reply.body.stored()) ?? Data())
    client.finish { [client] in try await client.write(bytes, isLast: true) }
  }

  private func player(for reply: HTTPReply) throws -> Player {
    let conversation = try Conversation(
      reply.body.stored(), name: Wording.printable(reply.fileTag?.path ?? "A stub's reply"))
    return try Player(conversation, handshake: handshake, now: gateway.now) { [gateway] in gateway.sent($0) }
  }

  private func play(_ player: Player) async throws {
    try await withThrowingTaskGroup(of: Void.self) { [client] group in
      for (seconds, place) in player.timers {
        group.addTask {
          while (try? await Task.sleep(for: .seconds(seconds))) != nil {
            if let beat = try player.heartbeat(at: place) { try await client.send(beat) }
          }
        }
      }
      group.addTask {
        while true {
          while let message = try player.next() {
            guard !message.isClose else { throw Closing(message: message) }
            try await client.send(message)
          }
          guard case let message = try await client.next(), !message.isClose else { return }
          try player.hear(message)
        }
      }
      defer { group.cancelAll() }
      try await group.next()
    }
  }

  private func dial(_ request: HTTPRequest) async throws -> HTTPReply {
    let (reply, origin) = try await Dialer.open(request, watches: surroundings.watches) { [surroundings] in
      surroundings.onFailure("An origin's WebSocket was closed. " + $0)
    }
    guard let origin else { return reply }
    let scribe = gateway.ledger.map { [gateway] ledger in
      let circumstances = Scribe.Circumstances(
        rules: gateway.store.rules, ledger: ledger, describe: { request, _ in gateway.sent(request) },
        learn: gateway.learn)
      return Scribe(handshake: handshake, at: Date(), in: circumstances)
    }
    var headers = Handshake.withoutOwnHeaders(reply.headers)
    headers["Content-Type"] = MediaType.conversation
    state.withLock { $0.isLive = true }
    return HTTPReply(status: 200, headers: headers, body: .stream(Bridge(between: client, and: origin, scribe: scribe)))
  }
}
