import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// Where a document's links lead, in the order in which they stand.
struct DocumentLinks {
  let format: LinkFormat
  private(set) var assets: [KeyedURL] = []
  private(set) var references: [KeyedURL] = []

  /// Nil if it is no kind of document that has links.
  init?(_ body: Data, contentType: String?, at address: KeyedURL, rules: KeyRules, ledger: SecretLedger? = nil) {
    guard let format = LinkFormat(contentType: contentType, urlExtension: address.key.url.fileExtension, start: body)
    else { return nil }
    self.format = format
    let links: [Link] = format.links(in: Array(body))
    let base: URL = links.base(at: address.url)
    var seen: [Link.Role: Set<String>] = [:]
    for link in links where link.role != .base && seen[link.role, default: []].insert(link.text).inserted {
      guard let url = URL(link: link.text, at: base), let found = try? KeyedURL(url, rules: rules, ledger: ledger)
      else { continue }
      if link.role == .asset { assets.append(found) } else { references.append(found) }
    }
  }
}

extension DocumentLinks {
  var merged: [String] {
    Dictionary(grouping: assets, by: \.id).filter { Set($0.value.map(\.key.urlSecrets)).count > 1 }.keys.sorted()
  }
  /// Nil unless the item's links are followed and the reply has some. `warn` is told what looks wrong with a fetched one.
  static func read(_ reply: LoadedReply, of item: CrawlItem, rules: KeyRules, warn: (String) -> Void) -> DocumentLinks?
  {
    let isFetched: Bool = reply.fetched != nil
    if reply.fetched?.isUnsearched == true {
      warn(
        "it is larger than \(ByteCount.text(LinkFormat.sizeLimit)), so it was searched neither for secrets nor for links"
      )
    }
    for url in reply.mergedLinks.prefix(3) {
      warn(
        "its links to \(url) differ only in a secret, so one file answers them all. If the value is data, list its name under \"keep\""
      )
    }
    guard item.options.follows || (isFetched && !item.mayBePage) else { return nil }
    let start: Data = reply.start
    let isPage: Bool = reply.contentType.map(MediaType.essence) == "text/html" || MediaType.sniff(start) == "text/html"
    if isPage && !item.mayBePage {
      if isFetched {
        warn(
          "the server sent an HTML page where an image or other asset was expected. It may be an error or sign-in page."
        )
      }
      return nil
    }
    guard item.options.follows, reply.size <= LinkFormat.sizeLimit,
      LinkFormat(contentType: reply.contentType, urlExtension: reply.address.key.url.fileExtension, start: start)
        != nil,
      let body = try? OpenFile.at(reply.path).read(0..<reply.size),
      let document = DocumentLinks(body, contentType: reply.contentType, at: reply.address, rules: rules)
    else { return nil }
    if isFetched && document.format == .json && document.assets.isEmpty && !JSONScanner.scan(Array(body), { _ in }) {
      warn("it is not valid JSON, so no link in it was followed")
    }
    return document
  }
}
