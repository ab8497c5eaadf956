import Foundation
import LocalResourcesCore

/// The kinds of document that links are found in.
package enum LinkFormat: Sendable, CaseIterable {
  case json, webManifest, hls, html, css, script
  /// DASH, RSS or Atom.
  case xml

  /// A larger document is not searched. In bytes.
  package static let sizeLimit: Int = 32 << 20

  package init?(contentType: String?, url: NormalizedURL?, start: Data) {
    let ext: String? = url?.fileExtension
    switch MediaType.documentExtension(contentType: contentType, urlExtension: ext, start: start) {
    case "json", "webmanifest":
      let isManifest: Bool =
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
  func search(_ text: [UInt8], at url: URL, findsImplied: Bool) -> FoundLinks {
    switch self {
    case .json, .webManifest: JSONLinks.find(in: text, isManifest: self == .webManifest)
    case .hls: PlaylistLinks.find(in: text)
    case .html: HTMLLinks.find(in: text)
    case .css: FoundLinks(CSSLinks.find(in: text, within: 0..<text.count))
    case .script: ScriptLinks.find(in: text, within: 0..<text.count)
    case .xml: Self.search(xml: text, at: url, findsImplied: findsImplied)
    }
  }

  private static func search(xml text: [UInt8], at url: URL, findsImplied: Bool) -> FoundLinks {
    var found = FoundLinks()
    do {
      let root: MarkupElement = try XMLReader.root(of: text)
      switch root.name {
      case "MPD": found = DASHLinks.find(in: root, at: url, findsSegments: findsImplied)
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
