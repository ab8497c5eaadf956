import Foundation
import LocalResourcesCore
import LocalResourcesNetwork

/// Fetches a URL and the hops that it redirects to, trying again where that may help.
final class Downloader: Sendable {
  /// What holds for every hop of one fetch.
  struct Order: Sendable {
    let target: ListedURL
    /// The server that led here; nil for a URL that the user named.
    let referrer: Origin?
    let limit: Int
    let acceptedStatuses: [Int]
    /// For a link: the server of its document.
    let page: Origin?
    /// What is known of a hop's reply, to ask only for a newer one.
    var validator: @Sendable (KeyedURL) -> Validator? = { _ in nil }
  }

  struct Chain {
    /// Each redirect, then the resource.
    var fetched: [Fetched] = []
    /// The resource, in place of its reply, if the server says that it has not changed.
    var unchanged: KeyedURL?
  }

  /// One hop, across its attempts.
  private struct Attempt {
    let address: KeyedURL
    let order: Order
    let referrer: Origin?
    let ledger: SecretLedger
    let cookies: CookieJar
    var validator: Validator?
    /// Only for a server that has refused a link without it, since others refuse one with it.
    var sendsReferer: Bool = false
    var download: Download?
    var mayResume: Bool = true
  }

  private enum Step {
    case fetched(Fetched)
    case unchanged
    /// Another request is needed at once.
    case again
  }

  let options: NetworkOptions
  let network: Network
  let unsafeRequests: UnsafeRequests
  let gate: HostGate
  /// Those of the environment and of the whole list, which any reply may hold.
  private let knownSecrets: [SentSecret]
  let writer: FixtureWriter
  private let partials: String?
  let progress: FetchProgress

  init(
    options: NetworkOptions, writer: FixtureWriter, partials: String?, progress: FetchProgress,
    unsafeRequests: UnsafeRequests, knownSecrets: [SentSecret]
  ) throws {
    self.unsafeRequests = unsafeRequests
    self.options = options
    self.writer = writer
    self.partials = partials
    self.progress = progress
    network = try Network(options)
    self.knownSecrets = knownSecrets
    gate = HostGate(limit: options.perHost)
  }

  func fetch(_ start: KeyedURL, _ order: Order) async throws -> Chain {
    let chain: Synchronized<Chain> = .init(Chain())
    // Its own, so that what is stored does not depend on what else this run has fetched.
    let ledger = SecretLedger(knowing: knownSecrets)
    let cookies = CookieJar()
    let follower = RedirectFollower(secrets: writer.rules.secrets, cookies: cookies) { [self] request in
      let previous = chain.withLock { $0.fetched.last?.address }
      let address = try previous?.redirected(to: request, rules: writer.rules, ledger: ledger) ?? start
      if !chain.withLock({ $0.fetched.contains { $0.address.id == address.id } }) {
        try unsafeRequests.admit(address, of: order.target, isRedirect: previous != nil)
      }
      return .pending { [self] in
        let referrer = order.target.options.allowsPrivate ? nil : previous?.key.url.origin ?? order.referrer
        var attempt = Attempt(
          address: address, order: order, referrer: referrer, ledger: ledger, cookies: cookies,
          validator: order.validator(address))
        let fetched = try await persist(&attempt)
        chain.withLock { chain in
          // A redirect that only adds a signature leads to its own key, and stored it would be a loop.
          if let earlier = chain.fetched.firstIndex(where: { $0.address.id == address.id }) {
            chain.fetched.removeSubrange(earlier...)
          }
          if let fetched { chain.fetched.append(fetched) } else { chain.unchanged = address }
        }
        return HTTPReply(status: fetched?.reply.status ?? 304, headers: fetched?.sentHeaders ?? HTTPHeaders())
      }
    }
    do {
      _ = try await follower.follow(start.firstHop).reply()
    } catch let error as URLError where error.code == .httpTooManyRedirects {
      throw FixtureError("it redirects more than \(RedirectFollower.hopLimit) times. Look for a loop.")
    }
    return chain.current
  }

  /// Nil if the reply has not changed.
  private func persist(_ attempt: inout Attempt) async throws -> Fetched? {
    let host = attempt.address.key.url.origin.host
    var failures = 0
    var furthest = 0
    while true {
      do {
        switch try await gate.withSlot(for: host, { try await send(&attempt) }) {
        case .fetched(let fetched): return fetched
        case .unchanged: return nil
        case .again: continue
        }
      } catch {
        // A transfer that gets further each time has not failed yet.
        if let download = attempt.download, download.resumption != nil, download.size - furthest >= 64 << 10 {
          failures = 0
          furthest = download.size
        }
        let mayRepeat = unsafeRequests.mayRetry(attempt.address, after: error)
        guard failures < options.retries, Failures.isPassing(error), mayRepeat, !Task.isCancelled else {
          attempt.download?.discard(keepingPartial: !(error is FixtureError || error is Omission))
          throw error
        }
        failures += 1
        try await waitToRetry(host, after: error, failures: failures)
      }
    }
  }

  /// A `Retry-After` holds back every request that goes through the ``gate`` to that host.
  func waitToRetry(_ host: String, after error: any Error, failures: Int) async throws {
    progress.update { $0.retries += 1 }
    if let wait = (error as? StatusFailure)?.wait { gate.pause(host, for: wait) }
    try await Task.sleep(for: .seconds(min(0.125 * pow(2, Double(failures)), 30) * .random(in: 1...1.25)))
  }

