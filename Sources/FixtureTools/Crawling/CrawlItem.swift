import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// One URL to bring into the folder: a listed one, one of its later pages, or a link that leads from those.
final class CrawlItem: Sendable {
  /// How much the network is asked.
  enum Mode: Sendable, Hashable {
    /// Only looks at the folder.
    case offline
    /// Fetches only what the lock has and the folder lacks.
    case locked
    /// Also fetches what the lock lacks.
    case missing
    /// Also asks again for links that were left out.
    case retrying
    /// Fetches what is locked once more, with another secret, and expects the same.
    case comparing
    /// Fetches everything, and accepts what has changed.
    case renewing
  }

  let address: KeyedURL
  /// The line of the list that leads here.
  let listed: ListedURL
  let mode: Mode
  /// For a link or a later page: the document that it stands in, and the server that this came from.
  /// Only `deinit` changes it.
  nonisolated(unsafe) private(set) var referrer: (document: CrawlItem, origin: Origin)?
  let depth: Int
  let mayBePage: Bool
  /// From 1 for the listed URL; 0 for a link.
  let page: Int
  /// For a page that is the listed request with this filled in.
  let cursor: JSONTree?

  init(_ listed: ListedURL, mode: Mode) {
    self.listed = listed
    self.mode = mode
    address = listed.address
    referrer = nil
    depth = 0
    page = 1
    cursor = nil
    mayBePage = MediaType.kind(ofExtension: address.key.url.fileExtension) == .data
  }

  init(link address: KeyedURL, mayBePage: Bool, in reply: LoadedReply, of document: CrawlItem) {
    self.address = document.listed.variant(of: address)
    self.mayBePage = mayBePage && MediaType.kind(ofExtension: address.key.url.fileExtension) == .data
    mode = document.mode(after: reply)
    listed = document.listed
    referrer = (document, reply.address.key.url.origin)
    depth = document.depth + 1
    page = 0
    cursor = nil
  }

  init(page address: KeyedURL, cursor: JSONTree?, after reply: LoadedReply, of previous: CrawlItem) {
    self.address = previous.listed.variant(of: address)
    self.cursor = cursor
    mode = previous.mode(after: reply)
    listed = previous.listed
    referrer = (previous, reply.address.key.url.origin)
    depth = 0
    page = previous.page + 1
    mayBePage = previous.mayBePage
  }

  /// A long chain of pages would otherwise be freed recursively, and overflow the stack.
  deinit {
    var next = referrer?.document
    referrer = nil
    while isKnownUniquelyReferenced(&next) { next = next?.referrer?.document }
  }

  private func mode(after reply: LoadedReply) -> Mode {
    reply.isRenewed ? .renewing : mode == .comparing ? .retrying : mode
  }

  var isListed: Bool { referrer == nil }
  var isLink: Bool { depth > 0 }
  var acceptedStatuses: [Int] { isLink ? [] : options.statuses }
  /// Whether what it leads to is read.
  var mayLeadOn: Bool { options.follows || (!isLink && options.pages != nil) }
  var options: EntryOptions { listed.options }
  var sizeLimit: Int { isLink ? min(options.maxSize, options.maxTotal) : options.maxSize }
}

/// One reply of a chain of redirects: in the folder already, found in the cache or at a mirror, or just fetched.
struct LoadedReply: Sendable {
  /// What must be kept of a fetched one until the commit. A class, since thousands of replies are copied on the way there.
  final class Staged: Sendable {
    let reply: StagedReply
    let hash: String
    let start: Data
    let blankedNames: [String]

    init(_ fetched: Fetched) {
      (reply, hash, start, blankedNames) = (fetched.reply, fetched.hash, fetched.start, fetched.blankedNames)
    }
  }

  let address: KeyedURL
  /// Where the body is now.
  let path: String
  let size: Int
  var status: Int = 200
  /// As they are stored.
  var headers: HTTPHeaders = .init()
  var fetched: Staged?
  /// The locked files that the folder lacks.
  var restored: [Restorer.Copy] = []
  var volatileValues: String?
  var isFlat: Bool = false
  /// Whether the lock is to follow the server, and not the other way round.
  var isRenewed: Bool = false
  /// Whether the folder has exactly this already.
  var isCurrent: Bool = false
  var differences: [String] = []
  /// Whether it was fetched with a login from a netrc file.
  var neededLogin: Bool = false
  /// What looks wrong with a fetched one.
  var warnings: [String] = []

  var contentType: String? { headers["Content-Type"] }

  var isHTML: Bool { contentType.map(MediaType.essence) == "text/html" || MediaType.sniff(start) == "text/html" }

  var format: LinkFormat? { LinkFormat(contentType: contentType, url: address.key.url, start: start) }

  /// Nil if it is too large to be searched.
  var text: Data? { size <= LinkFormat.sizeLimit ? try? OpenFile.at(path).read(0..<size) : nil }

  var start: Data { fetched?.start ?? (try? OpenFile.at(path).read(0..<min(size, Fetched.startSize))) ?? Data() }
}

/// What became of an item.
enum ItemOutcome: Sendable {
  /// The redirects, then the resource.
  case loaded([LoadedReply])
  case omitted(Omission)
  case failed(String)
  /// It is an unsafe request that was not sent, or can be had only through one.
  case heldBack(UnsafeRequests.HeldBack)
  /// Offline, a reply is not in the lock, or its files cannot say where it leads. The chain's URLs are given.
  case unknown([String], isLocked: Bool)
  case notStarted
}
