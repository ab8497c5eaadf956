import Foundation
import LocalResources

/// The server's one thread, which waits on every socket with `poll`. Only that thread touches the variables.
final class EventLoop: @unchecked Sendable {
  /// How often the time limits are checked.
  private static let tick: Int32 = 100

  private let listener: Socket
  private let context: ServerContext
  private let running: DispatchGroup = .init()
  private weak var thread: Thread?
  private var connections: [Connection] = []
  private var nextSweep: ContinuousClock.Instant = .now
  /// Off until the next sweep when the process has run out of descriptors, or `poll` would never wait.
  private var isAccepting: Bool = true
  private var isStopped: Bool = false

  /// Takes ownership of `listener`, and starts at once.
  init(listener: Socket, context: ServerContext) {
    self.listener = listener
    self.context = context
    let thread = Thread { [self] in run() }
    thread.name = "FixtureServer"
    thread.stackSize = 8 << 20
    self.thread = thread
    running.enter()
    thread.start()
  }

  /// Returns once every socket is closed.
  func stop() {
    context.mailbox.post { [self] in isStopped = true }
    if Thread.current !== thread { running.wait() }
  }

  private func run() {
    while !isStopped {
      #if canImport(ObjectiveC)
        autoreleasepool(invoking: turn)
      #else
        turn()
      #endif
    }
    listener.release()
    for connection in connections { connection.close() }
    connections = []
    context.watches.failAll()
    context.mailbox.refuseJobs()
    running.leave()
  }

  private func turn() {
    connections.removeAll(where: \.isClosed)
    let isIdle = connections.isEmpty && isAccepting
    let timeout = connections.contains(where: \.hasWork) ? 0 : isIdle ? -1 : Self.tick
    var waits = connections.map(\.wait)
    let count = waits.count
    waits.append(pollfd(fd: context.mailbox.descriptor, events: Int16(POLLIN), revents: 0))
    waits.append(pollfd(fd: isAccepting ? listener.descriptor : -1, events: Int16(POLLIN), revents: 0))
    let watches = context.watches.open()
    waits += watches.map(\.wait)
    _ = poll(&waits, nfds_t(waits.count), timeout)
    context.readClocks()

    for (watch, wait) in zip(watches, waits[(count + 2)...]) where wait.revents != 0 { watch.arrival.fulfil(()) }
    for index in 0..<count where waits[index].revents != 0 || connections[index].hasWork {
      connections[index].takeTurn(events: Int32(waits[index].revents))
    }
    if waits[count].revents != 0 { for job in context.mailbox.takeJobs() { job() } }
    if waits[count + 1].revents != 0 { acceptClients() }
    if context.now >= nextSweep {
      nextSweep = context.now + .milliseconds(Self.tick)
      isAccepting = true
      for connection in connections { connection.enforceTimeLimits() }
    }
  }

  /// A few at a time, so that a flood of new clients cannot starve the old ones.
  private func acceptClients() {
    for _ in 0..<64 {
      guard let client = listener.nextClient() else {
        if errno == EMFILE || errno == ENFILE { isAccepting = evictStalest() }
        return
      }
      let connection = Connection(socket: client, context: context)
      if connections.count >= context.limits.connections && !evictStalest() {
        connection.refuse(Refusal(503, "All \(context.limits.connections) connections are busy. Close some."))
        // It stays a moment, so that closing does not destroy the reply. In a flood there is no room for that.
        if connections.count >= context.limits.connections + 64 { connection.close() }
      }
      if !connection.isClosed { connections.append(connection) }
    }
  }

  /// Makes room by closing the connection that has kept the server waiting longest. Returns whether there was one.
  private func evictStalest() -> Bool {
    guard let stalest = connections.lazy.filter(\.waitsForClient).min(by: { $0.lastProgress < $1.lastProgress }) else {
      return false
    }
    stalest.close()
    connections.removeAll(where: \.isClosed)
    return true
  }
}

/// What the connections of one server share. Only the server's thread changes or reads the variables.
final class ServerContext {
  let responder: Responder
  let limits: ServerLimits
  let mailbox: Mailbox
  let watches: Watches
  /// Connections read into it in turn.
  let scratch: UnsafeMutableRawBufferPointer = .allocate(byteCount: 64 << 10, alignment: 16)
  /// When the latest wait for events ended.
  private(set) var now: ContinuousClock.Instant = .now
  /// For the Date header.
  private(set) var date: String = ""
  private var dateSecond: time_t = 0

  init(responder: Responder, limits: ServerLimits) throws {
    self.responder = responder
    self.limits = limits
    mailbox = try Mailbox()
    watches = Watches(waking: mailbox)
  }

  deinit { scratch.deallocate() }

  func readClocks() {
    now = .now
    let second = time(nil)
    if second != dateSecond {
      dateSecond = second
      date = HTTPDate.text(of: Date(timeIntervalSince1970: TimeInterval(second)))
    }
  }
}
