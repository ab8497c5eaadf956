import Foundation
import LocalResourcesCore
import LocalResourcesNetwork

/// Fetches a URL and the hops that it redirects to, trying again where that may help.
final class Downloader: Sendable {
  /// One hop, across its attempts.
  private struct Attempt {
    let address: KeyedURL
    let target: ListedURL
    let referrer: Origin?
    let limit: Int
    let ledger: SecretLedger
    var download: Download?
    var mayResume: Bool = true
  }

  let options: NetworkOptions
  private let network: Network
  private let gate: HostGate
  let writer: FixtureWriter
  private let partials: String?
  private let progress: FetchProgress

  init(options: NetworkOptions, writer: FixtureWriter, partials: String?, progress: FetchProgress) throws {
    self.options = options
    self.writer = writer
    self.partials = partials
    self.progress = progress
    network = try Network(options)
    gate = HostGate(limit: options.perHost)
  }

  /// Each redirect, then the resource.
  /// - Parameter referrer: The server that led here; nil for a URL that the user named.
  func fetch(_ start: KeyedURL, for target: ListedURL, referrer: Origin?, limit: Int) async throws -> [Fetched] {
    let chain: Synchronized<[Fetched]> = .init([])
    // Its own, so that what is stored does not depend on what else this run has fetched.
    let ledger = SecretLedger()
    let follower = RedirectFollower(secrets: writer.rules.secrets) { [self] request in
      let previous: Origin? = chain.current.last?.address.key.url.origin
      let address: KeyedURL =
        previous == nil ? start : try KeyedURL(request.url, rules: writer.rules, ledger: ledger, isRedirect: true)
      return .pending { [self] in
        var attempt = Attempt(
          address: address, target: target, referrer: target.options.allowsPrivate ? nil : previous ?? referrer,
          limit: limit, ledger: ledger)
        let fetched: Fetched = try await persist(&attempt)
        chain.withLock { chain in
          // A redirect that only adds a signature leads to its own key, and stored it would be a loop.
          if let earlier = chain.firstIndex(where: { $0.address.id == address.id }) { chain.removeSubrange(earlier...) }
          chain.append(fetched)
        }
        return HTTPReply(status: fetched.reply.status, headers: fetched.sentHeaders)
      }
    }
    do {
      _ = try await follower.follow(HTTPRequest(url: start.url)).reply()
    } catch let error as URLError where error.code == .httpTooManyRedirects {
      throw FixtureError("it redirects more than \(RedirectFollower.hopLimit) times. Look for a loop.")
    }
    return chain.current
  }

  private func persist(_ attempt: inout Attempt) async throws -> Fetched {
    let host: String = attempt.address.key.url.origin.host
    var failures = 0
    var furthest = 0
    while true {
      do {
        if let fetched = try await gate.withSlot(for: host, { try await send(&attempt) }) { return fetched }
      } catch {
        // A transfer that gets further each time has not failed yet.
        if let download = attempt.download, download.resumption != nil, download.size - furthest >= 64 << 10 {
          failures = 0
          furthest = download.size
        }
        guard failures < options.retries, Failures.isPassing(error), !Task.isCancelled else {
          attempt.download?.discard(keepingPartial: !(error is FixtureError || error is Omission))
          throw error
        }
        failures += 1
        progress.update { $0.retries += 1 }
        if let wait = (error as? StatusFailure)?.wait { gate.pause(host, for: wait) }
        try await Task.sleep(for: .seconds(min(0.125 * pow(2, Double(failures)), 30) * .random(in: 1...1.25)))
      }
    }
  }

  /// Nil if another request is needed at once.
  private func send(_ attempt: inout Attempt) async throws -> Fetched? {
    let origin: Origin = attempt.address.key.url.origin
    var request = HTTPRequest(
      url: attempt.address.url, headers: try attempt.target.headers(for: origin, environment: options.environment))
    let key: RequestKey = attempt.address.key
    if !request.headers.fields.isEmpty || !key.urlSecrets.isEmpty {
      attempt.ledger.learn(
        RequestTraits(key.carrying(secretsOf: key, headers: request.headers), rules: writer.rules).secrets)
      _ = attempt.ledger.takeBlankedNames()
    }
    let resumption: [HTTPHeaders.Field]? = attempt.mayResume ? attempt.download?.resumption : nil
    request.headers.fields += resumption ?? []
    let reply: HTTPReply = try await network.send(request, to: origin, referrer: attempt.referrer)
    defer { reply.body.discard() }
    let detail: SideFile.Detail = .essential(plus: attempt.target.options.keptHeaders)
    if reply.redirectLocation != nil {
      var head = HTTPReply(status: reply.status, headers: reply.headers)
      head.headers["Content-Type"] = nil
      return try Fetched(
        head, text: Data(), from: attempt.address, detail: detail, ledger: attempt.ledger, writer: writer)
    }
    if resumption != nil && (reply.status == 206 || reply.status == 416) {
      attempt.mayResume = reply.status == 206 && attempt.download?.isContinued(by: reply) == true
      guard attempt.mayResume else { return nil }
    } else {
      guard (200..<300).contains(reply.status), reply.status != 206 else {
        throw StatusFailure(status: reply.status, retryAfter: reply.headers["Retry-After"])
      }
      let isFirst: Bool = attempt.download == nil
      attempt.download?.discard()
      attempt.download = try Download(
        head: reply, address: attempt.address, writer: writer, limit: attempt.limit, partials: partials)
      if isFirst, try attempt.download?.recoverPartial() == true { return nil }
    }
    try await receive(reply, into: &attempt.download)
    return try attempt.download?.finish(detail: detail, ledger: attempt.ledger)
  }

  private func receive(_ reply: HTTPReply, into download: inout Download?) async throws {
    if case .data(let whole) = reply.body {
      progress.update { $0.bytes += whole.count }
      try download?.append(whole)
      return
    }
    var awaited: Int = min(reply.headers["Content-Length"]?.wholeNumber ?? 0, Lockfile.largestSize)
    progress.update { $0.awaitedBytes += awaited }
    defer { progress.update { $0.awaitedBytes -= awaited } }
    let pieces: any BodyStream = reply.body.pieces()
    while let piece = try await pieces.next() {
      try Task.checkCancellation()
      try download?.append(piece)
      let arrived: Int = min(piece.count, awaited)
      awaited -= arrived
      progress.update {
        $0.bytes = $0.bytes + piece.count
        $0.awaitedBytes = $0.awaitedBytes - arrived
      }
    }
  }
}
