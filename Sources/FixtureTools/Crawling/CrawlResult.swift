import LocalResourcesCore

/// What a crawl found.
struct CrawlResult {
  /// Each item that was loaded, with its redirects and then its resource.
  var chains: [(item: CrawlItem, replies: [LoadedReply])] = []
  /// Every URL that the list was seen to lead to, whether or not it has a file.
  var reached: Set<String> = []
  var omissions: [String: Omission] = [:]
  /// Offline: URLs that the lock lacks, and locked ones whose files could not be read for links.
  var unlocked: [String] = []
  var unreadable: [String] = []
  /// The documents whose links were all followed, some of which an older lock may lack.
  var withAllLinks: Set<String> = []
  /// The status of each unsafe request that a server may have acted on, or 0 if no reply came.
  var unsafeStatuses: [String: Int] = [:]
  var report: Report = .init()

  /// Whether `reached` is all that the list leads to.
  var isComplete: Bool {
    report.failures.isEmpty && report.heldBack.isEmpty && unreadable.isEmpty && !report.interrupted
  }

  /// The URLs that needed a credential, or were reached through one that did.
  func privateURLs(in lock: Lockfile) -> Set<String> {
    var privateItems: Set<ObjectIdentifier> = []
    var urls: Set<String> = []
    for (item, replies) in chains {
      let isBehindCredential = item.referrer.map { privateItems.contains(ObjectIdentifier($0.document)) } ?? false
      let hops = [item.address] + replies.map(\.address)
      let needsCredential = { (hop: KeyedURL) in
        item.listed.sendsCredential(with: hop) || lock.notes[hop.id]?.neededLogin == true
      }
      guard isBehindCredential || hops.contains(where: needsCredential) else { continue }
      privateItems.insert(ObjectIdentifier(item))
      urls.formUnion(hops.map(\.id))
    }
    return urls
  }
}
