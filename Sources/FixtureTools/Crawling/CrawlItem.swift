import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// One URL to bring into the folder: a listed one, or a link that leads from it.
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
  /// For a link: the document that it stands in, and the server that this came from.
  let referrer: (document: CrawlItem, origin: Origin)?
  let depth: Int
  let mayBePage: Bool

  init(_ listed: ListedURL, mode: Mode) {
    self.listed = listed
    self.mode = mode
    address = listed.address
    referrer = nil
    depth = 0
    mayBePage = MediaType.kind(ofExtension: address.key.url.fileExtension) == .data
  }

  init(link address: KeyedURL, in format: LinkFormat, of document: CrawlItem, origin: Origin, mode: Mode) {
    self.address = address
    self.mode = mode == .comparing ? .retrying : mode
    listed = document.listed
    referrer = (document, origin)
    depth = document.depth + 1
    mayBePage = format == .html && MediaType.kind(ofExtension: address.key.url.fileExtension) == .data
  }

  var isLink: Bool { referrer != nil }
  var options: EntryOptions { listed.options }
  var sizeLimit: Int { isLink ? min(options.maxSize, options.maxTotal) : options.maxSize }
}

/// One reply of a chain of redirects: in the folder already, or just fetched.
struct LoadedReply: Sendable {
  let address: KeyedURL
  /// Where the body is now.
  let path: String
  let size: Int
  var contentType: String?
  var fetched: Fetched?
  var isFlat: Bool = false
  /// Whether the lock is to follow the server, and not the other way round.
  var isRenewed: Bool = false
  /// Whether the folder has exactly this already.
  var isCurrent: Bool = false
  var differences: [String] = []
  /// Whether the first release would store something else.
  var needsFormat2: Bool = false
  /// The URLs that several of its links stand for, which differ only in a secret.
  var mergedLinks: [String] = []

  var start: Data { fetched?.start ?? (try? OpenFile.at(path).read(0..<min(size, Fetched.startSize))) ?? Data() }
}

/// What became of an item.
enum ItemOutcome: Sendable {
  /// The redirects, then the resource.
  case loaded([LoadedReply])
  case omitted(Omission)
  case failed(String)
  /// Offline, a reply is not in the lock, or its files cannot say where it leads. The chain's URLs are given.
  case unknown([String], isLocked: Bool)
  case notStarted
}
