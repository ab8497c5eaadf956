import Foundation
import LocalResourcesCore
import LocalResourcesLinks
import LocalResourcesNetwork

/// Loads one item: from the folder where that will do, else from the network, checked against the lock.
final class ItemLoader: Sendable {
  let root: FixtureRoot
  let rules: KeyRules
  let lock: Lockfile
  let downloader: Downloader?
  private let isForced: Bool
  /// URLs to renew wherever they turn up.
  private let renewed: Set<String>
  /// By document: its links with their secrets in them.
  private let liveLinks: Synchronized<[String: Task<[String: KeyedURL], any Error>]> = .init([:])
  private let originals: Synchronized<[String: Fetched]> = .init([:])

  init(
    root: FixtureRoot, rules: KeyRules, lock: Lockfile, downloader: Downloader? = nil, isForced: Bool = false,
    renewed: Set<String> = []
  ) {
    self.root = root
    self.rules = rules
    self.lock = lock
    self.downloader = downloader
    self.isForced = isForced
    self.renewed = renewed
  }

  /// What the lock says of a link that was left out, if that still stands.
  func standingOmission(of item: CrawlItem) -> Omission? {
    guard item.isLink, item.mode != .retrying, item.mode != .renewing, !renewed.contains(item.address.id),
      let omission = lock.omissions[item.address.id]
    else { return nil }
    return omission.holds(for: item.options) ? omission : nil
  }

  func load(_ item: CrawlItem) async -> ItemOutcome {
    if let omission = standingOmission(of: item) { return .omitted(omission) }
    do {
      return try await follow(item)
    } catch {
      guard !Task.isCancelled else { return .notStarted }
      let status: Int? = (error as? StatusFailure)?.status
      let omission: Omission? = error as? Omission ?? status.flatMap { $0 == 404 || $0 == 410 ? .status($0) : nil }
      if let omission, item.isLink, lock.files[item.address.id] == nil { return .omitted(omission) }
      return .failed(Failures.describe(error, secrets: rules.secrets))
    }
  }

  private func follow(_ item: CrawlItem) async throws -> ItemOutcome {
    let (replies, gap): ([LoadedReply], KeyedURL?) = try await storedChain(of: item)
    guard let gap else { return .loaded(replies) }
    let mode: CrawlItem.Mode = mode(of: gap, for: item)
    let isLocked: Bool = lock.files[gap.id] != nil
    if mode == .offline { return .unknown(replies.map(\.address.id) + [gap.id], isLocked: isLocked) }
    if mode == .locked && !isLocked {
      return .failed("it is not in the lock. Run `\(root.command("sync"))` without --locked.")
    }
    // A stored redirect has lost its signature, so the chain is asked for from its start.
    guard let last = replies.last, !gap.lacksSecret else {
      return .loaded(try await fetch(liveAddress(of: item), after: nil, for: item))
    }
    return .loaded(replies + (try await fetch(gap, after: last, for: item)))
  }

  private func mode(of address: KeyedURL, for item: CrawlItem) -> CrawlItem.Mode {
    renewed.contains(address.id) ? .renewing : item.mode
  }

  /// The replies that the folder has for an item, and the URL at which they break off, if they do.
  private func storedChain(of item: CrawlItem) async throws -> (replies: [LoadedReply], gap: KeyedURL?) {
    let chain: Synchronized<(replies: [LoadedReply], gap: KeyedURL?)> = .init(([], nil))
    let follower = RedirectFollower(secrets: rules.secrets) { [self] request in
      try chain.withLock { chain in
        let address: KeyedURL =
          chain.replies.isEmpty ? item.address : try KeyedURL(request.url, rules: rules, isRedirect: true)
        guard mode(of: address, for: item) != .renewing, item.mode != .comparing,
          let (reply, head) = try stored(address, for: item)
        else {
          chain.gap = address
          return .ready(HTTPReply(status: 404))
        }
        chain.replies.append(reply)
        return .ready(head)
      }
    }
    do {
      _ = try await follower.follow(HTTPRequest(url: item.address.url)).reply()
    } catch let error as URLError where error.code == .httpTooManyRedirects {
      throw FixtureError("its stored redirects form a loop. Run `\(root.command("update", item.address.id))`.")
    }
    return chain.current
  }

