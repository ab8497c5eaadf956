import Foundation
import LocalResources

/// Takes one step: from the folder where that will do, else from the network, checked against the lock.
final class ItemLoader: Sendable {
  let root: FixtureRoot
  let rules: KeyRules
  let lock: Lockfile
  let downloader: Downloader?
  private let isForced: Bool
  /// URLs to renew wherever they turn up.
  private let renewed: Set<String>
  /// By document: its links with their secrets in them.
  private let liveLinks: Synchronized<[String: Task<[String: KeyedURL], any Error>]> = Synchronized([:])
  private let originals: Synchronized<[String: Fetched]> = Synchronized([:])

  init(
    root: FixtureRoot, rules: KeyRules, lock: Lockfile, downloader: Downloader? = nil, isForced: Bool = false,
    renewed: Set<String> = []
  ) {
    (self.root, self.rules, self.lock) = (root, rules, lock)
    (self.downloader, self.isForced, self.renewed) = (downloader, isForced, renewed)
  }

  /// What the lock says of a link that was left out, if that still stands.
  func standingOmission(of step: CrawlItem) -> Omission? {
    guard step.source != nil, step.mode != .retrying, step.mode != .renewing, !renewed.contains(step.address.id),
      let omission = lock.omissions[step.address.id]
    else { return nil }
    return omission.holds(for: step.options) ? omission : nil
  }

  func visit(_ step: CrawlItem) async -> ItemOutcome {
    if let omission = standingOmission(of: step) { return .omitted(omission) }
    do {
      return try await follow(step)
    } catch {
      guard !Task.isCancelled else { return .notStarted }
      let status: Int? = (error as? StatusFailure)?.status
      let omission: Omission? = error as? Omission ?? status.flatMap { $0 == 404 || $0 == 410 ? .status($0) : nil }
      if let omission, step.source != nil, lock.files[step.address.id] == nil { return .omitted(omission) }
      return .failed(Failures.describe(error, secrets: rules.secrets))
    }
  }

  private func follow(_ step: CrawlItem) async throws -> ItemOutcome {
    var hops: [LoadedReply] = []
    var address: KeyedURL = step.address
    while hops.count <= RedirectFollower.hopLimit {
      let mode: CrawlItem.Mode = renewed.contains(address.id) ? .renewing : step.mode
      guard mode != .renewing, let (hop, next) = try stored(address, for: step) else {
        let isLocked: Bool = lock.files[address.id] != nil
        if mode == .offline { return .unknown(hops.map(\.address.id) + [address.id], isLocked: isLocked) }
        if mode == .locked && !isLocked {
          return .failed("it is not in the lock. Run `\(root.command("sync"))` without --locked.")
        }
        // A stored redirect has lost its signature, so the chain is asked for from its start.
        if hops.isEmpty || address.lacksSecret { (hops, address) = ([], try await liveAddress(of: step)) }
        return .reached(hops + (try await fetch(address, after: hops.last, for: step)))
      }
      hops.append(hop)
      guard let next else { return .reached(hops) }
      address = try KeyedURL(next, rules: rules)
    }
    return .failed("its stored redirects form a loop. Run `\(root.command("update", step.address.id))`.")
  }

  /// Nil unless the folder has the URL as it was locked.
  private func stored(_ address: KeyedURL, for step: CrawlItem) throws -> (LoadedReply, next: URL?)? {
    guard let files = lock.files[address.id], let body = files.first(where: { !$0.isSideFile }) else { return nil }
    if step.mode == .offline {
      // Only the files that could lead further matter.
      let kind: MediaType.Kind = MediaType.kind(ofExtension: NameText.splitExtension(body.path).ext?.lowercased())
      let mayHoldLinks: Bool = step.options.follows && [.data, .playlist, .style].contains(kind)
      guard files.allSatisfy({ !($0.isSideFile || mayHoldLinks) || (try? $0.state(in: root)) == .intact }) else {
        return nil
      }
    } else {
      guard try isIntact(files) else { return nil }
    }
    var hop: LoadedReply = LoadedReply(
      address: address, path: root.path + "/" + body.path, size: body.size, isCurrent: true)
    hop.contentType = MediaType.type(forExtension: NameText.splitExtension(body.path).ext?.lowercased())
    guard files.contains(where: { $0.path == body.path + FixtureName.headersSuffix }) else { return (hop, nil) }
    let side: SideFile = try SideFile(contentsOf: hop.path + FixtureName.headersSuffix)
    hop.contentType = side.headers["Content-Type"] ?? hop.contentType
    let reply: HTTPReply = HTTPReply(status: side.status, headers: side.headers)
    return (hop, try RedirectFollower.redirected(HTTPRequest(url: address.url), by: reply, secrets: rules.secrets)?.url)
  }

  /// Throws for an edited file, unless that may be replaced.
  private func isIntact(_ files: [LockfileEntry]) throws -> Bool {
    try files.map { file in
      let state: LockfileEntry.State? = isForced ? try? file.state(in: root) : try file.state(in: root)
      if case .edited = state, !isForced { throw FixtureError(edited: file.path) }
      return state == .intact
    }
    .allSatisfy { $0 }
  }

