/// Values that wait for their one reader, in order.
package final class Inbox<Value: Sendable>: Sendable {
  private let state: Synchronized<(values: ArraySlice<Value>, reader: Promise<Void>?)> = .init(([], nil))

  package init() {}

  package func put(_ value: Value) {
    let reader = state.withLock { state in
      state.values.append(value)
      return state.reader.take()
    }
    reader?.fulfil(())
  }

  /// Nil if none is waiting.
  package func take() -> Value? { state.withLock { $0.values.popFirst() } }

  package func next() async throws -> Value {
    while true {
      let arrival = Promise<Void>()
      let value = state.withLock { state in
        if state.values.isEmpty { state.reader = arrival }
        return state.values.popFirst()
      }
      if let value { return value }
      try await arrival.value()
    }
  }
}

/// What a test sends: to every connection that is open, or if there is none, to the next that opens.
package final class Broadcast<Value: Sendable>: Sendable {
  private struct State {
    var unsent: ArraySlice<(value: Value, isLast: Bool)> = []
    var readers: [Inbox<Value>] = []
    var joinCount: Int = 0
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  /// - Parameter isLast: Whether it ends the connections that get it.
  package func send(_ value: Value, isLast: Bool = false) {
    state.withLock { state in
      if state.readers.isEmpty { state.unsent.append((value, isLast)) }
      for reader in state.readers { reader.put(value) }
      if isLast { state.readers = [] }
    }
  }

  package func join() -> Inbox<Value> {
    let reader = Inbox<Value>()
    state.withLock { state in
      state.joinCount += 1
      while let (value, isLast) = state.unsent.popFirst() {
        reader.put(value)
        if isLast { return }
      }
      state.readers.append(reader)
    }
    return reader
  }

  package func leave(_ reader: Inbox<Value>) { state.withLock { $0.readers.removeAll { $0 === reader } } }

  package func waitForConnections(_ count: Int, timeout: Duration) async throws {
    guard try await !Polling.wait(timeout: timeout, until: { state.current.joinCount >= count }) else { return }
    throw FixtureError(
      "\(state.current.joinCount) of \(count) connections came in \(timeout). Check the pattern against the journal.")
  }
}
