import Foundation
import LocalResources

/// Where a document's links lead, in the order in which they stand.
struct DocumentLinks {
  let format: LinkFormat
  private(set) var assets: [KeyedURL] = []
  private(set) var references: [KeyedURL] = []

  /// Nil if it is no kind of document that has links.
  init?(_ body: Data, contentType: String?, at address: KeyedURL, rules: KeyRules) {
    guard let format = LinkFormat(contentType: contentType, urlExtension: address.key.url.fileExtension, start: body)
    else { return nil }
    self.format = format
    let links: [Link] = format.links(in: Array(body))
    let base: URL = links.base(at: address.url)
    var seen: [Link.Role: Set<String>] = [:]
    for link in links where link.role != .base && seen[link.role, default: []].insert(link.text).inserted {
      guard let url = URL(link: link.text, at: base), let found = try? KeyedURL(url, rules: rules) else { continue }
      if link.role == .asset { assets.append(found) } else { references.append(found) }
    }
  }
}
