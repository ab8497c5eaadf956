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
  private var route: Result<ServiceRoute, URLError>?
  private var runner: RequestRunner?
  private var loadingClient: (any LoadingClient)?
  private var hasStarted: Bool = false
  private var isSuspended: Bool = false

  /// Where requests to this class go now. Nil leaves them to Foundation, and an error fails them.
  class func currentRoute() throws -> ServiceRoute? { try SharedRouting.route() ?? DefaultService.route() }

  /// The configuration of the only session that uses this class, if that is known.
  class var sessionConfiguration: URLSessionConfiguration? { nil }

  deinit { runner?.end() }

  #if canImport(FoundationNetworking)
    /// Set by the URL loading system, inside the task's first `resume()`.
    public override var task: URLSessionTask? {
      didSet {
        // This is the last moment on the caller's Swift task, where task-local values can be seen.
        guard let task, case .success(let route) = chooseRoute(),
          EarlyStart.attempt(for: task, internals: route.internals, start: startLoading) == .finished
        else { return }
        // The task is about to keep this protocol, and will never let go of it.
        self.task = nil
        self.route = nil
        loadingClient = nil
      }
    }
  #endif

  /// True for http and https, except for WebSocket upgrades and `passthrough` hosts.
  public override class func canInit(with request: URLRequest) -> Bool {
    guard let url = request.url, let scheme = url.scheme,
      scheme.equalsIgnoringCase("https") || scheme.equalsIgnoringCase("http"),
      request.value(forHTTPHeaderField: "Upgrade")?.equalsIgnoringCase("websocket") != true
    else { return false }
    do {
      guard let route = try currentRoute(), !route.catchesAll || !AllSessions.isExempt(request) else { return false }
      let rules: KeyRules = route.service.pipeline.store.rules
      return !rules.hasPassthrough || Origin(url).map(rules.isPassthrough) != true
    } catch {
      return true
    }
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
    let choice: Result<ServiceRoute, URLError> = chooseRoute()
    guard let started = makeClient(for: try? choice.get()) else {
      runner?.end()
      return
    }
    loadingClient = started
    switch choice {
    case .success(let route):
      guard let runner else { return started.finish(error: URLError(.badURL, "The request has no URL.")) }
      TaskLoader(request, service: route.service, isolation: route.isolation, client: started, runner: runner).start()
    case .failure(let error):
      // No journal can tell of this, and apps often swallow the error of an image that does not load.
      if error.code != .cancelled { Wording.writeToStandardError(error.message) }
      started.finish(error: error)
    }
  }

  /// Called by the URL loading system. On Linux that happens on `suspend()` too.
  public override func stopLoading() {
    #if canImport(FoundationNetworking)
      // In a session with a cache, the call for a `suspend()` can overtake the one for the first `resume()`.
      if !hasStarted, let state = task?.state, state == .running || state == .suspended { return }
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

  /// From the first call on, the service counts as loading.
  private func chooseRoute() -> Result<ServiceRoute, URLError> {
    if let route { return route }
    let choice: Result<ServiceRoute, URLError>
    do {
      guard let found = try Self.currentRoute() else {
        throw URLError(.cancelled, "The fixture service was removed as the request began.")
      }
      if let url = request.url {
        runner = RequestRunner(method: request.httpMethod ?? "GET", url: url, running: found.service.running)
        if found.isLate {
          let shown: String = Wording.printable(found.service.secrets.redact(url))
          Wording.writeToStandardError(
            "warning: the request for \(shown) outlived its test. Let that test wait for idle().")
        }
      }
      choice = .success(found)
    } catch {
      choice = .failure(URLError(wrapping: error))
    }
    route = choice
    return choice
  }

  private func makeClient(for route: ServiceRoute?) -> (any LoadingClient)? {
    #if canImport(FoundationNetworking)
      if let task { return CorelibsClient.make(for: self, task: task, internals: route?.internals ?? .shared) }
    #endif
    return RunLoopClient(self, configuration: route?.configuration ?? Self.sessionConfiguration)
  }
}
