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
