#if canImport(CCurl)
  internal import CCurl
  import Foundation

  /// The thread that drives libcurl. `inbox` guards what other threads touch; `transfers` belongs to the thread.
  final class CurlLoop: @unchecked Sendable {
    enum Command {
      case start(Int, HTTPRequest, CurlTransport.Options, IncomingReply)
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

    private static let isInitialised: Bool = ccurl_global_init() == CURLE_OK

    private let inbox: Locked<Inbox> = Locked(Inbox())
    private var transfers: [Int: CurlTransfer] = [:]
    private var ids: [UnsafeMutableRawPointer: Int] = [:]
    private var isClosing: Bool = false

    func newID() -> Int {
      inbox.withLock { inbox in
        inbox.lastID += 1
        return inbox.lastID
      }
    }

    /// The thread starts with the first transfer, so that an offline run never has one.
    func send(_ command: Command) {
      inbox.withLock { inbox in
        if let multi = inbox.multi {
          inbox.commands.append(command)
          curl_multi_wakeup(multi)
        } else if case .start(_, _, _, let incoming) = command {
          guard Self.isInitialised, let multi = curl_multi_init() else {
            return incoming.finish(.failure(URLError(.unknown, "libcurl could not start.")))
          }
          (inbox.multi, inbox.commands) = (multi, [command])
          let thread: Thread = Thread { self.run() }
          thread.name = "LocalResources.curl"
          thread.start()
        }
      }
    }

    private func run() {
      guard let multi = inbox.withLock({ $0.multi }) else { return }
      // Otherwise the cache shrinks with the number of transfers, and a burst closes its own connections.
      ccurl_multi_set_long(multi, CURLMOPT_MAXCONNECTS, 128)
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
          guard message.msg == CURLMSG_DONE, let id = message.easy_handle.flatMap({ ids[$0] }) else { continue }
          remove(id, multi: multi)?.finish(message.data.result)
        }
        for transfer in transfers.values { transfer.announce() }
        if isClosing && transfers.isEmpty { break }
        curl_multi_poll(multi, nil, 0, 60_000, nil)
      }
      inbox.withLock { $0.multi = nil }
      curl_multi_cleanup(multi)
    }

    private func obey(_ command: Command, multi: UnsafeMutableRawPointer) {
      switch command {
      case .start(let id, let request, let options, let incoming):
        guard let transfer = CurlTransfer(request, options: options, incoming: incoming),
          curl_multi_add_handle(multi, transfer.easy) == CURLM_OK
        else { return incoming.finish(.failure(URLError(.unknown, "libcurl could not start a transfer."))) }
        transfers[id] = transfer
        ids[transfer.easy] = id
      case .resume(let id):
        guard let code = transfers[id].map({ curl_easy_pause($0.easy, CURLPAUSE_CONT) }), code != CURLE_OK else {
          return
        }
        remove(id, multi: multi)?.finish(code)
      case .abort(let id): _ = remove(id, multi: multi)
      case .close: isClosing = true
      }
    }

    private func remove(_ id: Int, multi: UnsafeMutableRawPointer) -> CurlTransfer? {
      guard let transfer = transfers.removeValue(forKey: id) else { return nil }
      ids[transfer.easy] = nil
      curl_multi_remove_handle(multi, transfer.easy)
      return transfer
    }
  }
#endif
