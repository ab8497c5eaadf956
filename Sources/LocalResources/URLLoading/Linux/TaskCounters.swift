#if canImport(FoundationNetworking)
  import Foundation

  // Foundation keeps a task's counts, progress and current request only for its own protocols. All of this runs on
  // the task's queue.
  extension TaskGuard {
    func note(_ response: HTTPURLResponse) {
      internals.stateQueue[task].sync { internals.response[task] = response }
      internals.bytesToReceive[task] = response.expectedContentLength
    }

    func note(currentRequest request: URLRequest) {
      internals.stateQueue[task].sync { internals.currentRequest[task] = request }
    }

    func note(sent: Int64, of total: Int64) {
      internals.stateQueue[task].sync { internals.bytesSent[task] = sent }
      internals.bytesToSend[task] = total
      updateProgress()
    }

    /// Returns the total so far.
    @discardableResult
    func note(received count: Int) -> Int64 {
      internals.stateQueue[task].sync {
        internals.bytesReceived[task] += Int64(count)
        return internals.bytesReceived[task]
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
