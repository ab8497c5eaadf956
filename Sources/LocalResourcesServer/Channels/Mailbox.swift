import Foundation
import LocalResources

/// Hands work to the server's thread, and wakes it from `poll`.
final class Mailbox: Sendable {
  typealias Job = @Sendable () -> Void

  /// Readable while there are jobs.
  let descriptor: Int32
  private let writingEnd: Int32
  /// Nil once closed.
  private let jobs: Synchronized<[Job]?> = .init([])

  init() throws {
    var ends: [Int32] = [0, 0]
    guard pipe(&ends) == 0 else { throw FixtureError(cannot: "open", "a pipe") }
    for end in ends { Socket.makeNonBlocking(end) }
    descriptor = ends[0]
    writingEnd = ends[1]
  }

  deinit {
    close(descriptor)
    close(writingEnd)
  }

  func post(_ job: @escaping Job) {
    jobs.withLock { jobs in
      if jobs?.isEmpty == true { _ = write(writingEnd, "!", 1) }
      jobs?.append(job)
    }
  }

  func takeJobs() -> [Job] {
    jobs.withLock { jobs in
      var byte: UInt8 = 0
      _ = read(descriptor, &byte, 1)
      defer { jobs?.removeAll() }
      return jobs ?? []
    }
  }

  /// A job that nobody will run would keep its connection, and so this mailbox, alive.
  func refuseJobs() { _ = jobs.withLock { $0.take() } }
}

/// Lets a task wait for a descriptor, which the server's thread polls beside its own.
final class Watches: Sendable {
  typealias Watch = (wait: pollfd, arrival: Promise<Void>)

  private let mailbox: Mailbox
  /// Nil once the server has stopped.
  private let watches: Synchronized<[Watch]?> = .init([])

  init(waking mailbox: Mailbox) { self.mailbox = mailbox }

  /// - Throws: `URLError.cancelled` if the task is cancelled, or the server stops.
  func wait(for events: Int32, on descriptor: Int32) async throws {
    let watch: Watch = (pollfd(fd: descriptor, events: Int16(events), revents: 0), Promise())
    guard watches.withLock({ $0?.append(watch) }) != nil else { throw URLError(.cancelled) }
    mailbox.post {}
    try await watch.arrival.value()
  }

  /// Those that still wait.
  func open() -> [Watch] {
    watches.withLock { watches in
      watches?.removeAll { $0.arrival.isResolved }
      return watches ?? []
    }
  }

  func failAll() {
    for watch in watches.withLock({ $0.take() }) ?? [] { watch.arrival.resolve(.failure(URLError(.cancelled))) }
  }
}
