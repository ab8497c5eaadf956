import Foundation
import LocalResourcesNetwork

/// Answers `URLSession` from fixture files, and fetches the rest.
///
/// One line sets it up for `URLSession.shared`:
///
/// ```swift
/// URLProtocol.registerClass(LocalFileURLProtocol.self)
/// ```
///
/// It looks in the folders of `FIXTURES_PATH`; without that, in each resource bundle's `Fixtures` and top-level files,
/// then in `./Fixtures`. For other folders and sessions, use a ``FixtureService``.
public class LocalFileURLProtocol: URLProtocol {
  // The loading system calls `startLoading` and `stopLoading` from one queue or thread, after it has set `task`.
  private var ticket: Ticket?
  private var loadingClient: (any LoadingClient)?
  private var hasStarted: Bool = false
  private var isSuspended: Bool = false
  private var runner: RequestRunner? { ticket?.runner }

  /// Nil leaves the request to Foundation, and an error fails it.
  class func route(for request: URLRequest) throws -> ServiceRoute? {
    try Routing.route(for: request, from: .listingTheProtocol)
  }

  /// The only session that uses this class, if that is known.
  class var knownSession: KnownSession? { nil }

  #if canImport(FoundationNetworking)
    /// Set by the URL loading system: inside the task's first `resume()`, unless the session has a cache.
    public override var task: URLSessionTask? {
      didSet {
        guard let task, withUnsafeCurrentTask(body: { $0 != nil }),
          case .success(let (route, _)) = takeTicket()?.decision,
          EarlyStart.attempt(for: task, internals: route.internals, start: startLoading) == .finished
        else { return }
        // The task is about to keep this protocol, and will never let go of it.
        self.task = nil
        ticket = nil
        loadingClient = nil
      }
    }
  #endif

  /// True for http and https, except for WebSocket upgrades and `passthrough` hosts.
  public override class func canInit(with request: URLRequest) -> Bool {
    #if canImport(FoundationNetworking)
      if TaskQueue.isCurrent {
        return TaskQueue.keep { isPlainHTTP(request) ? Ticket(for: request, choose: route) : nil }
      }
    #endif
    do { return try isPlainHTTP(request) && route(for: request) != nil } catch { return true }
  }

  #if canImport(ObjectiveC)
    /// The same, for the test that resumed the task.
    public override class func canInit(with task: URLSessionTask) -> Bool {
      guard let request = task.currentRequest else { return false }
      return ResumeHook.asResumed(task) {
        guard task is URLSessionWebSocketTask else { return canInit(with: request) }
        if reportIfOffline(socket: request) { DispatchQueue.global().async { task.cancel() } }
        return false
      }
    }
  #endif

  private static func isPlainHTTP(_ request: URLRequest) -> Bool {
    let scheme = request.url?.scheme?.lowercased()
    let isHTTP = scheme == "https" || scheme == "http"
    if isHTTP && request.value(forHTTPHeaderField: "Upgrade")?.lowercased() != "websocket" { return true }
    // On Linux that is an ordinary task, which can be given its miss.
    return reportIfOffline(socket: request) && isHTTP && Platform.showsProtocolItsSession
  }

  /// A protocol cannot answer a WebSocket, but it can fail the test. Returns whether it has.
  private static func reportIfOffline(socket request: URLRequest) -> Bool {
    var handshake = request
    handshake.url = request.url.flatMap { $0.absoluteString.handshakeURL.flatMap { URL(string: $0) } ?? $0 }
    guard handshake.url.flatMap(Origin.init) != nil, !AllSessions.isExempt(handshake),
      let service = (try? route(for: handshake))?.service, service.pipeline.mode == .offline
    else { return false }
    let advice = "opens a WebSocket to a real host. Start a FixtureServer, and give the app server.url(for: socketURL)."
    Refusal(request, secrets: service.secrets, failing: [service], advice).report()
    return true
  }

  /// The request, unchanged.
  public override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

  /// Called by the URL loading system. On Linux that happens again on every `resume()`.
  public override func startLoading() {
    guard !hasStarted else {
      if isSuspended { runner?.setPaused(false) }
      isSuspended = false
      loadingClient?.resumed()
      return
    }
    hasStarted = true
    let decision = takeTicket()?.decision
    guard let started = makeClient(for: try? decision?.get().route) else {
      if case .success(let (route, runner)) = decision { route.service.noteCancelledAtStart(request, in: runner) }
      runner?.end()
      return
    }
    loadingClient = started
    switch decision {
    case .success(let (route, runner)):
      TaskLoader(request, service: route.service, isolation: route.isolation, client: started, runner: runner).start()
    case .failure(let refusal):
      refusal.report()
      started.finish(error: refusal.error)
    case nil: started.finish(error: URLError(.cancelled, "The fixture service was removed as the request began."))
    }
  }

  /// Called by the URL loading system. On Linux that happens on `suspend()` too.
  public override func stopLoading() {
    #if canImport(FoundationNetworking)
      // In a session with a cache, the call for a `suspend()` can overtake the one for the first `resume()`.
      if !hasStarted, let state = task?.state, state == .running || state == .suspended { return }
      ticket = ticket ?? TaskQueue.take() as? Ticket
    #endif
    if loadingClient?.isOnlySuspended == true {
      if !isSuspended { runner?.setPaused(true) }
      isSuspended = true
      return
    }
    guard loadingClient?.stopped() != .overAlready else {
      runner?.end()
      return
    }
    runner?.abort(URLError(.cancelled))
    runner?.noteCallerGot(URLError(.cancelled))
  }

  private func takeTicket() -> Ticket? {
    #if canImport(FoundationNetworking)
      ticket = ticket ?? TaskQueue.take() as? Ticket ?? Ticket(for: request, choose: Self.route)
    #else
      ticket = ticket ?? ResumeHook.asResumed(task) { Ticket(for: request, choose: Self.route) }
    #endif
    return ticket
  }

  private func makeClient(for route: ServiceRoute?) -> (any LoadingClient)? {
    #if canImport(FoundationNetworking)
      if let task { return CorelibsClient.make(for: self, task: task, internals: route?.internals ?? .shared) }
    #endif
    return RunLoopClient(self, session: Self.knownSession)
  }
}
