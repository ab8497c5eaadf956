#if canImport(FoundationNetworking)
  import Foundation

  // Foundation keeps a task's counts, progress and current request only for its own protocols. All of this runs on
  // the task's queue.
  extension TaskGuard {
    /// - Parameter received: The size of a body that comes with it.
    func note(_ response: HTTPURLResponse, received: Int64 = 0) {
      refusal = response.statusCode == 401 ? response as? UnchallengedResponse : nil
      fields.stateQueue[task].sync {
        fields.response[task] = response
        fields.bytesReceived[task] += received
      }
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
    func note(received count: Int) -> Int64 {
      fields.stateQueue[task].sync {
        fields.bytesReceived[task] += Int64(count)
        return fields.bytesReceived[task]
      }
    }

    func updateProgress() {
      let done: Int64 = task.countOfBytesSent + task.countOfBytesReceived
      let expected: Int64 = task.countOfBytesExpectedToReceive
      let (sum, overflowed): (Int64, Bool) = expected.addingReportingOverflow(task.countOfBytesExpectedToSend)
      setProgress(done, of: expected < 0 || overflowed ? -1 : max(sum, done))
    }

    /// - Parameter bytes: Those sent and received.
    func completeProgress(bytes: Int64) { setProgress(max(bytes, 1), of: max(bytes, 1)) }

    private func setProgress(_ done: Int64, of total: Int64) {
      let progress: Progress = task.progress
      if progress.totalUnitCount != total { progress.totalUnitCount = total }
      progress.completedUnitCount = done
    }
  }
#endif
