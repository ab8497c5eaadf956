/// How a request was answered. An earlier tier wins over a later one.
public enum FixtureTier: String, Sendable, CaseIterable {
  /// A stub written in code.
  case stub
  /// The file for this method, origin, path and query.
  case url
  /// The file for this path: without a query that selects nothing for an asset, under https for http, or a folder's `index.html`.
  /// A file whose name has wildcards answers in this tier too.
  case path
  /// A loose file named like the URL's last component.
  case name
  /// A loose file with the same name but another extension, or none.
  case stem
  /// The real server.
  case network
}
