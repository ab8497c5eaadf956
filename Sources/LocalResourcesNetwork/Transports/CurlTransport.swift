#if canImport(CCurl)
  internal import CCurl
  import Foundation
  import LocalResourcesCore

  /// libcurl's multi interface. One thread owns the multi handle and every easy handle; others only send it commands.
  final class CurlTransport: Transport {
    private let options: TransportOptions
    private let loop: CurlLoop = .init()

    init(options: TransportOptions) { self.options = options }

    deinit { loop.send(.close) }

    func send(_ request: HTTPRequest) async throws -> HTTPReply {
      if let field = request.headers.fields.first(where: { !$0.isValid }) {
        throw URLError(
          .badURL, "The header '\(Wording.printable(field.name))' holds a line break or is misnamed. Correct it.")
      }
      try Task.checkCancellation()
      let id: Int = loop.newID()
      let incoming = IncomingReply(
        resume: { [loop] in loop.send(.resume(id)) }, abort: { [loop] in loop.send(.abort(id)) })
      loop.send(.start(CurlLoop.Job(id: id, request: request, options: options, incoming: incoming)))
      return try await incoming.reply().decoded()
    }
  }
#endif