  private func send(_ attempt: inout Attempt) async throws -> Step {
    let key = attempt.address.key
    let target = attempt.order.target
    var request = try target.request(for: attempt.address, environment: options.environment)
    request = attempt.cookies.addingCookies(to: request)
    if attempt.sendsReferer { request.headers["Referer"] = attempt.order.page.map { $0.description + "/" } }
    var credentials = SentCredentials(ledger: attempt.ledger)
    if !request.headers.fields.isEmpty || !key.urlSecrets.isEmpty {
      var sent = key.carrying(secretsOf: key, headers: request.headers)
      if !request.body.isEmpty { sent.body = try RequestKey(request, rules: writer.rules).body }
      credentials.note(
        request, key: sent, variables: target.values(environment: options.environment), rules: writer.rules)
    }
    let resumption = attempt.mayResume ? attempt.download?.resumption : nil
    request.headers.fields += resumption ?? attempt.validator.map { [$0.condition] } ?? []
    progress.update { $0.name = key.url.leaf }
    let reply = try await unsafeRequests.noting(attempt.address) { [attempt] in
      try await network.send(request, to: key.url.origin, referrer: attempt.referrer, isSafe: attempt.address.isSafe)
    }
    defer { reply.body.discard() }
    if reply.status == 304, let validator = attempt.validator.take() {
      return validator.isConfirmed(by: reply.headers) ? .unchanged : .again
    }
    // As in a browser, an https page is not named to an http server.
    let mayNamePage = attempt.order.page.map { !$0.isSecure || key.url.origin.isSecure } == true
    if reply.status == 403, mayNamePage, request.headers["Referer"] == nil {
      attempt.sendsReferer = true
      return .again
    }
    if reply.redirectLocation != nil {
      var head = HTTPReply(status: reply.status, headers: reply.headers)
      head.headers["Content-Type"] = nil
      return .fetched(
        try Fetched(
          head, text: Data(), from: attempt.address, sent: credentials, keeping: target.options.keptHeaders,
          writer: writer))
    }
    if resumption != nil && (reply.status == 206 || reply.status == 416) {
      attempt.mayResume = reply.status == 206 && attempt.download?.isContinued(by: reply) == true
      guard attempt.mayResume else { return .again }
    } else {
      let isSuccess = (200..<300).contains(reply.status) && reply.status != 206
      guard isSuccess || attempt.order.acceptedStatuses.contains(reply.status) else {
        throw StatusFailure(status: reply.status, retryAfter: reply.headers["Retry-After"])
      }
      let isFirst = attempt.download == nil
      attempt.download?.discard()
      attempt.download = try Download(
        head: reply, address: attempt.address, writer: writer, limit: attempt.order.limit, partials: partials)
      if isFirst, try attempt.download?.recoverPartial() == true { return .again }
    }
    try await receive(reply, named: key.url.leaf, into: &attempt.download)
    let fetched = try attempt.download?.finish(sent: credentials, keeping: target.options.keptHeaders)
    return fetched.map(Step.fetched) ?? .again
  }

  private func receive(_ reply: HTTPReply, named name: String, into download: inout Download?) async throws {
    var awaited = min(reply.headers["Content-Length"]?.wholeNumber ?? 0, Lockfile.largestSize)
    progress.update { $0.awaitedBytes += awaited }
    defer { progress.update { $0.awaitedBytes -= awaited } }
    let pieces = reply.body.pieces()
    while let piece = try await pieces.next() {
      try Task.checkCancellation()
      try download?.append(piece)
      let arrived = min(piece.count, awaited)
      awaited -= arrived
      progress.update {
        $0.name = name
        $0.bytes += piece.count
        $0.awaitedBytes -= arrived
      }
    }
  }
}

/// Limits the requests under way to each host, and holds them all back when one is told to wait.
final class HostGate: Sendable {
  private struct Host {
    var running: Int = 0
    var waiting: [CheckedContinuation<Void, Never>] = []
    var notBefore: ContinuousClock.Instant?
  }

  private let limit: Int
  private let hosts: Synchronized<[String: Host]> = .init([:])

  init(limit: Int) { self.limit = limit }

  func withSlot<Value>(for name: String, _ work: () async throws -> Value) async throws -> Value {
    await withCheckedContinuation { continuation in
      hosts.withLock { hosts in
        guard hosts[name]?.running != limit else { return hosts[name, default: Host()].waiting.append(continuation) }
        hosts[name, default: Host()].running += 1
        continuation.resume()
      }
    }
    defer {
      hosts.withLock { hosts in
        if hosts[name]?.waiting.isEmpty == false {
          hosts[name]?.waiting.removeFirst().resume()
        } else {
          hosts[name]?.running -= 1
        }
      }
    }
    while let moment = hosts.withLock({ $0[name]?.notBefore }), moment > .now { try await Task.sleep(until: moment) }
    return try await work()
  }

  func pause(_ name: String, for seconds: Double) {
    let moment: ContinuousClock.Instant = .now + .seconds(seconds)
    hosts.withLock { $0[name, default: Host()].notBefore = max($0[name]?.notBefore ?? moment, moment) }
  }
}
