#if canImport(FoundationNetworking)
  import Foundation

  /// What a data delegate says about a response. Only its completion handler holds this.
  final class ResponseDecision: Sendable {
    private let task: URLSessionDataTask
    private let made: Promise<Void>

    init(about task: URLSessionDataTask, fulfilling made: Promise<Void>) {
      self.task = task
      self.made = made
    }

    func make(_ disposition: URLSession.ResponseDisposition) {
      if disposition == .cancel { task.cancel() }
      made.fulfil(())
    }

    /// Foundation's own default drops the handler without calling it, and so may code that was written for Linux.
    deinit { made.fulfil(()) }
  }
#endif