  /// Nil unless the folder has the URL as it was locked.
  private func stored(_ address: KeyedURL, for item: CrawlItem) throws -> (LoadedReply, head: HTTPReply)? {
    guard let files = lock.files[address.id], let body = files.first(where: { !$0.isSideFile }) else { return nil }
    if item.mode == .offline {
      // Only the files that could lead further matter.
      let kind: MediaType.Kind = MediaType.kind(ofExtension: NameText.splitExtension(body.path).ext?.lowercased())
      let mayHoldLinks: Bool = item.options.follows && [.data, .playlist, .style].contains(kind)
      guard files.allSatisfy({ !($0.isSideFile || mayHoldLinks) || (try? $0.state(in: root)) == .intact }) else {
        return nil
      }
    } else {
      guard try isIntact(files) else { return nil }
    }
    var reply = LoadedReply(
      address: address, path: root.path + "/" + body.path, size: body.size, isCurrent: true)
    reply.contentType = MediaType.type(forExtension: NameText.splitExtension(body.path).ext?.lowercased())
    guard files.contains(where: { $0.path == body.path + FixtureName.headersSuffix }) else {
      return (reply, HTTPReply(status: 200))
    }
    let side = try SideFile(contentsOf: reply.path + FixtureName.headersSuffix)
    reply.contentType = side.headers["Content-Type"] ?? reply.contentType
    return (reply, HTTPReply(status: side.status, headers: side.headers))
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

  private func fetch(_ address: KeyedURL, after previous: LoadedReply?, for item: CrawlItem) async throws
    -> [LoadedReply]
  {
    var chain: [Fetched] = try await download(address, referrer: previous?.address.key.url.origin, for: item)
    if item.options.isFlat && !item.options.follows, var last = chain.last {
      // A loose file answers by name, so it takes the name that was asked for.
      last.address = address
      chain = [last]
    }
    var isRenewed: Bool = item.mode == .renewing
    return try chain.enumerated().map { index, fetched in
      var fetched: Fetched = fetched
      isRenewed = isRenewed || renewed.contains(fetched.address.id)
      let files: [LockfileEntry]? = lock.files[fetched.address.id]
      if let files, !isRenewed { try matchFormat1(&fetched, lockedAs: files) }
      var reply = LoadedReply(
        address: fetched.address, path: fetched.reply.body.path, size: fetched.reply.body.size,
        contentType: fetched.reply.headers["Content-Type"], fetched: fetched,
        isFlat: item.options.isFlat && index == chain.count - 1, isRenewed: isRenewed)
      reply.needsFormat2 =
        try fetched.format1Body != nil || fetched.address.key.format1URL != nil
        || Wildcard.occurs(in: fetched.address.id)
        || (fetched.reply.headers["Location"] != nil || !item.options.keptHeaders.isEmpty)
          && sideFile(of: fetched.reply, fetched) != sideFile(of: fetched.format1Reply, fetched)
      if item.options.follows, let body = fetched.original {
        reply.mergedLinks =
          DocumentLinks(body, contentType: reply.contentType, at: fetched.address, rules: rules)?.merged ?? []
      }
      reply.fetched?.original = nil
      reply.fetched?.format1Body = nil
      if let files { try compare(&reply, with: files, fetched: fetched, hasOtherSecret: item.mode == .comparing) }
      return reply
    }
  }

  /// What format 1 locked stays good, whichever redaction gave it.
  private func matchFormat1(_ fetched: inout Fetched, lockedAs files: [LockfileEntry]) throws {
    if let writer = downloader?.writer {
      try fetched.matchFormat1(bodyHash: files.first { !$0.isSideFile }?.hash, writer: writer)
    }
    guard try Self.sideHash(in: files) != sideFile(of: fetched.reply, fetched).map(ContentHash.of) else { return }
    if try Self.sideHash(in: files) == sideFile(of: fetched.format1Reply, fetched).map(ContentHash.of) {
      fetched.reply = fetched.format1Reply
    }
  }

  private func sideFile(of reply: StagedReply, _ fetched: Fetched) throws -> Data? {
    let key: RequestKey = fetched.address.key
    return try reply.sideFile(
      for: key, named: FixtureName(key: key, contentType: reply.headers["Content-Type"]), rules: rules)
  }

  private static func sideHash(in files: [LockfileEntry]) -> String? {
    files.first { $0.path.hasSuffix(FixtureName.headersSuffix) }?.hash
  }

  private func download(_ address: KeyedURL, referrer: Origin?, for item: CrawlItem) async throws -> [Fetched] {
    guard let downloader else { throw URLError(.notConnectedToInternet, "This command does not use the network.") }
    let chain: [Fetched] = try await downloader.fetch(
      address, for: item.listed, referrer: referrer ?? item.referrer?.origin, limit: item.sizeLimit)
    if item.options.follows, let last = chain.last, last.original != nil {
      originals.withLock { $0[item.address.id] = last }
    }
    return chain
  }

  private func compare(_ reply: inout LoadedReply, with files: [LockfileEntry], fetched: Fetched, hasOtherSecret: Bool)
    throws
  {
    let key: RequestKey = reply.address.key
    let side: Data? = try sideFile(of: fetched.reply, fetched)
    let body: LockfileEntry? = files.first { !$0.isSideFile }
    let pairs: [(part: String, locked: String?, found: String?)] = [
      ("bytes", body?.hash, fetched.hash), ("status or headers", Self.sideHash(in: files), side.map(ContentHash.of)),
    ]
    .filter { $0.1 != $0.2 }
    if hasOtherSecret && !pairs.isEmpty {
      throw FixtureError(
        "it is listed already, and with this secret the server sends something else. If the value is data and no secret, list "
          + "its name under \"keep\" in \(FixturePath.configuration). To replace what is locked, run: \(root.command("update", reply.address.id))"
      )
    }
    if !reply.isRenewed, let (part, locked, found) = pairs.first {
      throw FixtureError(
        """
        its \(part) differ from the lock.
          locked:  \(locked.map { "sha256:" + $0 } ?? "no such file")
          fetched: \(found.map { "sha256:" + $0 } ?? "no such file")
          To accept the change, run: \(root.command("update", reply.address.id))
        """)
    }
    // A type that the name implies is in no side file.
    let lockedExtension: String? = body.flatMap { FixtureName(reading: ($0.path as NSString).lastPathComponent).ext }
    let isRetyped: Bool =
      reply.isRenewed && lockedExtension != FixtureName(key: key, contentType: reply.contentType).ext
    reply.isCurrent = try isIntact(files) && pairs.isEmpty && !isRetyped
    if let body, body.hash != fetched.hash {
      reply.differences = ["\(ByteCount.text(body.size)) -> \(ByteCount.text(reply.size))"]
      if let old = Self.shape(at: root.path + "/" + body.path), let new = Self.shape(at: reply.path) {
        let fields: [String] = new.differences(from: old)
        reply.differences += fields.isEmpty ? ["the same fields, with other values"] : fields
      }
    }
    if pairs.contains(where: { $0.part != "bytes" }) {
      let lines: [String] = TextFile.lines(of: String(decoding: side ?? Data("HTTP/1.1 200".utf8), as: UTF8.self))
      reply.differences.append("status and headers are now: " + lines.joined(separator: "; "))
    }
  }

  private static func shape(at path: String) -> JSONShape? {
    guard let file = try? OpenFile.at(path), file.size <= LinkFormat.sizeLimit else { return nil }
    return (try? file.read(0..<file.size)).flatMap { JSONShape(Array($0)) }
  }

  /// The item's URL with its secrets: from the variables, or from its document as the server has it now.
  private func liveAddress(of item: CrawlItem) async throws -> KeyedURL {
    guard let parent = item.referrer?.document else {
      return try item.listed.liveAddress(environment: downloader?.options.environment ?? .process)
    }
    guard item.address.lacksSecret else { return item.address }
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
    guard let address = live.isEmpty ? item.address : live[item.address.id] else {
      throw FixtureError(
        "its document no longer has a signed link to it. Run `\(root.command("update", parent.address.id))`.")
    }
    return KeyedURL(address.url, key: item.address.key.carrying(secretsOf: address.key))
  }

  private func links(of item: CrawlItem) async throws -> [String: KeyedURL] {
    if originals.withLock({ $0[item.address.id] }) == nil {
      _ = try await download(liveAddress(of: item), referrer: nil, for: item)
    }
    guard let document = originals.withLock({ $0.removeValue(forKey: item.address.id) }), let body = document.original,
      let found = DocumentLinks(
        body, contentType: document.sentHeaders["Content-Type"], at: document.address, rules: rules,
        ledger: document.ledger)
    else { return [:] }
    let former: [(String, KeyedURL)] = found.assets.compactMap { link in
      link.key.format1URL.map { ($0.description, link) }
    }
    return Dictionary(found.assets.map { ($0.id, $0) } + former) { first, _ in first }
  }
}

extension FixtureError {
  init(edited path: String) {
    self.init("\(Wording.printable(path)) has been edited, and is left as it is. --force discards the edit.")
  }
}
