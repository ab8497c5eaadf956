#if canImport(FoundationNetworking)
  import Foundation

  // Foundation keeps a task's counts, progress and current request only for its own protocols. All of this runs on
  // the task's queue.
  extension TaskGuard {
    func note(_ response: HTTPURLResponse) {
      fields.stateQueue[task].sync { fields.response[task] = response }
      fields.bytesToReceive[task] = response.expectedContentLength
    }

    func note(currentRequest request: URLRequest) throws {
      let field: PrivateField<URLSessionTask, URLRequest?> = try internals.currentRequest.get()
      fields.stateQueue[task].sync { field[task] = request }
    }

    /// A request with a body has failed before this, if the counters have gone.
    func note(sent: Int64, of total: Int64) {
      guard case .success(let counters) = internals.uploadCounters else { return }
      fields.stateQueue[task].sync { counters.sent[task] = sent }
      counters.toSend[task] = total
      updateProgress()
    }

    /// Returns the total so far.
    @discardableResult
    func note(received count: Int) -> Int64 {
      fields.stateQueue[task].sync {
        fields.bytesReceived[task] += Int64(count)
        return fields.bytesReceived[task]
      }
    }

    func updateProgress(isFinal: Bool = false) {
      let done: Int64 = task.countOfBytesSent + task.countOfBytesReceived
      let expected: Int64 = task.countOfBytesExpectedToReceive
      let (sum, overflowed): (Int64, Bool) = expected.addingReportingOverflow(task.countOfBytesExpectedToSend)
      let total: Int64 = isFinal ? max(done, 1) : expected < 0 || overflowed ? -1 : max(sum, done)
      if task.progress.totalUnitCount != total { task.progress.totalUnitCount = total }
      task.progress.completedUnitCount = isFinal ? total : done
    }
  }
#endif
