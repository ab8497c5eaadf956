import Foundation

/// One of the `"wildcards"` of a configuration: URLs that are recorded under one name, such as `/receipts/{id}.txt`.
struct WildcardRoute: Sendable, Equatable {
  /// Nil for any.
  private let host: String?
  private let segments: [String]
  private let query: [QueryItem]

  /// - Parameter place: The file and line, for an error.
  init(_ text: String, at place: String) throws {
    let (location, items): (String, String?) = text.trimmed.cut(at: "?")
    let (host, path): (String, String?) = (location.components(separatedBy: "://").last ?? "").cut(at: "/")
    self.host = host.isEmpty ? nil : host.lowercased()
    segments = (path ?? "").pieces(separatedBy: "/").map(Wildcard.canonical)
    query = (items?.pieces(separatedBy: "&") ?? []).map { QueryItem($0, isName: true) }
    guard path != nil, host.isEmpty || host == "localhost" || strpbrk(host, ".:*") != nil,
      (segments + query.compactMap(\.value)).contains(where: Wildcard.occurs)
    else {
      throw FixtureError(
        "\(place): a wildcard is a path with a word in braces, after a host or a slash, as in \"/receipts/{id}.txt\".")
    }
  }

  /// `url` with the wildcards in place of what they match. Parameters that the route does not name stay as they are.
  func applied(to url: NormalizedURL, alias: Origin?) -> NormalizedURL? {
    guard host.map({ url.origin.matches(glob: $0) || alias?.matches(glob: $0) == true }) ?? true,
      segments.elementsEqual(url.folders + [url.leaf], by: Wildcard.matches)
    else { return nil }
    var general: NormalizedURL = url
    general.folders = segments.dropLast()
    general.leaf = segments[segments.count - 1]
    general.query = url.query.map { item in query.first { Wildcard.matches([$0], [item]) } ?? item }
    return query.allSatisfy(general.query.contains) ? general : nil
  }
}
