import Foundation
import LocalResourcesCore

/// A URL that a document mentions, and where it stands in the document's bytes.
package struct Link: Sendable, Equatable {
  package enum Role: Sendable {
    /// Needed to show or play the document.
    case asset
    /// Another page, or more data.
    case reference
    /// HTML's `<base>`, which the other links are relative to.
    case base
  }

  /// How the text is written in the document.
  package enum Escaping: Sendable {
    case none, json, html, css
    /// In a `style` attribute.
    case cssInHTML

    /// `text` as it must be written in a link's range, whichever quotes stand around that.
    package func apply(to text: String) -> String {
      switch self {
      case .none: text
      case .json: String(decoding: JSONScanner.quoted(text).utf8.dropFirst().dropLast(), as: UTF8.self)
      case .html: Self.escaping("&\"'<>` \t\r\n", in: text) { $0 == "&" ? "&amp;" : "&#\($0.value);" }
      case .css: Self.escaping("\\\"'()< \t\r\n", in: text) { "\\" + String($0.value, radix: 16) + " " }
      case .cssInHTML: Self.html.apply(to: Self.css.apply(to: text))
      }
    }

    private static func escaping(_ special: String, in text: String, as spell: (Unicode.Scalar) -> String) -> String {
      text.unicodeScalars.map { special.unicodeScalars.contains($0) ? spell($0) : String($0) }.joined()
    }
  }

  /// Without the quotes around it.
  package var range: Range<Int>
  /// With the document's escapes undone. It may be relative, or have any scheme.
  package var text: String
  package var escaping: Escaping
  package var role: Role
}

/// The kinds of document that links are found in.
package enum LinkFormat: Sendable, CaseIterable {
  case json, hls, html, css

  /// A larger document is not searched. In bytes.
  package static let sizeLimit: Int = 32 << 20

  package init?(contentType: String?, urlExtension: String?, start: Data) {
    switch MediaType.documentExtension(contentType: contentType, urlExtension: urlExtension, start: start) {
    case "json", "webmanifest": self = .json
    case "m3u8": self = .hls
    case "html", "htm", "xhtml": self = .html
    case "css": self = .css
    default: return nil
    }
  }

  /// In order, and never overlapping. Any bytes are accepted, in time proportional to their number.
  package func links(in bytes: [UInt8]) -> [Link] {
    switch self {
    case .json: JSONLinks.find(in: bytes)
    case .hls: PlaylistLinks.find(in: bytes)
    case .html: HTMLLinks.find(in: bytes)
    case .css: CSSLinks.find(in: bytes, within: 0..<bytes.count)
    }
  }
}

extension [Link] {
  /// What relative links are resolved against, in a document that came from `url`.
  package func base(at url: URL) -> URL { first { $0.role == .base }.flatMap { URL(link: $0.text, at: url) } ?? url }
}
