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
  private var waits: [pollfd] = []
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
    context.mailbox.refuseJobs()
    running.leave()
  }

  private func turn() {
    connections.removeAll(where: \.isClosed)
    waits.removeAll(keepingCapacity: true)
    var timeout: Int32 = connections.isEmpty && isAccepting ? -1 : Self.tick
    for connection in connections {
      waits.append(connection.wait)
      if connection.hasWork { timeout = 0 }
    }
    let count: Int = waits.count
    waits.append(pollfd(fd: context.mailbox.descriptor, events: Int16(POLLIN), revents: 0))
    waits.append(pollfd(fd: isAccepting ? listener.descriptor : -1, events: Int16(POLLIN), revents: 0))
    _ = poll(&waits, nfds_t(count + 2), timeout)
    context.readClocks()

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
