#if os(Linux) || os(macOS)
  internal import CCurl
  import Foundation
  import LocalResourcesCore

  /// libcurl's multi interface. One thread owns the multi handle and every easy handle; others only send it commands.
  final class CurlTransport: Transport {
    private let options: TransportOptions
    private let loop: CurlLoop

    init(options: TransportOptions) {
      self.options = options
      loop = CurlLoop(maxConnections: options.maxConnections)
    }

    deinit { loop.send(.close) }

    func send(_ request: HTTPRequest) async throws -> HTTPReply {
      if let field = request.headers.fields.first(where: { !$0.isValid }) {
        throw URLError(
          .badURL, "The header '\(Wording.printable(field.name))' holds a line break or is misnamed. Correct it.")
      }
      try Task.checkCancellation()
      let id = loop.newID()
      let incoming = IncomingReply(
        resume: { [loop] in loop.send(.resume(id)) }, abort: { [loop] in loop.send(.abort(id)) })
      loop.send(.start(CurlLoop.Job(id: id, request: request, options: options, incoming: incoming)))
      return try await incoming.reply().decoded()
    }
  }

  /// The thread that drives libcurl. `inbox` guards what other threads touch; the rest belongs to the thread.
  final class CurlLoop: @unchecked Sendable {
    struct Job {
      let id: Int
      let request: HTTPRequest
      let options: TransportOptions
      let incoming: IncomingReply
    }

    enum Command {
      case start(Job)
      case resume(Int)
      case abort(Int)
      /// Ends the thread once the transfers under way are done.
      case close
    }

    private struct Inbox {
      var commands: [Command] = []
      var lastID: Int = 0
      var multi: UnsafeMutableRawPointer?
    }

    private let inbox: Synchronized<Inbox> = .init(Inbox())
    private var transfers: [Int: CurlTransfer] = [:]
    private var ids: [UnsafeMutableRawPointer: Int] = [:]
    private var queue: ConnectionQueue<Job> = .init()
    private var isClosing: Bool = false

    init(maxConnections: Int) { queue.total = maxConnections }

    func newID() -> Int {
      inbox.withLock { inbox in
        inbox.lastID += 1
        return inbox.lastID
      }
    }

    /// The thread starts with the first transfer, so that an offline run never has one.
    func send(_ command: Command) {
      let failed: Job? = inbox.withLock { inbox in
        if let multi = inbox.multi {
          inbox.commands.append(command)
          curl_multi_wakeup(multi)
        } else if case .start(let job) = command {
          guard Curl.isInitialised, let multi = curl_multi_init() else { return job }
          inbox.multi = multi
          inbox.commands = [command]
          let thread = Thread { self.run() }
          thread.name = "LocalResources.curl"
          thread.start()
        }
        return nil
      }
      failed?.incoming.finish(.failure(URLError(.unknown, "libcurl could not start.")))
    }

    private func run() {
      guard let multi = inbox.withLock({ $0.multi }) else { return }
      Curl.blockBrokenPipes()
      ccurl_multi_set_long(multi, ccurl_MOPT_MAX_TOTAL_CONNECTIONS, queue.total)
      // Otherwise the cache shrinks with the number of transfers, and a burst closes its own connections.
      ccurl_multi_set_long(multi, ccurl_MOPT_MAXCONNECTS, 128)
      while true {
        let commands = inbox.withLock { inbox in
          defer { inbox.commands = [] }
          return inbox.commands
        }
        for command in commands { obey(command, multi: multi) }
        var running: Int32 = 0
        curl_multi_perform(multi, &running)
        var queued: Int32 = 0
        while let message = curl_multi_info_read(multi, &queued)?.pointee {
          guard message.msg == ccurl_MSG_DONE, let id = message.easy_handle.flatMap({ ids[$0] }) else { continue }
          // A small reply comes and ends in one turn.
          if transfers[id]?.isMultiplexed == true { release(queue.noteMultiplexed(id), multi: multi) }
          remove(id, multi: multi)?.finish(message.data.result)
        }
        for (id, transfer) in transfers where transfer.announce() && transfer.isMultiplexed {
          release(queue.noteMultiplexed(id), multi: multi)
        }
        if isClosing && transfers.isEmpty { break }
        curl_multi_poll(multi, nil, 0, 60_000, nil)
      }
      inbox.withLock { $0.multi = nil }
      curl_multi_cleanup(multi)
    }

    private func obey(_ command: Command, multi: UnsafeMutableRawPointer) {
      switch command {
      case .start(let job):
        if !queue.enter(
          job, id: job.id, in: ConnectionQueue.Lane(limit: job.request.connectionLimit, origin: Origin(job.request.url))
        ) {
          job.request.onProgress?(.queued(true))
        } else {
          start(job, multi: multi)
        }
      case .resume(let id):
        guard let code = transfers[id].map({ curl_easy_pause($0.easy, ccurl_PAUSE_CONT) }), code != ccurl_E_OK else {
          return
        }
        remove(id, multi: multi)?.finish(code)
      case .abort(let id): _ = remove(id, multi: multi)
      case .close: isClosing = true
      }
    }

    private func start(_ job: Job, multi: UnsafeMutableRawPointer) {
      guard let transfer = CurlTransfer(job.request, options: job.options, incoming: job.incoming),
        curl_multi_add_handle(multi, transfer.easy) == ccurl_M_OK
      else {
        job.incoming.finish(.failure(URLError(.unknown, "libcurl could not start a transfer.")))
        return release(queue.leave(job.id), multi: multi)
      }
      transfers[job.id] = transfer
      ids[transfer.easy] = job.id
    }

    private func release(_ waiting: [Job], multi: UnsafeMutableRawPointer) {
      for job in waiting {
        job.request.onProgress?(.queued(false))
        start(job, multi: multi)
      }
    }

    private func remove(_ id: Int, multi: UnsafeMutableRawPointer) -> CurlTransfer? {
      defer { release(queue.leave(id), multi: multi) }
      guard let transfer = transfers.removeValue(forKey: id) else { return nil }
      ids[transfer.easy] = nil
      curl_multi_remove_handle(multi, transfer.easy)
      return transfer
    }
  }

  extension URLError {
    private static let curlCodes: [(Code, [CURLcode])] = [
      (.unsupportedURL, [ccurl_E_UNSUPPORTED_PROTOCOL]),
      (.badURL, [ccurl_E_URL_MALFORMAT]),
      (.cannotFindHost, [ccurl_E_COULDNT_RESOLVE_HOST, ccurl_E_COULDNT_RESOLVE_PROXY]),
      (.cannotConnectToHost, [ccurl_E_COULDNT_CONNECT]),
      (.timedOut, [ccurl_E_OPERATION_TIMEDOUT]),
      (
        .networkConnectionLost,
        [
          ccurl_E_PARTIAL_FILE, ccurl_E_GOT_NOTHING, ccurl_E_SEND_ERROR, ccurl_E_RECV_ERROR, ccurl_E_HTTP2,
          ccurl_E_HTTP2_STREAM,
        ]
      ),
      (.badServerResponse, [ccurl_E_WEIRD_SERVER_REPLY, ccurl_E_WRITE_ERROR]),
      (.secureConnectionFailed, [ccurl_E_SSL_CONNECT_ERROR, ccurl_E_SSL_CIPHER, ccurl_E_SSL_CACERT_BADFILE]),
      (.serverCertificateUntrusted, [ccurl_E_PEER_FAILED_VERIFICATION, ccurl_E_SSL_ISSUER_ERROR]),
      (.clientCertificateRejected, [ccurl_E_SSL_CERTPROBLEM]),
      (.cancelled, [ccurl_E_ABORTED_BY_CALLBACK]),
    ]

    init(curl code: CURLcode, detail: String) {
      var mapped = Self.curlCodes.first { $0.1.contains(code) }?.0 ?? .unknown
      if mapped == .serverCertificateUntrusted && detail.contains("expired") { mapped = .serverCertificateHasBadDate }
      // libcurl has one code for a scheme that it lacks and for a reply that is not HTTP.
      if mapped == .unsupportedURL && detail.contains("HTTP") { mapped = .badServerResponse }
      self.init(mapped, Wording.printable(detail.isEmpty ? String(cString: curl_easy_strerror(code)) : detail.trimmed))
    }
  }
#endif
