import Foundation
import LocalResources
import LocalResourcesLinks

/// Documents as they were last rewritten. Finding the links again would cost more than all the rest of a request.
final class RewriteCache: Sendable {
  struct Key: Hashable {
    let url: String
    let server: String
    let isProxied: Bool
    let format: LinkFormat
    let contentType: String?
  }

  /// It holds only while the body is the same, and so are the verdicts on the hosts that it links to.
  struct Entry {
    let original: Data
    /// Nil if nothing changes.
    let changed: Data?
    let known: [Origin: Bool]
  }

  /// In bytes.
  private static let budget: Int = 16 << 20

  private let state: Synchronized<(entries: [Key: Entry], size: Int)> = .init(([:], 0))

  func entry(for key: Key) -> Entry? { state.withLock { $0.entries[key] } }

  func store(_ entry: Entry, for key: Key) {
    let size: Int = entry.original.count + (entry.changed?.count ?? 0) + key.url.utf8.count + 512
    guard size <= Self.budget else { return }
    state.withLock { state in
      if state.size + size > Self.budget { state = ([:], 0) }
      state.entries[key] = entry
      state.size += size
    }
  }
}