  private func fetch(_ address: KeyedURL, after previous: LoadedReply?, for step: CrawlItem) async throws
    -> [LoadedReply]
  {
    var chain: [Fetched] = try await download(address, referrer: previous?.address.key.url.origin, for: step)
    if step.options.isFlat && !step.options.follows, var last = chain.last {
      // A loose file answers by name, so it takes the name that was asked for.
      last.address = address
      chain = [last]
    }
    var isRenewed: Bool = step.mode == .renewing
    return try chain.enumerated().map { index, fetched in
      isRenewed = isRenewed || renewed.contains(fetched.address.id)
      var hop: LoadedReply = LoadedReply(
        address: fetched.address, path: fetched.reply.body.path, size: fetched.reply.body.size,
        contentType: fetched.reply.headers["Content-Type"], fetched: fetched,
        isFlat: step.options.isFlat && index == chain.count - 1, isRenewed: isRenewed)
      hop.fetched?.original = nil
      if let files = lock.files[fetched.address.id] { try compare(&hop, with: files, fetched: fetched) }
      return hop
    }
  }

  private func download(_ address: KeyedURL, referrer: Origin?, for step: CrawlItem) async throws -> [Fetched] {
    guard let downloader else { throw URLError(.notConnectedToInternet, "This command does not use the network.") }
    let chain: [Fetched] = try await downloader.fetch(
      address, for: step.target, referrer: referrer ?? step.source?.origin, limit: step.sizeLimit)
    if step.options.follows, let last = chain.last, last.original != nil {
      originals.withLock { $0[step.address.id] = last }
    }
    return chain
  }

  private func compare(_ hop: inout LoadedReply, with files: [LockfileEntry], fetched: Fetched) throws {
    let key: RequestKey = hop.address.key
    let name = FixtureName(key: key, contentType: hop.contentType)
    var side: Data? = try fetched.reply.sideFile(for: key, named: name, secrets: rules.secrets)
    let body: LockfileEntry? = files.first { !$0.isSideFile }
    let lockedSide: String? = files.first { $0.path.hasSuffix(FixtureName.headersSuffix) }?.hash
    if !hop.isRenewed && lockedSide != side.map(ContentHash.of) {
      hop.fetched?.reply.isFormat1 = true
      side = try hop.fetched?.reply.sideFile(for: key, named: name, secrets: rules.secrets)
    }
    let pairs: [(part: String, locked: String?, found: String?)] = [
      ("bytes", body?.hash, fetched.hash), ("status or headers", lockedSide, side.map(ContentHash.of)),
    ]
    .filter { $0.1 != $0.2 }
    if !hop.isRenewed, let (part, locked, found) = pairs.first {
      throw FixtureError(
        """
        its \(part) differ from the lock.
          locked:  \(locked.map { "sha256:" + $0 } ?? "no such file")
          fetched: \(found.map { "sha256:" + $0 } ?? "no such file")
          To accept the change, run: \(root.command("update", hop.address.id))
        """)
    }
    // A type that the name implies is in no side file.
    let lockedExtension: String? = body.flatMap { FixtureName(reading: ($0.path as NSString).lastPathComponent).ext }
    let isRetyped: Bool = hop.isRenewed && lockedExtension != FixtureName(key: key, contentType: hop.contentType).ext
    hop.isCurrent = try isIntact(files) && pairs.isEmpty && !isRetyped
    if let body, body.hash != fetched.hash {
      hop.differences = ["\(ByteCount.text(body.size)) -> \(ByteCount.text(hop.size))"]
      if let old = Self.shape(at: root.path + "/" + body.path), let new = Self.shape(at: hop.path) {
        let fields: [String] = new.differences(from: old)
        hop.differences += fields.isEmpty ? ["the same fields, with other values"] : fields
      }
    }
    if pairs.contains(where: { $0.part != "bytes" }) {
      let lines: [String] = TextFile.lines(of: String(decoding: side ?? Data("HTTP/1.1 200".utf8), as: UTF8.self))
      hop.differences.append("status and headers are now: " + lines.joined(separator: "; "))
    }
  }

  private static func shape(at path: String) -> JSONShape? {
    guard let file = try? OpenFile.at(path), file.size <= LinkFormat.sizeLimit else { return nil }
    return (try? file.read(0..<file.size)).flatMap { JSONShape(Array($0)) }
  }

  /// The step's URL with its secrets: from the variables, or from its document as the server has it now.
  private func liveAddress(of step: CrawlItem) async throws -> KeyedURL {
    guard let parent = step.source?.step else {
      return try step.target.liveAddress(environment: downloader?.options.environment ?? .process)
    }
    guard step.address.lacksSecret else { return step.address }
    let links: Task<[String: KeyedURL], any Error> = liveLinks.withLock { known in
      let task: Task<[String: KeyedURL], any Error> =
        known[parent.address.id] ?? Task { try await self.links(of: parent) }
      known[parent.address.id] = task
      return task
    }
    let live: [String: KeyedURL] = try await withTaskCancellationHandler {
      try await links.value
    } onCancel: {
      links.cancel()
    }
    guard let address = live.isEmpty ? step.address : live[step.address.id] else {
      throw FixtureError(
        "its document no longer has a signed link to it. Run `\(root.command("update", parent.address.id))`.")
    }
    return address
  }

  private func links(of step: CrawlItem) async throws -> [String: KeyedURL] {
    if originals.withLock({ $0[step.address.id] }) == nil {
      _ = try await download(liveAddress(of: step), referrer: nil, for: step)
    }
    guard let document = originals.withLock({ $0.removeValue(forKey: step.address.id) }), let body = document.original,
      let found = DocumentLinks(
        body, contentType: document.reply.headers["Content-Type"], at: document.address, rules: rules)
    else { return [:] }
    return Dictionary(found.assets.map { ($0.id, $0) }) { first, _ in first }
  }
}

extension FixtureError {
  init(edited path: String) {
    self.init("\(Wording.printable(path)) has been edited, and is left as it is. --force discards the edit.")
  }
}
