import Foundation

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
  // The loading system calls `startLoading` and `stopLoading` from one queue or thread, after `init`.
  private let route: Route?
  private let flight: Flight?
  private var loadingClient: (any LoadingClient)?
  private var hasStarted: Bool = false
  private var isSuspended: Bool = false

  /// Where requests to this class go now. It is asked on the caller's task, where task-local values can be seen.
  class func currentRoute() -> Route? { SharedRouting.route() ?? DefaultService.route() }

  #if canImport(Darwin)
    /// Called by the URL loading system.
    public override init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {
      route = Self.currentRoute()
      flight = route?.startFlight(for: request)
      super.init(request: request, cachedResponse: cachedResponse, client: client)
    }
  #else
    /// Called by the URL loading system.
    public required init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {
      route = Self.currentRoute()
      flight = route?.startFlight(for: request)
      super.init(request: request, cachedResponse: cachedResponse, client: client)
    }
  #endif

  deinit { flight?.end() }

  #if canImport(FoundationNetworking)
    /// Set by the URL loading system, inside the task's first `resume()`.
    public override var task: URLSessionTask? {
      didSet {
        guard let task, EarlyStart.attempt(for: task, start: startLoading) == .finished else { return }
        // The task is about to keep this protocol, and will never let go of it.
        (self.task, loadingClient) = (nil, nil)
      }
    }
  #endif

  /// True for http and https, except for WebSocket upgrades and `passthrough` hosts.
  public override class func canInit(with request: URLRequest) -> Bool {
    guard let url = request.url, let scheme = url.scheme,
      scheme.equalsIgnoringCase("https") || scheme.equalsIgnoringCase("http"),
      request.value(forHTTPHeaderField: "Upgrade")?.equalsIgnoringCase("websocket") != true, let route = currentRoute()
    else { return false }
    guard case .service(let pipeline, _, _) = route, pipeline.store.rules.hasPassthrough else { return true }
    return Origin(url).map(pipeline.store.rules.isPassthrough) != true
  }

  /// The request, unchanged.
  public override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

  /// Called by the URL loading system. On Linux that happens again on every `resume()`.
  public override func startLoading() {
    guard !hasStarted else {
      if isSuspended { flight?.setPaused(false) }
      isSuspended = false
      loadingClient?.resumed()
      return
    }
    hasStarted = true
    guard let started = makeClient() else {
      flight?.end()
      return
    }
    loadingClient = started
    switch (route, flight) {
    case (.service(let pipeline, _, let cookies), let flight?):
      Load(request, pipeline: pipeline, client: started, flight: flight, ownCookies: cookies).start()
    case (.refused(let error), _):
      // No journal can tell of this, and apps often swallow the error of an image that does not load.
      Wording.writeToStandardError(error.message)
      started.finish(error: error)
    default: started.finish(error: URLError(.cancelled, "The fixture service was removed as the request began."))
    }
  }

  /// Called by the URL loading system. On Linux that happens on `suspend()` too.
  public override func stopLoading() {
    if loadingClient?.isOnlySuspended == true {
      if !isSuspended { flight?.setPaused(true) }
      isSuspended = true
      return
    }
    loadingClient?.cancelled()
    flight?.abort(URLError(.cancelled))
  }

  private func makeClient() -> (any LoadingClient)? {
    #if canImport(FoundationNetworking)
      if let task { return CorelibsClient.make(for: self, task: task) }
    #endif
    return RunLoopClient(self, configuration: route?.configuration ?? URLSession.shared.configuration)
  }
}
