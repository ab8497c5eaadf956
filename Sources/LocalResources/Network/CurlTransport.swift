#if canImport(CCurl)
  internal import CCurl
  import Foundation

  /// libcurl's multi interface. One thread owns the multi handle and every easy handle; others only send it commands.
  package final class CurlTransport: Transport {
    package struct Options: Sendable {
      /// Instead of `http_proxy`, `https_proxy` and `all_proxy`, which libcurl reads itself.
      package var proxy: String?
      /// Instead of `CURL_CA_BUNDLE` and `SSL_CERT_FILE`.
      package var certificateFile: String?
      /// A netrc file to take credentials from.
      package var netrcFile: String?
      /// In seconds, for connecting and for a transfer that stands still.
      package var stallTimeout: Int?
      package var userAgent: String = "LocalResources"
      /// Asked before each new connection, with the `sockaddr` that it would go to, perhaps a proxy's. If it admits
      /// none, the request fails with `dataNotAllowed`.
      package var admits: (@Sendable (URL, UnsafeRawPointer) -> Bool)?

      package init() {}
    }

    package static let shared: CurlTransport = CurlTransport()

    private let options: Options
    private let loop: CurlLoop = CurlLoop()

    package init(options: Options = Options()) { self.options = options }

    deinit { loop.send(.close) }

    package func send(_ request: HTTPRequest) async throws -> HTTPReply {
      if let field = request.headers.fields.first(where: { !$0.isValid }) {
        throw URLError(
          .badURL, "The header '\(Wording.printable(field.name))' holds a line break or is misnamed. Correct it.")
      }
      try Task.checkCancellation()
      let id: Int = loop.newID()
      let incoming: IncomingReply = IncomingReply(
        resume: { [loop] in loop.send(.resume(id)) }, abort: { [loop] in loop.send(.abort(id)) })
      loop.send(.start(id, request, options, incoming))
      return try await incoming.reply()
    }
  }
#endif
