import Foundation
import LocalResourcesCore

/// What a command did, or in a dry run would do. `--json` prints it as it is, so its field names are a promise.
package struct Report: Sendable, Encodable {
  package struct Change: Sendable, Encodable {
    package enum Kind: String, Sendable, Encodable, CaseIterable {
      case added, restored, updated, removed, unlocked
    }

    package let kind: Kind
    let url: String
    package let file: String
    let size: Int
    /// For an update: what differs.
    package var details: [String] = []
  }

  package struct Remark: Sendable, Encodable, Hashable {
    package let url: String
    package let reason: String
  }

  package var changes: [Change] = []
  package var unchanged: Int = 0
  package var failures: [Remark] = []
  /// Requests that may change something, and were not sent.
  package var heldBack: [Remark] = []
  package var leftOut: [Remark] = []
  package var warnings: [Remark] = []
  /// Locked URLs that the list no longer leads to.
  package var unneeded: [String] = []
  /// Variables that now stand for secrets in the list.
  package var variables: [String] = []
  /// The names of the fields, parameters and headers whose values were not stored.
  package var blanked: [String] = []
  /// Whether this run raised an older lock to the current format.
  package var markedFormat2: Bool = false
  package var interrupted: Bool = false
}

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
