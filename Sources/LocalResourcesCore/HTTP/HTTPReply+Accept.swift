import Foundation

extension HTTPReply {
  /// How the reply's type contradicts a request's `Accept`. Nil if it does not, as for an error or unknown bytes.
  func objection(toAccept accept: String) -> String? {
    guard status < 300, let stated = headers["Content-Type"], stated != accept else { return nil }
    let type: String = MediaType.essence(stated)
    let ranges: [String] = MediaType.ranges(inAccept: accept)
    guard let favourite = ranges.first, type != MediaType.unknown else { return nil }
    // Some clients of JSON APIs add `*/*` to every request, and still cannot use a picture.
    let isMediaForJSON: Bool =
      Self.syntax(of: favourite) == "json" && MediaType.isMedia(extension: MediaType.knownExtension(for: type))
    let covering: [String] = [MediaType.unknown, type.cut(at: "/").head + "/*"] + (isMediaForJSON ? [] : ["*/*"])
    let isAccepted: Bool = ranges.contains { covering.contains($0) || Self.syntax(of: $0) == Self.syntax(of: type) }
    return isAccepted ? nil : "it is \(type), and the request accepts \(ranges.joined(separator: ", "))"
  }

  /// The same for the types that one parser reads, such as `text/xml` and `application/rss+xml`.
  private static func syntax(of type: String) -> String {
    let suffix: String? = type.hasPrefix("application/") ? type.cut(at: "+").tail : nil
    return suffix ?? MediaType.knownExtension(for: type) ?? type
  }
}
