import Foundation
import LocalResourcesCore

/// Sends one hop to a real server. It follows no redirect, stores no cookie and answers no challenge.
package protocol Transport: Sendable {
  /// Returns once the headers are in. Cancelling the task, or stopping the body, ends the transfer.
  func send(_ request: HTTPRequest) async throws -> HTTPReply
}

/// What the command may set about its connections.
package struct TransportOptions: Sendable {
  /// The proxy for a URL, or nil for none. Without it libcurl reads `http_proxy` and its like.
  package var proxy: (@Sendable (URL) -> String?)?
  /// Instead of `CURL_CA_BUNDLE` and `SSL_CERT_FILE`.
  package var certificateFile: String?
  /// A netrc file to take credentials from.
  package var netrcFile: String?
  /// In seconds, for connecting and for a transfer that stands still.
  package var stallTimeout: Int?
  package var userAgent: String = "LocalResources"
  /// A connection takes up to three descriptors while its name is resolved, and the app needs some too.
  var maxConnections: Int = max(sysconf(Int32(_SC_OPEN_MAX)) / 5, 8)
  /// Asked before each new connection, with the `sockaddr` that it would go to, perhaps a proxy's. If it admits
  /// none, the request fails with `dataNotAllowed`.
  package var admits: (@Sendable (URL, UnsafeRawPointer) -> Bool)?

  package init() {}
}

package enum Transports {
  package static let standard: any Transport = Standard()

  /// A request goes its session's way if that has one. Any other goes by libcurl, unless the SDK lacks it or the system
  /// has a proxy that it would not know of.
  private struct Standard: Transport {
    private let own: any Transport =
      (usesSystemProxy(systemProxySettings, environment: .process) ? nil : try? curl(TransportOptions()))
      ?? SessionTransport.shared

    func send(_ request: HTTPRequest) async throws -> HTTPReply {
      try await (request.sendAsItsSession ?? own.send)(request)
    }
  }

  /// A transport with connections of its own.
  package static func curl(_ options: TransportOptions) throws -> any Transport {
    #if os(Linux) || os(macOS)
      CurlTransport(options: options)
    #else
      throw FixtureError("This platform has no libcurl. Run fixture-fetch on macOS or Linux.")
    #endif
  }

  /// A proxy in the environment wins over the system's, as it does for other tools.
  static func usesSystemProxy(_ settings: [String: Any], environment: Environment) -> Bool {
    let switches = ["HTTPEnable", "HTTPSEnable", "SOCKSEnable", "ProxyAutoConfigEnable", "ProxyAutoDiscoveryEnable"]
    let variables = ["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
    return switches.contains { settings[$0] as? Int == 1 } && variables.allSatisfy { environment[$0] == nil }
  }

  private static var systemProxySettings: [String: Any] {
    #if os(macOS)
      CFNetworkCopySystemProxySettings()?.takeRetainedValue() as? [String: Any] ?? [:]
    #else
      [:]
    #endif
  }
}

/// Hands a reply from a transport's callbacks to the task that reads it, and asks for a pause when that falls behind.
final class IncomingReply: BodyStream {
  private struct State {
    var buffer: Data = .init()
    var end: Result<Void, URLError>?
    var reader: Promise<Void>?
    var isPaused: Bool = false
  }

  /// How far a transfer may run ahead of its reader, in bytes.
  private static let highWater: Int = 1 << 20

  private let head: Promise<HTTPReply> = .init()
  private let state: Synchronized<State> = .init(State())
  private let pause: @Sendable () -> Void
  private let resume: @Sendable () -> Void
  private let abort: @Sendable () -> Void

  /// `pause` and `resume` are called strictly in turn, under the lock, and so must not call back.
  init(
    pause: @escaping @Sendable () -> Void = {}, resume: @escaping @Sendable () -> Void,
    abort: @escaping @Sendable () -> Void
  ) {
    self.pause = pause
    self.resume = resume
    self.abort = abort
  }

  // MARK: The transport's side

  func receive(head reply: HTTPReply) { head.fulfil(reply) }

  var hasHead: Bool { head.isResolved }

  /// Returns whether the buffer is full. `resume` is then called once it has room.
  @discardableResult
  func pauseIfFull() -> Bool {
    state.withLock { state in
      if !state.isPaused && state.buffer.count >= Self.highWater {
        state.isPaused = true
        pause()
      }
      return state.isPaused
    }
  }

  /// The reader is not woken until ``flush()``, so that a burst of small pieces costs one wake-up.
  func append(_ bytes: UnsafeRawBufferPointer) {
    guard let base = bytes.baseAddress else { return }
    state.withLock {
      if $0.end == nil { $0.buffer.append(base.assumingMemoryBound(to: UInt8.self), count: bytes.count) }
    }
  }

  func flush() { state.withLock { $0.reader.take() }?.fulfil(()) }

  func finish(_ result: Result<Void, URLError>) {
    state.withLock { $0.end = $0.end ?? result }
    if case .failure(let error) = result { head.resolve(.failure(error)) }
    flush()
  }

  // MARK: The reader's side

  func reply() async throws -> HTTPReply {
    var reply = try await stoppingOnError { try await head.value() }
    reply.body = state.withLock { state in
      if case .success = state.end { .data(state.buffer) } else { .stream(self) }
    }
    return reply
  }

  func next() async throws -> Data? {
    while true {
      let arrival = Promise<Void>()
      let taken = state.withLock { state in
        let taken = state
        state.buffer = Data()
        state.isPaused = false
        if taken.buffer.isEmpty { state.reader = arrival }
        if taken.isPaused && taken.end == nil { resume() }
        return taken
      }
      if !taken.buffer.isEmpty { return taken.buffer }
      if let end = taken.end {
        try end.get()
        return nil
      }
      try await stoppingOnError { try await arrival.value() }
    }
  }

  func stop(_ cause: URLError) {
    guard state.withLock({ $0.end == nil }) else { return }
    finish(.failure(cause))
    abort()
  }

  private func stoppingOnError<Value>(_ work: () async throws -> Value) async throws -> Value {
    do {
      return try await work()
    } catch {
      stop(URLError(wrapping: error))
      throw error
    }
  }
}
