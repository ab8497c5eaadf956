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
  /// The documents whose links were all followed, some of which format 1 would have passed over.
  var withAllLinks: Set<String> = []
  var report: Report = .init()

  /// Whether `reached` is all that the list leads to.
  var isComplete: Bool { report.failures.isEmpty && unreadable.isEmpty && !report.interrupted }
}
