import Foundation
import LocalResourcesCore

/// The links in a reply's headers: `Link` (RFC 8288), `Location` and its like, and any value that is a URL.
package enum HeaderLinks {
  /// The headers whose links may be relative.
  private static let names: [String] = ["link", "refresh", "location", "content-location", "sourcemap", "x-sourcemap"]

  /// In order. The ranges count the bytes of the value.
  package static func find(in field: HTTPHeaders.Field) -> [Link] {
    let isURL = field.value.startsWithHTTPScheme && !field.value.utf8.contains(.space)
    guard isURL || names.contains(where: field.name.equalsIgnoringCase) else { return [] }
    let name = field.name.lowercased()
    guard !name.hasSuffix("-origin") else { return [] }
    let bytes: [UInt8] = Array(field.value.utf8)
    var cursor = ByteCursor(bytes)
    if name == "link" { return relations(&cursor) }
    if name == "refresh" {
      cursor.skip(to: "url=")
      guard cursor.take("url=") else { return [] }
      cursor.skip { $0 == .quote || $0 == .apostrophe }
    }
    let range = cursor.skip { name != "refresh" || ($0 != .quote && $0 != .apostrophe) }
    return range.isEmpty ? [] : [Link(range: range, text: cursor.text(range), escaping: .none, role: .reference)]
  }

  private static func relations(_ cursor: inout ByteCursor) -> [Link] {
    var links: [Link] = []
    while true {
      cursor.skip { $0 != .lessThan }
      guard cursor.take("<") else { return links }
      let range = cursor.skip { $0 != .greaterThan }
      var quoting = HTTPHeaders.Quoting()
      let parameters = cursor.skip { quoting.isInside(at: $0) || $0 != .comma }
      let relation = HTTPHeaders.parameter("rel", in: cursor.text(parameters))?.lowercased() ?? ""
      let isNext = relation.pieces(separatedBy: " ").contains("next")
      links.append(Link(range: range, text: cursor.text(range), escaping: .none, role: isNext ? .next : .reference))
    }
  }
}
