#if os(Linux) || os(macOS)
  internal import CCurl
  import Foundation
  import LocalResources
  import LocalResourcesNetwork

  /// A connection that libcurl has made, through any proxy and with TLS for https. `lock` guards the handle.
  final class CurlChannel: ByteChannel, @unchecked Sendable {
    private(set) var descriptor: Int32 = -1
    private let easy: UnsafeMutableRawPointer
    private let lock: Synchronized<Void> = .init(())

    static func open(to origin: Origin, timeout: Int) async throws -> CurlChannel {
      let result = Promise<CurlChannel>()
      DispatchQueue.global().async { result.resolve(Result { try CurlChannel(to: origin, timeout: timeout) }) }
      return try await result.value()
    }

    private init(to origin: Origin, timeout: Int) throws {
      guard let easy = Curl.newHandle(for: origin.description) else {
        throw URLError(.unknown, "libcurl could not start.")
      }
      self.easy = easy
      ccurl_set_long(easy, ccurl_OPT_CONNECT_ONLY, 1)
      ccurl_set_long(easy, ccurl_OPT_HTTPPROXYTUNNEL, 1)
      ccurl_set_long(easy, ccurl_OPT_HTTP_VERSION, ccurl_HTTP_1_1)
      ccurl_set_long(easy, ccurl_OPT_CONNECTTIMEOUT, timeout)
      let code = use { curl_easy_perform(easy) }
      guard code == ccurl_E_OK else {
        let fix = code == ccurl_E_PEER_FAILED_VERIFICATION ? " To trust another authority, set `CURL_CA_BUNDLE`." : ""
        throw URLError(
          .cannotConnectToHost, "\(origin) cannot be reached: \(String(cString: curl_easy_strerror(code))).\(fix)")
      }
      descriptor = ccurl_active_socket(easy)
    }

    deinit { use { curl_easy_cleanup(easy) } }

    func receive(into buffer: UnsafeMutableRawBufferPointer) -> Int? {
      var count = 0
      let code = use { curl_easy_recv(easy, buffer.baseAddress, buffer.count, &count) }
      return code == ccurl_E_AGAIN ? 0 : code == ccurl_E_OK && count > 0 ? count : nil
    }

    func transmit(_ bytes: UnsafeRawBufferPointer) -> Int? {
      var count = 0
      let code = use { curl_easy_send(easy, bytes.baseAddress, bytes.count, &count) }
      return code == ccurl_E_AGAIN ? 0 : code == ccurl_E_OK ? count : nil
    }

    /// The handle owns the descriptor, and closes it.
    func release() {}

    private func use<Value>(_ call: () -> Value) -> Value {
      Curl.blockBrokenPipes()
      return lock.withLock { _ in call() }
    }
  }
#endif
