import Foundation
import LocalResourcesCore

/// Carries one request from its start to its last byte, whichever way it came in. It keeps the time, and can be
/// aborted from any thread.
package final class RequestRunner: Sendable {
  /// In seconds. Zero or less is no limit.
  package struct Timeouts: Sendable {
    /// The longest wait for the next sign of life.
    var idle: TimeInterval
    var total: TimeInterval

    package init(idle: TimeInterval = 0, total: TimeInterval = 0) {
      self.idle = idle
      self.total = total
    }
  }

  private struct State {
    var isOver: Bool = false
    var abortedBy: URLError?
    var task: Task<Void, Never>?
    var body: (any BodyStream)?
    var receiver: (any ReplyReceiver)?
    var observer: (@Sendable (URLError) -> Void)?
    var timer: (any DispatchSourceTimer)?
    var lastSign: DispatchTime = .distantFuture
    var pauses: Int = 0
  }

  private static let timerQueue: DispatchQueue = .init(label: "LocalResources.timeouts")
  /// A year. Longer limits would overflow the clock.
  private static let longest: TimeInterval = 365 * 24 * 3600

  /// The one whose reply the task is reading.
  @TaskLocal private static var current: RequestRunner?

  package let method: String
  package let url: URL
  private let running: RunningRequests
  private let state: Synchronized<State> = .init(State())

  /// The service counts as loading from now until ``end()`` or ``abort(_:)``.
  package init(method: String, url: URL, running: RunningRequests) {
    self.method = method
    self.url = url
    self.running = running
    running.add(self)
  }

  /// Hands the reply to `receiver`: at once if it is ready and the receiver will have it so, else from a task.
  package func run(_ answer: Answer, for receiver: any ReplyReceiver, timeouts: Timeouts = Timeouts()) {
    let earlierAbort = state.withLock { state in
      if !state.isOver { state.receiver = receiver }
      return state.abortedBy
    }
    if let earlierAbort {
      noteCallerGot(earlierAbort)
      return receiver.fail(earlierAbort)
    }
    do {
      if case .failed(let error) = answer { throw error }
      if case .ready(let reply) = answer, try receiver.takeAtOnce(reply) { return }
    } catch {
      return abort(URLError(wrapping: error))
    }
    state.withLock { state in
      guard !state.isOver else { return }
      state.lastSign = .now()
      state.timer = startTimer(timeouts)
      state.task = Background.run { [self] in
        do {
          var reply = try await answer.reply()
          reply.body = watch(reply.body)
          try await Self.$current.withValue(self) { try await receiver.take(reply) }
        } catch {
          abort(URLError(wrapping: error))
        }
      }
    }
  }

  /// Returns false if the request was aborted first.
  @discardableResult
  package func end() -> Bool { close(nil) != nil }

  package func abort(_ error: URLError) {
    guard let last = close(error) else { return }
    last.task?.cancel()
    last.receiver?.fail(error)
  }

  /// `observer` learns of a failure before the caller does. It takes the place of the one for the hop before.
  package func observeFailure(_ observer: @escaping @Sendable (URLError) -> Void) {
    let cause = state.withLock { state in
      state.observer = observer
      return state.abortedBy
    }
    if let cause { observer(cause) }
  }

  /// For a failure that overtakes the request's end on its way to the caller.
  package func noteCallerGot(_ error: URLError) { state.withLock { $0.observer }?(error) }

  package func note(_ progress: HTTPRequest.Progress) {
    if case .queued(let isQueued) = progress { setPaused(isQueued) } else { touch() }
  }

  /// The body, with each piece counted as a sign of life. An abort stops it.
  private func watch(_ body: ReplyBody) -> ReplyBody {
    touch()
    guard case .stream(let stream) = body else { return body }
    let cause = state.withLock { state in
      if !state.isOver { state.body = stream }
      return state.abortedBy
    }
    if let cause { stream.stop(cause) }
    return .stream(ObservedBody(stream, onPiece: { [self] _ in touch() }, onEnd: { _ in }))
  }

  package func touch() { state.withLock { $0.lastSign = .now() } }

  /// Time spent suspended, or waiting for the app, is not the server's.
  package func setPaused(_ isPaused: Bool) {
    state.withLock { state in
      state.pauses += isPaused ? 1 : -1
      state.lastSign = .now()
    }
  }

  package func paused<Value>(_ work: () async throws -> Value) async rethrows -> Value {
    setPaused(true)
    defer { setPaused(false) }
    return try await work()
  }

  /// For a connection that is open, and has nothing to say until somebody acts. It does not count as loading meanwhile.
  package static func resting<Value>(_ work: () async throws -> Value) async rethrows -> Value {
    guard let current else { return try await work() }
    current.running.set(current, isResting: true)
    defer { current.running.set(current, isResting: false) }
    return try await work()
  }

  private func close(_ error: URLError?) -> State? {
    let last: State? = state.withLock { state in
      guard !state.isOver else { return nil }
      defer { state = State(isOver: true, abortedBy: error, observer: state.observer) }
      return state
    }
    guard let last else { return nil }
    last.timer?.cancel()
    if let error {
      last.observer?(error)
      last.body?.stop(error)
    }
    running.remove(self)
    return last
  }

  private func startTimer(_ timeouts: Timeouts) -> (any DispatchSourceTimer)? {
    guard timeouts.idle > 0 || timeouts.total > 0 else { return nil }
    let limit: (TimeInterval) -> TimeInterval = { $0 > 0 ? min($0, Self.longest) : Self.longest }
    let idle = limit(timeouts.idle)
    let deadline: DispatchTime = .now() + limit(timeouts.total)
    let timer = DispatchSource.makeTimerSource(queue: Self.timerQueue)
    timer.setEventHandler { [self] in
      let isDue = state.withLock { state in
        let due = min(deadline, (state.pauses > 0 ? .now() : state.lastSign) + idle)
        state.timer?.schedule(deadline: due)
        return due <= .now()
      }
      if isDue { abort(URLError(.timedOut, "The request timed out.")) }
    }
    timer.schedule(deadline: min(deadline, .now() + idle))
    timer.activate()
    return timer
  }
}

