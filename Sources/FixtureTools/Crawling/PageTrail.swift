import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// The pages of one listed URL so far, and where they end.
struct PageTrail {
  enum Step {
    case page(CrawlItem)
    case end
    /// There is a next page, which is not to be fetched.
    case leftOut(url: String, reason: String)
  }

  private var seen: Set<String> = []
  private var firstFormat: LinkFormat?

  /// Throws where the pages cannot go on, and may not have ended.
  mutating func step(after reply: LoadedReply, of item: CrawlItem, limit: Int, rules: KeyRules) throws -> Step {
    let rule: NextPageRule? = item.options.next
    if item.isListed { firstFormat = reply.format }
    let next: CrawlItem
    switch NextPage(
      after: reply.text ?? Data(), headers: reply.headers, at: reply.address, rule: rule, isFirst: item.isListed)
    {
    case .end:
      guard reply.size > 0, reply.format != firstFormat else { return .end }
      throw FixtureError("it is another kind of document than the first page. It may be an error or sign-in page")
    case .unknown(let reason): throw FixtureError(reason)
    case .url(let url): next = CrawlItem(page: try KeyedURL(url, rules: rules), cursor: nil, after: reply, of: item)
    case .cursor(let cursor):
      let address: KeyedURL = try item.listed.address.filling(rule?.parameter ?? "", with: cursor, rules: rules)
      next = CrawlItem(page: address, cursor: cursor, after: reply, of: item)
    }
    let id: String = next.address.id
    seen.formUnion([item.address.id, reply.address.id])
    guard !seen.contains(id) else {
      let isSecret: Bool = next.address.lacksSecret || (next.cursor != nil && id == item.listed.address.id)
      throw FixtureError(
        "they form a loop, back to \(id)"
          + (isSecret ? ". If the parameter that tells them apart is taken for a secret, list it under \"keep\"" : ""))
    }
    guard [item.listed.address, reply.address].contains(where: { $0.key.url.origin == next.address.key.url.origin })
    else {
      return .leftOut(url: id, reason: "the next page is on another origin")
    }
    return item.page < limit ? .page(next) : .leftOut(url: id, reason: "--pages was reached")
  }
}
