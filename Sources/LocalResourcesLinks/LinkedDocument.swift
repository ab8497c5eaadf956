import Foundation
import LocalResourcesCore

/// A document that has been searched for links, in whatever encoding it came.
package struct LinkedDocument {
  package let format: LinkFormat
  package private(set) var found: FoundLinks
  /// What links with no base of their own are relative to.
  package let base: URL
  /// The body in UTF-8, which is what the links' ranges count.
  private let text: [UInt8]
  /// Nil for UTF-8.
  private let charset: Charset?

  /// - Parameter impliedLimit: How many to work out of the URLs that templates stand for.
  package init(_ body: Data, format: LinkFormat, contentType: String?, url: URL, impliedLimit: Int = .max) {
    let decoded = Charset.decode(body, format: format, contentType: contentType)
    self.format = format
    text = decoded?.text ?? Array(body)
    charset = decoded?.charset
    found = format.search(text, at: url, impliedLimit: impliedLimit)
    base = found.links.first { $0.role == .base }.flatMap { URL(link: $0.text, at: url) } ?? url
    guard let charset else { return }
    found.links = found.links.map { charset.isWide || !$0.text.utf8.allSatisfy(\.isASCII) ? $0.asNewerKind : $0 }
  }

  /// Where a link leads. As in a browser, its path is sent in UTF-8, and its query in the page's own encoding.
  package func url(of link: Link) -> URL? {
    guard let charset, !charset.isWide, format == .html || format == .css,
      case (let path, let query?) = link.text.cut(at: "?"), let bytes = charset.encode(Array(query.utf8))
    else { return URL(link: link.text, at: link.base ?? base) }
    return URL(link: path + "?" + String(escapingNonASCII: bytes), at: base)
  }

  /// The body with other texts for some links, and every other byte as it was. Nil if nothing changes.
  package func replacingLinks(by replacement: (Link) -> String?) -> Data? {
    let edits: [ByteEdit] = found.links.compactMap { link in
      guard var new = replacement(link) else { return nil }
      // A character reference may have named what the encoding lacks.
      if let charset, charset.encode(Array(new.utf8)) == nil { new = String(escapingNonASCII: Array(new.utf8)) }
      return ByteEdit(link.range, link.escaping.apply(to: new))
    }
    guard !edits.isEmpty else { return nil }
    let changed = ByteEdit.apply(edits, to: text)
    guard let charset else { return Data(changed) }
    return charset.encode(changed).map { Data($0) }
  }
}

/// The kinds of document that links are found in.
package enum LinkFormat: Sendable, CaseIterable {
  case json, webManifest, hls, html, css, script
  /// DASH, RSS or Atom.
  case xml

  /// A larger document is not searched. In bytes.
  package static let sizeLimit: Int = 32 << 20

  package init?(contentType: String?, url: NormalizedURL?, start: Data) {
    let ext = url?.fileExtension
    switch MediaType.documentExtension(contentType: contentType, urlExtension: ext, start: start) {
    case "json", "webmanifest":
      let isManifest =
        ext == "webmanifest" || url?.leaf == "manifest.json"
        || contentType.map(MediaType.essence) == "application/manifest+json"
      self = isManifest ? .webManifest : .json
    case "m3u8": self = .hls
    case "html", "htm", "xhtml": self = .html
    case "css": self = .css
    case "js", "mjs": self = .script
    case "xml", "mpd", "rss", "atom": self = .xml
    case "txt", "bin": if start.starts(with: "<?xml".utf8) { self = .xml } else { return nil }
    default: return nil
    }
  }

  /// Any bytes are accepted, in time proportional to their number.
  func search(_ text: [UInt8], at url: URL, impliedLimit: Int) -> FoundLinks {
    switch self {
    case .json, .webManifest: JSONLinks.find(in: text, isManifest: self == .webManifest)
    case .hls: PlaylistLinks.find(in: text)
    case .html: HTMLLinks.find(in: text)
    case .css: FoundLinks(CSSLinks.find(in: text, within: 0..<text.count))
    case .script: ScriptLinks.find(in: text, within: 0..<text.count)
    case .xml: Self.search(xml: text, at: url, impliedLimit: impliedLimit)
    }
  }

  private static func search(xml text: [UInt8], at url: URL, impliedLimit: Int) -> FoundLinks {
    var found = FoundLinks()
    do {
      let root = try XMLReader.root(of: text)
      switch root.name {
      case "MPD": found = DASHLinks.find(in: root, at: url, limit: impliedLimit)
      case "rss", "feed", "entry", "RDF": found = FeedLinks.find(in: root, text: text, at: url)
      default: found.isUnknownKind = true
      }
    } catch {
      found.note(gap: error.rawValue)
      found.lacksParser = error == .noLibrary
    }
    found.links = found.links.map(\.asNewerKind).sorted { $0.range.lowerBound < $1.range.lowerBound }
    return found
  }
}
