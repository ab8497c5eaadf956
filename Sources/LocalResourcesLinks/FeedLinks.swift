import Foundation
import LocalResourcesCore

/// RSS and Atom, with the extensions that podcasts and photo feeds use, and the HTML in their entries.
struct FeedLinks {
  /// Elements whose `url`, `href` or `src` is an asset.
  private static let assetElements: Set<String> = [
    "enclosure", "content", "thumbnail", "image", "transcript", "chapters",
  ]
  private static let markupElements: Set<String> = ["description", "encoded", "content", "summary"]

  private let text: [UInt8]
  private var links: [Link] = []

  static func find(in root: MarkupElement, text: [UInt8], at url: URL) -> FoundLinks {
    var feed = FeedLinks(text: text)
    feed.read(root, in: root, base: url)
    return FoundLinks(feed.links)
  }

  private mutating func read(_ element: MarkupElement, in parent: MarkupElement, base outer: URL) {
    let base = element["xml:base"].flatMap { URL(link: $0, at: outer) } ?? outer
    add(element.attributes["xml:base"], as: .pattern, base: outer)
    if Self.assetElements.contains(element.name) || element.name == "img" {
      for name in ["url", "href", "src"] { add(element.attributes[name], as: .asset, base: base) }
    } else if element.name == "link" {
      let isOfFeed = parent.name == "feed" || parent.name == "channel"
      let role: Link.Role =
        element["rel"] == "enclosure" ? .asset : element["rel"] == "next" && isOfFeed ? .next : .reference
      add(element.attributes["href"] ?? (element.children.isEmpty ? element.content : nil), as: role, base: base)
    }
    guard element.children.isEmpty else {
      for child in element.children { read(child, in: element, base: base) }
      return
    }
    if (element.name == "url" && parent.name == "image") || element.name == "icon" || element.name == "logo" {
      add(element.content, as: .asset, base: base)
    } else if Self.markupElements.contains(element.name) && element.content.text.utf8.contains(.lessThan) {
      readMarkup(in: element.content.range, base: base)
    }
  }

  private mutating func add(_ value: MarkupElement.Value?, as role: Link.Role, base: URL) {
    if let link = value?.link(as: role, base: base), !link.text.isEmpty { links.append(link) }
  }

  /// HTML stands in a CDATA section as it is, and is escaped anywhere else.
  private mutating func readMarkup(in range: Range<Int>, base: URL) {
    var cursor = ByteCursor(text, within: range)
    while !cursor.isAtEnd {
      let escaped = cursor.skip(to: "<![cdata[")
      var found = CharacterReferences.links(in: text, within: escaped) { HTMLLinks.find(in: $0).links }
      if cursor.take("<![cdata[") {
        let raw = cursor.skip(to: "]]>")
        found += HTMLLinks.find(in: Array(text[raw])).links.map { $0.moved(by: raw.lowerBound) }
      }
      for var link in found where link.role != .base {
        link.base = base
        links.append(link)
      }
    }
  }
}