/// The far end of a request: a `URLSession` task, a caller of `data(for:)`, or a client of the server. It calls its
/// runner's ``RequestRunner/end()`` once it has the last byte.
package protocol ReplyReceiver: Sendable {
  /// Offers a reply that is ready, on the thread that started the request. Returns false to get it by ``take(_:)``.
  func takeAtOnce(_ reply: HTTPReply) throws -> Bool

  func take(_ reply: HTTPReply) async throws

  /// Called once at most, from any thread, and never after the runner's end.
  func fail(_ error: URLError)
}

/// What a service is loading now.
package final class RunningRequests: Sendable {
  private struct State {
    var runners: [ObjectIdentifier: RequestRunner] = [:]
    /// When a request last ended.
    var lastEnd: UInt64 = 0
    var resting: Set<ObjectIdentifier> = []

    var isIdle: Bool { runners.count == resting.count }
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  package var isIdle: Bool { state.withLock { $0.isIdle } }

  package var runners: [RequestRunner] { state.withLock { Array($0.runners.values) } }

  func add(_ runner: RequestRunner) { state.withLock { $0.runners[ObjectIdentifier(runner)] = runner } }

  func remove(_ runner: RequestRunner) {
    state.withLock { state in
      state.runners.removeValue(forKey: ObjectIdentifier(runner))
      if !state.resting.isEmpty { state.resting.remove(ObjectIdentifier(runner)) }
      state.lastEnd = DispatchTime.now().uptimeNanoseconds
    }
  }

  fileprivate func set(_ runner: RequestRunner, isResting: Bool) {
    let id = ObjectIdentifier(runner)
    state.withLock { state in
      if isResting && state.runners[id] != nil { state.resting.insert(id) } else { state.resting.remove(id) }
      state.lastEnd = DispatchTime.now().uptimeNanoseconds
    }
  }

  /// Whether nothing has been loading for `quiet`.
  /// - Parameter start: The time before this does not count.
  package func hasBeenIdle(for quiet: Duration, since start: UInt64 = 0) -> Bool {
    state.withLock { state in
      state.isIdle && .nanoseconds(DispatchTime.now().uptimeNanoseconds - max(start, state.lastEnd)) >= quiet
    }
  }

  /// Returns whether there was a whole `quiet` period with nothing loading, before `timeout`.
  package func waitUntilIdle(quiet: Duration, timeout: Duration) async throws -> Bool {
    let start = DispatchTime.now().uptimeNanoseconds
    return try await Polling.wait(timeout: timeout + quiet) { hasBeenIdle(for: quiet, since: start) }
  }
}
