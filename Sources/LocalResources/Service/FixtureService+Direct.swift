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

  /// Decodes a JSON fixture, by its path inside one of the service's folders. The journal does not see it.
  public func decode<Value: Decodable>(_ type: Value.Type, from path: String, decoder: JSONDecoder = JSONDecoder())
    throws -> Value
  {
    let store: FixtureStore = pipeline.store
    let match: Match = try store.file(at: path)
    let file: FixtureFile = match.files[0]
    try pipeline.files.usage.note(file.path, in: match.root, of: store)
    let loaded: LoadedFixture = try store.consistently { try file.load() }
    guard loaded.recipe?.isPatch != true else {
      throw FixtureError("\(Wording.printable(file.path)) is a patch. Request its URL, and decode the reply.")
    }
    let values = TemplateValues(
      request: HTTPRequest(url: URL(fileURLWithPath: "/")), path: [:], now: pipeline.files.now)
    let body: Data = try (loaded.recipe?.reply(with: values) ?? loaded.reply).body.stored()
    return try decoder.decode(type, from: Data(TextFile.decode(body, name: file.path).utf8), name: file.path)
  }

  /// The file that a GET for `url` ends at, for image decoders, `AVPlayer` and others that take a file.
  ///
  /// Stored redirects are followed. Stubs and the network are not asked, and no sequence moves on. The reply of a
  /// template, a patch or a placeholder is put in a temporary file, which lasts as long as the service.
  /// - Throws: A `URLError` that explains the miss.
  public func fileURL(for url: URL) throws -> URL {
    let store: FixtureStore = pipeline.store
    let last: Synchronized<Composition?> = .init(nil)
    let follower = RedirectFollower(secrets: client.secrets) { [files = pipeline.files] request in
      let key = try RequestKey(request, rules: store.rules)
      guard let found = try store.consistently({ try Composition(for: request, key: key, in: store, now: files.now) })
      else { throw MissReport(url: request.url, key: key, store: store).error }
      for match in found.matches { try files.usage.note(match.files[0].path, in: match.root, of: store) }
      last.withLock { $0 = found }
      return .ready(found.reply)
    }
    switch (follower.follow(HTTPRequest(url: url)), last.current) {
    case (.ready(let reply), let found?):
      let path: String = found.matches.first?.files[0].path ?? ""
      guard reply.status < 300 else {
        throw URLError(
          .badServerResponse, "\(Wording.printable(path)) is a reply with status \(reply.status), not the resource.")
      }
      return URL(fileURLWithPath: found.isStored ? path : try madeFiles.path(holding: reply), isDirectory: false)
    case (.failed(let cause), _):
      let error = URLError(wrapping: cause)
      pipeline.journal.noteIfProblem(error)
      throw error
    default: throw URLError(.unknown, "Stored redirects never wait.")
    }
  }
}
