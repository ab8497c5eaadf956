#if os(Linux) || os(macOS)
  internal import CCurl
  import Foundation
  import LocalResourcesCore

  /// What every user of libcurl must do alike.
  package enum Curl {
    /// Before 7.84 two threads may not set it up at once.
    static let isInitialised: Bool = ccurl_global_init() == ccurl_E_OK

    /// - Parameter certificateFile: Instead of `CURL_CA_BUNDLE` and `SSL_CERT_FILE`.
    package static func newHandle(for url: String, certificateFile: String? = nil) -> UnsafeMutableRawPointer? {
      guard isInitialised, let easy = curl_easy_init() else { return nil }
      ccurl_set_string(easy, ccurl_OPT_URL, url)
      ccurl_set_long(easy, ccurl_OPT_NOSIGNAL, 1)
      // The curl command reads these variables; the library does not.
      let environment: Environment = .process
      if let file = certificateFile ?? environment["CURL_CA_BUNDLE"] ?? environment["SSL_CERT_FILE"] {
        ccurl_set_string(easy, ccurl_OPT_CAINFO, file)
      }
      if let folder = environment["SSL_CERT_DIR"] { ccurl_set_string(easy, ccurl_OPT_CAPATH, folder) }
      return easy
    }

    /// For each thread that uses a handle. Before 7.87 libcurl lets OpenSSL raise SIGPIPE, which would end the process.
    /// Blocked, it is a failed write.
    package static func blockBrokenPipes() {
      var brokenPipe = sigset_t()
      sigemptyset(&brokenPipe)
      sigaddset(&brokenPipe, SIGPIPE)
      pthread_sigmask(SIG_BLOCK, &brokenPipe, nil)
    }
  }

  /// One easy handle. It lives and dies on the loop's thread.
  final class CurlTransfer {
    private static let headerLimit: Int = 1 << 20
    /// libcurl works these out from the body that it really sends.
    private static let ownHeaders: [String] = ["Content-Length", "Transfer-Encoding", "Accept-Encoding", "Expect"]

    let easy: UnsafeMutableRawPointer
    /// Whether the reply came by HTTP/2 or later.
    private(set) var isMultiplexed: Bool = false
    private let request: HTTPRequest
    private let incoming: IncomingReply
    private let errorText: UnsafeMutablePointer<CChar> = .allocate(capacity: ccurl_ERROR_SIZE)
    private var headerList: UnsafeMutablePointer<curl_slist>?
    private var head: HTTPReply = .init(status: 0)
    private var headerBytes: Int = 0
    private var isHeadComplete: Bool = false
    private var hasNews: Bool = false
    private var sent: Int = 0
    private var admits: (@Sendable (URL, UnsafeRawPointer) -> Bool)?
    private var addressCounts: (admitted: Int, refused: Int) = (0, 0)

    init?(_ request: HTTPRequest, options: TransportOptions, incoming: IncomingReply) {
      errorText.pointee = 0
      guard let easy = Curl.newHandle(for: request.url.absoluteString, certificateFile: options.certificateFile) else {
        return nil
      }
      self.easy = easy
      self.request = request
      self.incoming = incoming
      ccurl_set_pointer(easy, ccurl_OPT_ERRORBUFFER, errorText)
      ccurl_allow_only_http(easy)
      ccurl_set_long(easy, ccurl_OPT_SUPPRESS_CONNECT_HEADERS, 1)
      ccurl_set_long(easy, ccurl_OPT_BUFFERSIZE, 100 << 10)
      // Waiting to share an HTTP/2 connection pays only with TLS, where the handshake tells at once whether it can be.
      if request.url.scheme?.equalsIgnoringCase("https") == true { ccurl_set_long(easy, ccurl_OPT_PIPEWAIT, 1) }
      apply(options)
      setMethodAndHeaders()
      setCallbacks()
    }

    deinit {
      curl_easy_cleanup(easy)
      curl_slist_free_all(headerList)
      errorText.deallocate()
    }

    /// Tells the reader what this turn of the loop brought, and returns whether that was anything. A small reply is
    /// whole by then, and takes one hop.
    @discardableResult
    func announce() -> Bool {
      guard hasNews else { return false }
      hasNews = false
      if isHeadComplete { incoming.receive(head: head) }
      incoming.flush()
      return true
    }

    func finish(_ code: CURLcode) {
      guard code == ccurl_E_OK && isHeadComplete else {
        announce()
        return incoming.finish(.failure(error(for: code)))
      }
      incoming.finish(.success(()))
      incoming.receive(head: head)
    }

    private func error(for code: CURLcode) -> URLError {
      if addressCounts.refused > 0 && addressCounts.admitted == 0 {
        return URLError(.dataNotAllowed, "The host's address is not allowed.")
      }
      let tunnelStatus = ccurl_tunnel_status(easy)
      guard tunnelStatus < 300 else {
        let fix = tunnelStatus == 407 ? "Give it a login, as in http://user:password@proxy" : "Check its rules"
        return URLError(.cannotConnectToHost, "The proxy answered \(tunnelStatus) when asked for a tunnel. \(fix).")
      }
      // libcurl takes a connection that closes inside the headers for a whole reply.
      guard code != ccurl_E_OK else { return URLError(.networkConnectionLost, "The reply broke off in its headers.") }
      return URLError(curl: code, detail: String(cString: errorText))
    }

    private func apply(_ options: TransportOptions) {
      ccurl_set_string(easy, ccurl_OPT_USERAGENT, options.userAgent)
      if let proxy = options.proxy {
        ccurl_set_string(easy, ccurl_OPT_PROXY, proxy(request.url) ?? "")
        ccurl_set_string(easy, ccurl_OPT_NOPROXY, "")
      }
      if let file = options.netrcFile {
        ccurl_set_long(easy, ccurl_OPT_NETRC, ccurl_NETRC_OPTIONAL)
        ccurl_set_string(easy, ccurl_OPT_NETRC_FILE, file)
      }
      if let seconds = options.stallTimeout {
        ccurl_set_long(easy, ccurl_OPT_CONNECTTIMEOUT, seconds)
        ccurl_set_long(easy, ccurl_OPT_LOW_SPEED_LIMIT, 1)
        ccurl_set_long(easy, ccurl_OPT_LOW_SPEED_TIME, seconds)
      }
      admits = options.admits
      if admits != nil {
        ccurl_set_pointer(easy, ccurl_OPT_OPENSOCKETDATA, Unmanaged.passUnretained(self).toOpaque())
        ccurl_set_socket_callback(easy) { context, _, peer in CurlTransfer.from(context).openSocket(to: peer) }
      }
    }

    private func openSocket(to peer: UnsafeMutablePointer<curl_sockaddr>) -> curl_socket_t {
      guard admits?(request.url, ccurl_address(peer)) == true else {
        addressCounts.refused += 1
        return ccurl_SOCKET_BAD
      }
      addressCounts.admitted += 1
      return socket(peer.pointee.family, peer.pointee.socktype, peer.pointee.protocol)
    }

    private func setMethodAndHeaders() {
      var lines = request.headers.fields.filter {
        !Self.ownHeaders.contains(where: $0.name.equalsIgnoringCase)
      }
      .map { $0.value.isEmpty ? $0.name + ";" : $0.name + ": " + $0.value }
      // A part of an encoded body cannot be decoded.
      let wantsIdentity = request.headers["Range"] != nil || request.headers["Accept-Encoding"] == "identity"
      lines.append("Accept-Encoding: " + (wantsIdentity ? "identity" : ContentCoding.accepted))
      if request.method == "HEAD" {
        ccurl_set_long(easy, ccurl_OPT_NOBODY, 1)
      } else if request.method != "GET" || !request.body.isEmpty {
        ccurl_set_string(easy, ccurl_OPT_CUSTOMREQUEST, request.method)
        if !request.body.isEmpty || ["POST", "PUT", "PATCH"].contains(request.method) {
          ccurl_set_long(easy, ccurl_OPT_UPLOAD, 1)
          ccurl_set_size(easy, ccurl_OPT_INFILESIZE_LARGE, curl_off_t(request.body.count))
          lines.append("Expect:")
        }
      }
      for line in lines { headerList = curl_slist_append(headerList, line) }
      ccurl_set_pointer(easy, ccurl_OPT_HTTPHEADER, headerList)
    }

    private func setCallbacks() {
      for option in [ccurl_OPT_HEADERDATA, ccurl_OPT_WRITEDATA, ccurl_OPT_READDATA, ccurl_OPT_SEEKDATA] {
        ccurl_set_pointer(easy, option, Unmanaged.passUnretained(self).toOpaque())
      }
      ccurl_set_data_callback(easy, ccurl_OPT_HEADERFUNCTION) { bytes, _, count, context in
        CurlTransfer.from(context).receiveHeader(UnsafeRawBufferPointer(start: bytes, count: count)) ? count : 0
      }
      ccurl_set_data_callback(easy, ccurl_OPT_WRITEFUNCTION) { bytes, _, count, context in
        CurlTransfer.from(context).receiveBody(UnsafeRawBufferPointer(start: bytes, count: count))
          ? count : ccurl_WRITEFUNC_PAUSE
      }
      ccurl_set_data_callback(easy, ccurl_OPT_READFUNCTION) { bytes, _, count, context in
        CurlTransfer.from(context).sendBody(into: UnsafeMutableRawBufferPointer(start: bytes, count: count))
      }
      // libcurl rewinds when a connection that it reused turns out to be closed.
      ccurl_set_seek_callback(easy) { context, offset, _ in
        CurlTransfer.from(context).sent = Int(offset)
        return ccurl_SEEKFUNC_OK
      }
    }

    private static func from(_ context: UnsafeMutableRawPointer) -> CurlTransfer {
      Unmanaged<CurlTransfer>.fromOpaque(context).takeUnretainedValue()
    }

    private func receiveHeader(_ bytes: UnsafeRawBufferPointer) -> Bool {
      headerBytes += bytes.count
      guard headerBytes <= Self.headerLimit else { return false }
      guard !isHeadComplete, let start = bytes.baseAddress?.assumingMemoryBound(to: CChar.self) else { return true }
      var length = bytes.count
      while length > 0 && UInt8(bitPattern: start[length - 1]).isSpace { length -= 1 }
      if length == 0 {
        isHeadComplete = head.status >= 200
        hasNews = true
      } else if length > 5 && strncmp(start, "HTTP/", 5) == 0 {
        isMultiplexed = strncmp(start, "HTTP/1", 6) != 0
        head = HTTPReply(
          status: String(bytes: start, count: length).pieces(separatedBy: " ").dropFirst().first?.wholeNumber ?? 0)
      } else if UInt8(bitPattern: start.pointee).isSpace, let last = head.headers.fields.popLast() {
        head.headers.append(last.name, last.value + " " + String(bytes: start, count: length).trimmed)
      } else if let field = HTTPHeaders.Field(bytes: start, count: length) {
        head.headers.fields.append(field)
      }
      return true
    }

    private func receiveBody(_ bytes: UnsafeRawBufferPointer) -> Bool {
      hasNews = true
      guard !incoming.pauseIfFull() else { return false }
      incoming.append(bytes)
      return true
    }

    private func sendBody(into buffer: UnsafeMutableRawBufferPointer) -> Int {
      let count = min(buffer.count, request.body.count - sent)
      guard count > 0 else { return 0 }
      let start = request.body.startIndex + sent
      request.body.copyBytes(to: buffer, from: start..<start + count)
      sent += count
      request.onProgress?(.sent(sent))
      return count
    }
  }
#endif
