import Foundation
import LocalResourcesCore

/// A URL that a document mentions, and where it stands in the document's text.
package struct Link: Sendable, Equatable {
  package enum Role: Sendable {
    /// Needed to show or play the document.
    case asset
    /// Another page, or more data.
    case reference
    /// The next page of a list.
    case next
    /// A path in JSON, which may as well be no link at all.
    case mention
    /// A part of the URLs that the document implies, such as a DASH template. It is rewritten, but never fetched.
    case pattern
    /// A segment that its playlist says is missing.
    case gap
    /// No URL, but the `integrity` of one, which holds only while that file's own links are unchanged.
    case digest
    /// HTML's `<base>`, which the other links are relative to.
    case base
  }

  /// How the text is written in the document.
  package enum Escaping: Sendable, Equatable {
    case none, json, script, html, css
    /// Escaped once more, for an attribute or for the text of an XML element.
    indirect case inMarkup(Escaping)

    /// `text` as it must be written in a link's range, whichever quotes stand around that.
    package func apply(to text: String) -> String {
      switch self {
      case .none: text
      case .json: String(decoding: JSONScanner.quoted(text).utf8.dropFirst().dropLast(), as: UTF8.self)
      case .script: Self.escaping("\\\"'`$<\r\n", in: text) { "\\u{" + String($0.value, radix: 16) + "}" }
      case .html: Self.escaping("&\"'<>` \t\r\n", in: text) { $0 == "&" ? "&amp;" : "&#\($0.value);" }
      case .css: Self.escaping("\\\"'()< \t\r\n", in: text) { "\\" + String($0.value, radix: 16) + " " }
      case .inMarkup(let inner): Self.html.apply(to: inner.apply(to: text))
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
  /// What it is relative to, if that is not the document.
  package var base: URL?
  /// Whether `--follow` once passed over such a link, so that an older lock need not have it.
  package var isOfNewerKind: Bool = false

  func moved(by offset: Int) -> Link {
    var link = self
    link.range = range.lowerBound + offset..<range.upperBound + offset
    return link
  }

  var asNewerKind: Link {
    var link = self
    link.isOfNewerKind = true
    return link
  }
}

/// What a search of one document gives.
package struct FoundLinks: Sendable {
  /// In order, and never overlapping.
  package var links: [Link] = []
  /// Assets that the document describes without spelling them out.
  package var implied: [Link] = []
  /// Why some of its links, or all, could not be found. Each is a clause about the document.
  package private(set) var gaps: [String] = []
  /// Whether it is XML of a kind whose links are not known.
  package var isUnknownKind: Bool = false
  /// Whether the gap is this machine's, so that another would find more.
  package var lacksParser: Bool = false

  init(_ links: [Link] = [], gap: String? = nil) {
    self.links = links
    gaps = gap.map { [$0] } ?? []
  }

  mutating func note(gap: String) { if !gaps.contains(gap) { gaps.append(gap) } }
}
