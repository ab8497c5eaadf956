/// A reply that is ready now, or the work that will produce it. Most fixtures are ready, which saves a change of thread.
package enum Answer: Sendable {
  /// In a box, since an answer is handed up through many layers.
  indirect case ready(HTTPReply)
  case failed(any Error)
  case pending(@Sendable () async throws -> HTTPReply)

  /// What `make` gives, or the error that it throws.
  package init(catching make: () throws -> Answer) {
    do { self = try make() } catch { self = .failed(error) }
  }

  package func reply() async throws -> HTTPReply {
    switch self {
    case .ready(let reply): return reply
    case .failed(let error): throw error
    case .pending(let work): return try await work()
    }
  }

  /// Goes on from the reply: at once if it is ready, else when it comes.
  package func then(_ next: @escaping @Sendable (HTTPReply) throws -> Answer) -> Answer {
    switch self {
    case .ready(let reply): Answer { try next(reply) }
    case .failed: self
    case .pending(let work): .pending { try await next(work()).reply() }
    }
  }
}
