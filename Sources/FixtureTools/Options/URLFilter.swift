import Foundation
import LocalResourcesCore

/// Chooses URLs by host and by pattern. `*` stands for any run of characters.
package struct URLFilter: Sendable, Equatable {
  package static let options: [Option] = [.host, .include, .exclude]

  var hosts: [String]
  var include: [String]
  package var exclude: [String]

  init(hosts: [String] = [], include: [String] = [], exclude: [String] = []) {
    self.hosts = hosts.map { $0.lowercased() }
    self.include = include
    self.exclude = exclude
  }

  package init(_ arguments: Arguments) {
    self.init(hosts: arguments.values(.host), include: arguments.values(.include), exclude: arguments.values(.exclude))
  }

  /// Why `url` is left out, or nil if it passes.
  func objection(to url: NormalizedURL) -> String? {
    let names: [String] = [url.origin.host, "\(url.origin.host):\(url.origin.port)", url.origin.description]
    guard hosts.isEmpty || hosts.contains(where: { host in names.contains { $0.matches(glob: host) } }) else {
      return "its host is not one that --host names"
    }
    guard !include.isEmpty || !exclude.isEmpty else { return nil }
    let forms: [String] = [url.description, url.path, url.leaf, names[0]] + names.map { $0 + url.path }
    let fits: (String) -> Bool = { pattern in forms.contains { $0.matches(glob: pattern) } }
    if exclude.contains(where: fits) { return "it matches --exclude" }
    return include.isEmpty || include.contains(where: fits) ? nil : "it matches no --include"
  }
}

extension Option {
  static let host: Option = .init("host", value: "HOST", "Take only these hosts, such as *.example.com")
  static let include: Option = .init(
    "include", value: "PATTERN", "Take only URLs that match, such as *.png or /img/*")
  static let exclude: Option = .init("exclude", value: "PATTERN", "Leave out URLs that match")
}
