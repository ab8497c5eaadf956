import Foundation
import LocalResources

/// One URL to bring into the folder: a listed one, or a link that leads from it.
final class CrawlItem: Sendable {
  enum Mode: Sendable, Hashable {
    /// Only looks at the folder.
    case offline
    /// Fetches only what the lock has and the folder lacks.
    case locked
    /// Also fetches what the lock lacks.
    case missing
    /// Also asks again for links that were left out.
    case retrying
    /// Fetches everything, and accepts what has changed.
    case renewing
  }

  let address: KeyedURL
  let target: ListedURL
  let mode: Mode
  /// The step that found this link, and the server that its document came from.
  let source: (step: CrawlItem, origin: Origin)?
  let depth: Int
  let mayBePage: Bool

  init(_ target: ListedURL, mode: Mode) {
    (address, self.target, self.mode, source, depth) = (target.address, target, mode, nil, 0)
    mayBePage = MediaType.kind(ofExtension: address.key.url.fileExtension) == .data
  }

  init(link address: KeyedURL, in format: LinkFormat, from parent: CrawlItem, origin: Origin, mode: Mode) {
    (self.address, target, self.mode, source, depth) = (
      address, parent.target, mode, (parent, origin), parent.depth + 1
    )
    mayBePage = format == .html && MediaType.kind(ofExtension: address.key.url.fileExtension) == .data
  }

  var options: EntryOptions { target.options }
  var sizeLimit: Int { source == nil ? options.maxSize : min(options.maxSize, options.maxTotal) }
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

  var start: Data { fetched?.start ?? (try? OpenFile.at(path).read(0..<min(size, Fetched.startSize))) ?? Data() }
}

/// What became of a step.
enum ItemOutcome: Sendable {
  /// The redirects, then the resource.
  case reached([LoadedReply])
  case omitted(Omission)
  case failed(String)
  /// Offline, a hop is not in the lock, or its files cannot say where it leads. The chain's URLs are given.
  case unknown([String], isLocked: Bool)
  case notStarted
}
