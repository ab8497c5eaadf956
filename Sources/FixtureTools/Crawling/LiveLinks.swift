import Foundation
import LocalResourcesCore

/// The links of documents with their secrets in them, which the stored documents have lost. They stay in memory.
final class LiveLinks: Sendable {
  /// Both by document.
  fileprivate let tasks: Synchronized<[String: Task<[String: KeyedURL], any Error>]> = .init([:])
  fileprivate let originals: Synchronized<[String: (fetched: Fetched, body: Data)]> = .init([:])

  /// The unsafe documents that this run has asked for, and must not ask for again.
  fileprivate let sent: Synchronized<Set<String>> = .init([])

  func noteSent(_ item: CrawlItem) { sent.withLock { _ = $0.insert(item.address.id) } }

  func keep(_ fetched: Fetched, of item: CrawlItem) {
    let isText = Secrets.isText(
      contentType: fetched.sentHeaders["Content-Type"], urlExtension: nil, start: fetched.start)
    let body = isText ? fetched.sentBody : fetched.original
    originals.withLock { $0[item.address.id] = (fetched, body ?? Data()) }
  }
}

extension ItemLoader {
  /// The item's URL with its secrets: from the variables, or from its document as the server has it now.
  func liveAddress(of item: CrawlItem) async throws -> KeyedURL {
    // A request that is held back needs no secret.
    try downloader?.unsafeRequests.check(item.address, of: item.listed)
    let environment = downloader?.options.environment ?? .process
    guard let parent = item.referrer?.document else { return try item.listed.liveAddress(environment: environment) }
    if let cursor = item.cursor, let parameter = item.options.next?.parameter {
      let first = try item.listed.liveAddress(environment: environment)
      return item.address.withSecrets(of: try first.filling(parameter, with: cursor, rules: rules))
    }
    guard item.address.lacksSecret else { return item.address }
    let links = liveLinks.tasks.withLock { known in
      let task = known[parent.address.id] ?? Task { try await self.links(of: parent) }
      known[parent.address.id] = task
      return task
    }
    let live = try await withTaskCancellationHandler {
      try await links.value
    } onCancel: {
      links.cancel()
    }
    guard let address = live.isEmpty ? item.address : live[item.address.plainID] else {
      throw FixtureError(
        "its document no longer has a signed link to it. Run `\(root.command("update", parent.address.id))`.")
    }
    return item.address.withSecrets(of: address)
  }

  private func links(of item: CrawlItem) async throws -> [String: KeyedURL] {
    if liveLinks.originals.withLock({ $0[item.address.id] }) == nil, !liveLinks.sent.current.contains(item.address.id) {
      _ = try await download(liveAddress(of: item), referrer: nil, for: item)
    }
    guard let (document, body) = liveLinks.originals.withLock({ $0.removeValue(forKey: item.address.id) }) else {
      return [:]
    }
    let found = DocumentLinks(
      body, contentType: document.sentHeaders["Content-Type"], at: document.address, options: item.options,
      rules: rules, ledger: document.ledger)
    var links = found?.assets.map(\.address) ?? []
    if item.options.pages != nil,
      case .url(let next) = NextPage(
        after: body, headers: document.sentHeaders, at: document.address, rule: item.options.next, isFirst: false)
    {
      links.append(try KeyedURL(next, rules: rules, ledger: document.ledger))
    }
    let former = links.flatMap { link in link.key.formerURLs.map { ($0.description, link) } }
    return Dictionary(links.map { ($0.plainID, $0) } + former) { first, _ in first }
  }
}
