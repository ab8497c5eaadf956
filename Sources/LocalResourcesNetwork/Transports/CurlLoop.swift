#if canImport(CCurl)
  internal import CCurl
  import Foundation
  import LocalResourcesCore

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

    private static let isInitialised: Bool = ccurl_global_init() == ccurl_E_OK

    private let inbox: Synchronized<Inbox> = .init(Inbox())
    private var transfers: [Int: CurlTransfer] = [:]
    private var ids: [UnsafeMutableRawPointer: Int] = [:]
    private var queue: ConnectionQueue<Job> = .init()
    private var isClosing: Bool = false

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
          guard Self.isInitialised, let multi = curl_multi_init() else { return job }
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
      // Before 7.87 libcurl lets OpenSSL raise SIGPIPE, which would end the process. Blocked, it is a failed write.
      var brokenPipe = sigset_t()
      sigemptyset(&brokenPipe)
      sigaddset(&brokenPipe, SIGPIPE)
      pthread_sigmask(SIG_BLOCK, &brokenPipe, nil)
      // A connection takes up to three descriptors while its name is resolved, and the app needs some too.
      let total: Int = max(sysconf(Int32(_SC_OPEN_MAX)) / 5, 8)
      ccurl_multi_set_long(multi, ccurl_MOPT_MAX_TOTAL_CONNECTIONS, total)
      queue.total = total
      // Otherwise the cache shrinks with the number of transfers, and a burst closes its own connections.
      ccurl_multi_set_long(multi, ccurl_MOPT_MAXCONNECTS, 128)
      while true {
        let commands: [Command] = inbox.withLock { inbox in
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
#endif
