import Foundation
import LocalResourcesNetwork

extension FixtureService {
  /// Answers a request with no `URLSession` involved. Redirects are followed, and cookies are kept.
  /// - Throws: `URLError`.
  public func data(for request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    guard let url = request.url else { throw URLError(.badURL, "The request has no URL.") }
    let (body, head) = try await DirectLoader.load(request, by: client)
    #if canImport(FoundationNetworking)
      return (body, try Internals.shared.response(from: head, for: url))
    #else
      return (body, try head.response(for: url))
    #endif
  }

  /// Answers a GET with no `URLSession` involved.
  /// - Throws: `URLError`.
  public func data(from url: URL) async throws -> (Data, HTTPURLResponse) { try await data(for: URLRequest(url: url)) }

  /// Decodes a JSON fixture, by its path inside one of the service's folders. The journal does not see it.
  public func decode<Value: Decodable>(_ type: Value.Type, from path: String, decoder: JSONDecoder = JSONDecoder())
    throws -> Value
  {
    let store = pipeline.store
    let match = try store.file(at: path)
    let file = match.files[0]
    try pipeline.files.usage.note(file.path, in: match.root, of: store)
    let loaded = try store.consistently { try file.load() }
    guard loaded.recipe?.isPatch != true else {
      throw FixtureError("\(Wording.printable(file.path)) is a patch. Request its URL, and decode the reply.")
    }
    let values = TemplateValues(
      request: HTTPRequest(url: URL(fileURLWithPath: "/")), path: [:], now: pipeline.files.now)
    let body = try (loaded.recipe?.reply(with: values) ?? loaded.reply).body.stored()
    return try decoder.decode(type, from: Data(TextFile.decode(body, name: file.path).utf8), name: file.path)
  }

  /// The file that a GET for `url` ends at, for image decoders, `AVPlayer` and others that take a file.
  ///
  /// Redirects are followed. The network is not asked, nothing waits, and no sequence moves on. The reply of a stub, a
  /// template, a patch or a placeholder is put in a temporary file, which lasts as long as the service.
  /// - Throws: A `URLError` that explains the miss.
  public func fileURL(for url: URL) throws -> URL {
    let last = Synchronized<Resolution?>(nil)
    let follower = RedirectFollower(secrets: client.secrets) { [pipeline] request in
      let found = try pipeline.look(at: request)
      for match in found.matches {
        try pipeline.files.usage.note(match.files[0].path, in: match.root, of: pipeline.store)
      }
      last.withLock { $0 = found }
      return .ready(found.reply)
    }
    do {
      if case .failed(let error) = follower.follow(HTTPRequest(url: url)) { throw error }
      guard let found = last.current, found.reply.status < 300 else {
        let source = Wording.printable(last.current?.matches.first?.files[0].path ?? "A stub")
        let status = last.current?.reply.status ?? 0
        throw URLError(.badServerResponse, "\(source) is a reply with status \(status), not the resource.")
      }
      return URL(fileURLWithPath: try found.storedFile ?? madeFiles.path(holding: found.reply), isDirectory: false)
    } catch {
      let error = URLError(wrapping: error)
      pipeline.journal.noteIfProblem(error)
      throw error
    }
  }
}

/// Temporary files for the replies that no fixture holds as they are. They go when the service does.
final class MadeFiles: Sendable {
  /// By the bytes themselves, since a `Data` hashes only its first few.
  private let paths: Synchronized<[[UInt8]: String]> = .init([:])

  deinit { for path in paths.current.values { unlink(path) } }

  func path(holding reply: HTTPReply) throws -> String {
    let body = try reply.body.stored()
    return try paths.withLock { paths in
      if let known = paths[Array(body)] { return known }
      let file = try NewFile.closedTemporary(ext: MediaType.fileExtension(for: reply.headers["Content-Type"]))
      do { try file.appendAndClose(body) } catch {
        file.discard()
        throw error
      }
      paths[Array(body)] = file.path
      return file.path
    }
  }
}
