import Foundation
import LocalResourcesNetwork

extension FixtureService {
  /// Answers a request with no `URLSession` involved. Redirects are followed, and cookies are kept.
  /// - Throws: `URLError`.
  public func data(for request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    guard let url = request.url else { throw URLError(.badURL, "The request has no URL.") }
    let (body, head): DirectLoader.Loaded = try await DirectLoader.load(request, by: client)
    #if canImport(FoundationNetworking)
      return (body, try Internals.shared.response(from: head, for: url))
    #else
      return (body, try head.response(for: url))
    #endif
  }

  /// Answers a GET with no `URLSession` involved.
  /// - Throws: `URLError`.
  public func data(from url: URL) async throws -> (Data, HTTPURLResponse) { try await data(for: URLRequest(url: url)) }

  /// The file that a GET for `url` ends at, for image decoders, `AVPlayer` and others that take a file.
  ///
  /// Stored redirects are followed. Stubs and the network are not asked, and no sequence moves on.
  /// - Throws: A `URLError` that explains the miss.
  public func fileURL(for url: URL) throws -> URL {
    let store: FixtureStore = pipeline.store
    let lastPath = Synchronized("")
    let follower = RedirectFollower(secrets: client.secrets) { [usage = pipeline.files.usage] request in
      let key = try RequestKey(request, rules: store.rules)
      return try store.consistently {
        guard let match = try store.resolve(key) else {
          throw MissReport(url: request.url, key: key, store: store).error
        }
        lastPath.withLock { $0 = match.files[0].path }
        try usage.note(match.files[0].path, in: match.root, of: store)
        return .ready(try match.files[0].load().reply)
      }
    }
    switch follower.follow(HTTPRequest(url: url)) {
    case .ready(let reply) where reply.status < 300: return URL(fileURLWithPath: lastPath.current, isDirectory: false)
    case .ready(let reply):
      let shown: String = Wording.printable(lastPath.current)
      throw URLError(.badServerResponse, "\(shown) is a reply with status \(reply.status), not the resource.")
    case .failed(let cause):
      let error = URLError(wrapping: cause)
      pipeline.journal.noteIfProblem(error)
      throw error
    case .pending: throw URLError(.unknown, "Stored redirects never wait.")
    }
  }
}
