import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// Where a document's links lead, in the order in which they stand.
struct DocumentLinks {
  struct Asset {
    let address: KeyedURL
    let mayBePage: Bool
    /// Whether an older lock may lack it.
    let isNew: Bool
    /// Whether its document says that it is missing.
    var isGap: Bool = false
  }

  /// What the document needs, and what `--include` asks for.
  private(set) var assets: [Asset] = []
  private(set) var references: [KeyedURL] = []
  let gaps: [String]
  let isUnknownKind: Bool
  let lacksParser: Bool

  /// Nil if it is no kind of document that has links.
  init?(
    _ body: Data, contentType: String?, at address: KeyedURL, options: EntryOptions, rules: KeyRules,
    ledger: SecretLedger? = nil
  ) {
    guard let format = LinkFormat(contentType: contentType, url: address.key.url, start: body) else { return nil }
    let filter = options.filter
    // One more than may be fetched shows that the limit was reached. A filter may pass over any number.
    let limit = filter.include.isEmpty && filter.exclude.isEmpty && filter.hosts.isEmpty ? options.maxFiles + 1 : .max
    let document = LinkedDocument(body, format: format, contentType: contentType, url: address.url, impliedLimit: limit)
    gaps = document.found.gaps
    isUnknownKind = document.found.isUnknownKind
    lacksParser = document.found.lacksParser
    let roles: [Link.Role] = [.asset, .gap, .reference, .next] + (filter.include.isEmpty ? [] : [.mention])
    var seen: [Link.Role: Set<String>] = [:]
    for link in document.found.links + document.found.implied where roles.contains(link.role) {
      guard seen[link.role, default: []].insert((link.base?.absoluteString ?? "") + " " + link.text).inserted,
        let url = document.url(of: link), let found = try? KeyedURL(url, rules: rules, ledger: ledger)
      else { continue }
      if link.role == .asset || link.role == .gap {
        assets.append(
          Asset(address: found, mayBePage: format == .html, isNew: link.isOfNewerKind, isGap: link.role == .gap))
      } else if filter.asks(for: found.key.url) && !link.text.contains("{") {
        assets.append(Asset(address: found, mayBePage: true, isNew: true))
      } else if link.role != .mention {
        references.append(found)
      }
    }
  }

  /// The URLs that several of its links stand for, which differ only in a secret.
  var merged: [String] {
    Dictionary(grouping: assets.map(\.address), by: \.id).filter { Set($0.value.map(\.key.urlSecrets)).count > 1 }.keys
      .sorted()
  }

  /// Nil unless the item's links are followed and the reply has some. `warn` is told what looks wrong with the reply.
  static func read(_ reply: LoadedReply, of item: CrawlItem, rules: KeyRules, warn: (String) -> Void) -> DocumentLinks?
  {
    guard reply.status < 400, item.options.follows || (reply.fetched != nil && !item.mayBePage) else { return nil }
    if reply.isHTML && !item.mayBePage {
      warn(
        "the server sent an HTML page where an image or other asset was expected. It may be an error or sign-in page.")
      return nil
    }
    guard item.options.follows, reply.size > 0 else { return nil }
    let document = (reply.format == nil ? nil : reply.text).flatMap {
      DocumentLinks($0, contentType: reply.contentType, at: reply.address, options: item.options, rules: rules)
    }
    for gap in document?.gaps ?? [] where document?.lacksParser == false {
      warn("\(gap). Links may be missing.")
    }
    let kind = MediaType.documentExtension(
      contentType: reply.contentType, urlExtension: reply.address.key.url.fileExtension, start: reply.start)
    let needsNothing = MediaType.isMedia(extension: kind) && kind != "svg"
    let isSVG = kind == "svg" || reply.address.key.url.fileExtension == "svg"
    let isMissed = item.isLink ? isSVG && reply.fetched != nil && linksOut(svg: reply.text) : !needsNothing
    if document?.isUnknownKind ?? (reply.format == nil), isMissed {
      warn("--follow cannot read this kind of document (\(Wording.printable(kind))), so no link in it was followed")
    }
    return document
  }

  /// Most SVG files link only to their own parts, and naming each of those would bury the few that matter.
  private static func linksOut(svg: Data?) -> Bool {
    let start = #"(?:\b(?:href|src)\s*+=\s*+["']|\burl\(\s*+(?:["']|&quot;|&apos;|&#3[49];)?+|@import\s*+["'])"#
    guard let svg,
      let link = try? NSRegularExpression(pattern: start + #"\s*+(?!#|data:|["')])"#, options: .caseInsensitive)
    else { return false }
    let text = String(decoding: svg, as: UTF8.self)
    return link.firstMatch(in: text, range: NSRange(location: 0, length: text.utf16.count)) != nil
  }
}
