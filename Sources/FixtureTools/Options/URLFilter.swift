import Foundation
import LocalResourcesCore

/// Chooses URLs by host and by pattern. `*` stands for any run of characters.
package struct URLFilter: Sendable, Equatable {
  package static let options: [Option] = [.host, .include, .exclude]

  var hosts: [String] = []
  var include: [String] = []
  package var exclude: [String] = []

  init() {}

  package init(_ arguments: Arguments) {
    hosts = arguments.values(.host).map { $0.lowercased() }
    include = arguments.values(.include)
    exclude = arguments.values(.exclude)
  }

  /// Why `url` is left out, or nil if it passes.
  func objection(to url: NormalizedURL) -> String? {
    guard
      hosts.isEmpty || hosts.contains(where: { host in Self.names(of: url.origin).contains { $0.matches(glob: host) } })
    else {
      return "its host is not one that --host names"
    }
    if Self.url(url, matches: exclude) { return "it matches --exclude" }
    return include.isEmpty || asks(for: url) ? nil : "it matches no --include"
  }

  /// Whether an `--include` names it.
  func asks(for url: NormalizedURL) -> Bool { Self.url(url, matches: include) }

  private static func url(_ url: NormalizedURL, matches patterns: [String]) -> Bool {
    guard !patterns.isEmpty else { return false }
    let forms = [url.description, url.path, url.leaf, url.origin.host] + names(of: url.origin).map { $0 + url.path }
    return patterns.contains { pattern in forms.contains { $0.matches(glob: pattern) } }
  }

  private static func names(of origin: Origin) -> [String] {
    [origin.host, "\(origin.host):\(origin.port)", origin.description]
  }
}

extension Option {
  static let host: Option = .init("host", value: "HOST", "Take only these hosts, such as *.example.com")
  static let include: Option = .init(
    "include", value: "PATTERN", "Take only URLs that match, such as *.png or /img/*")
  static let exclude: Option = .init("exclude", value: "PATTERN", "Leave out URLs that match")
}
