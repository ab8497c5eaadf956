import Foundation
import LocalResourcesCore
import LocalResourcesLinks

// What becomes of a reply that has just been fetched.
extension ItemLoader {
  /// Lays the body out, and checks it against the lock.
  func accept(_ received: Fetched, isRenewed: Bool, for item: CrawlItem) throws -> LoadedReply {
    var fetched = received
    let locked = comparison(for: fetched.address)
    let tooLarge = "it is larger than \(ByteCount.text(LinkFormat.sizeLimit)), so it was not searched for links"
    var warnings = fetched.isLargeText && item.options.follows ? [tooLarge] : []
    if locked == nil { try refuseMergedLinks(in: fetched, for: item) }
    var volatileValues: String?
    do {
      volatileValues = try layOut(&fetched, for: item, lockedHash: locked?.body?.hash)
    } catch let error as FixtureError {
      warnings.append(error.description)
    }
    if let validators, let validator = Validator(fetched), !mayChangeUnseen(fetched, for: item) {
      validators.note(
        validator, for: request(of: fetched.address, for: item), at: fetched.address.key.url.origin,
        hashes: [fetched.hash, try fetched.sideFile(rules: rules).map(ContentHash.of)])
    }
    if !isRenewed, let locked, let writer = downloader?.writer {
      // An older lock has no such file, or one that only shows the request.
      if let text = fetched.reply.requestFile,
        !locked.files.contains(where: { $0.hash == ContentHash.of(Data(text.utf8)) })
      {
        fetched.reply.requestFile = nil
      }
      try fetched.match(bodyHash: locked.body?.hash, sideHash: locked.sideHash, writer: writer)
    }
    let isRedirect = (300..<400).contains(fetched.reply.status)
    var reply = LoadedReply(
      address: fetched.address, path: fetched.reply.body.path, size: fetched.reply.body.size,
      status: fetched.reply.status, headers: fetched.reply.headers, fetched: .init(fetched),
      volatileValues: volatileValues,
      isFlat: item.options.isFlat && !isRedirect, isRenewed: isRenewed, warnings: warnings)
    reply.neededLogin = downloader?.network.hasLogin(for: fetched.address.key.url.origin.host) == true
    if let locked {
      let agrees = try locked.compare(&reply, fetched: fetched, for: item)
      reply.isCurrent = try stored.lacking(of: locked.files).isEmpty && agrees
    }
    let isAsLocked = locked != nil && lock.files[item.address.id] != nil && reply.differences.isEmpty
    if !isAsLocked { try refusePage(inPlaceOf: item, reply) }
    return reply
  }

  /// An error or sign-in page with status 200 must not become an image, or replace one.
  private func refusePage(inPlaceOf item: CrawlItem, _ reply: LoadedReply) throws {
    let isAsset = MediaType.kind(ofExtension: item.address.key.url.fileExtension) != .data
    // Some servers call everything text/html.
    let isMarkup = reply.size > 0 && [.lessThan, nil].contains(reply.start.first { !$0.isSpace })
    let asksForPage = item.isListed && HTTPHeaders(item.options.headers)["Accept"]?.contains("text/html") == true
    guard isAsset, reply.status < 300, reply.isHTML, isMarkup, !asksForPage else { return }
    throw FixtureError(
      "the server sent an HTML page in its place, which may be an error or sign-in page. "
        + (item.isListed ? "To store that, give -H 'Accept: text/html'." : "To leave it out, give --exclude."))
  }

  /// Returns the values of its volatile fields.
  private func layOut(_ fetched: inout Fetched, for item: CrawlItem, lockedHash: String?) throws -> String? {
    let file = fetched.reply.body
    guard let layout = JSONLayout(item.options), let writer = downloader?.writer, file.size > 0, !fetched.isLargeText,
      [.json, .webManifest].contains(
        LinkFormat(
          contentType: fetched.reply.headers["Content-Type"], url: fetched.address.key.url, start: fetched.start))
    else { return nil }
    let locked = lockedHash.flatMap { hash in
      lock.notes[fetched.address.id]?.volatileValues.map { (hash, $0) }
    }
    let (body, values) = try layout.apply(to: OpenFile.at(file.path).read(0..<file.size), locked: locked)
    try fetched.replaceBody(with: body, writer: writer)
    return values
  }

  /// One file would answer them all.
  private func refuseMergedLinks(in fetched: Fetched, for item: CrawlItem) throws {
    let isText = Secrets.isText(
      contentType: fetched.sentHeaders["Content-Type"], urlExtension: nil, start: fetched.start)
    guard item.options.follows, isText, !fetched.isLargeText, fetched.hadSecrets(rules: rules),
      let body = fetched.sentBody,
      let merged = DocumentLinks(
        body, contentType: fetched.reply.headers["Content-Type"], at: fetched.address, options: item.options,
        rules: rules)?.merged.first
    else { return }
    throw FixtureError(
      "its links to \(merged) differ only in a secret, so one file would answer them all. If the value is data, list its "
        + "name under \"keep\" in \(FixturePath.configuration). To leave them out, give --exclude.")
  }

  private func comparison(for address: KeyedURL) -> LockComparison? {
    lock.files[address.id].map { LockComparison(files: $0, root: root, rules: rules) }
  }

  /// A 304 need not repeat a kept header, or the `Link` that a last page has gained.
  private func mayChangeUnseen(_ fetched: Fetched, for item: CrawlItem) -> Bool {
    guard item.options.keptHeaders.isEmpty else { return true }
    guard let limit = item.options.pages, !item.isLink else { return false }
    let file = fetched.reply.body
    guard item.page < limit, file.size <= LinkFormat.sizeLimit,
      let body = try? OpenFile.at(file.path).read(0..<file.size)
    else { return true }
    switch NextPage(
      after: body, headers: fetched.reply.headers, at: fetched.address, rule: item.options.next, isFirst: false)
    {
    case .url, .cursor: return false
    case .end, .unknown, .unpaged: return true
    }
  }

  func validator(of address: KeyedURL, for item: CrawlItem) -> Validator? {
    guard item.options.keptHeaders.isEmpty, let locked = comparison(for: address) else { return nil }
    return validators?.validator(
      for: request(of: address, for: item), at: address.key.url.origin, hashes: [locked.body?.hash, locked.sideHash])
  }

  private func request(of address: KeyedURL, for item: CrawlItem) -> String {
    var parts = [address.id, String(item.options.isFlat)] + item.listed.identity(at: address.key.url.origin)
    if let limit = item.options.pages, !item.isLink { parts += [String(limit), item.options.next?.description ?? ""] }
    return parts.joined(separator: "\n")
  }
}
