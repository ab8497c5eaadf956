import Foundation
import LocalResourcesCore

/// `@host NAME OPTIONS`: options for every URL on one host.
struct HostLine: Sendable, Equatable {
  static let keyword: String = "@host"

  /// A host, perhaps with a port, or a whole origin.
  let name: String
  var options: EntryOptions
  let line: Int
  /// Values of variables that are known for this run only, and never written.
  var secrets: [String: String] = [:]
  /// With https, unless the name has a scheme.
  let origin: Origin

  init(name: String, options: EntryOptions, line: Int) throws {
    guard strpbrk(name, "@*?#$") == nil, let url = URL(link: name.contains("://") ? name : "https://" + name),
      let parsed = NormalizedURL(url), parsed.path == "/"
    else {
      throw UsageError(
        "@host takes one host and then its options, as in `@host api.example.com -H 'Accept: text/csv'`.")
    }
    guard options.method ?? "GET" == "GET", options.body == nil else {
      throw UsageError("-X and --body belong to one URL. Move them to its line.")
    }
    self.name = name
    self.options = options
    self.options.method = nil
    self.line = line
    origin = parsed.origin
  }

  var text: String { Self.keyword + " " + ListEntry(url: name, options: options).text }

  /// One line for each name in `new`, which keeps the options that `old` has for it.
  static func merging(_ new: [HostLine], into old: [HostLine]) throws -> [HostLine] {
    var seen: Set<String> = []
    return try new.filter { seen.insert($0.name).inserted }.map { first in
      func options(in lines: [HostLine]) throws -> EntryOptions {
        try lines.filter { $0.name == first.name }.reduce(EntryOptions()) { try $0.overridden(by: $1.options) }
      }
      let (listed, given) = (try options(in: old), try options(in: new))
      if let conflict = listed.conflict(with: given) {
        throw FixtureError(
          "\(FixturePath.list) already gives \(keyword) \(Wording.printable(first.name)) another value for "
            + "\(conflict). Change it there, or leave it out here.")
      }
      var line = first
      line.options = try listed.overridden(by: given).withoutRepeats
      for other in new where other.name == first.name { line.secrets.merge(other.secrets) { _, last in last } }
      return line
    }
  }

  /// A URL that a person has listed needs to agree only in what the name spells out.
  fileprivate func holds(forListed other: Origin) -> Bool {
    guard !name.contains("://") else { return other == origin }
    let hasPort = name.contains(":\(origin.port)")
    return other.host == origin.host && (!hasPort || other.port == origin.port)
  }
}

/// The `@host` lines of a list.
final class HostOptions: Sendable {
  static let none: HostOptions = .init([])

  let secrets: [String: String]
  private let linesByHost: [String: [HostLine]]

  init(_ lines: [HostLine]) {
    linesByHost = Dictionary(grouping: lines, by: \.origin.host)
    secrets = Dictionary(lines.flatMap(\.secrets).map { ($0.key, $0.value) }) { _, last in last }
  }

  func options(for entry: ListEntry, at url: URL) throws -> EntryOptions {
    guard !linesByHost.isEmpty, let origin = Origin(url) else { return entry.options }
    let lines = linesByHost[origin.host]?.filter { $0.holds(forListed: origin) } ?? []
    return try lines.reversed().reduce(entry.options) { try $1.options.overridden(by: $0) }
  }

  /// A link or a redirect gets a host's headers only at exactly its origin, so that it cannot lead them to plain http.
  func headers(forLinkTo origin: Origin) -> [HTTPHeaders.Field] {
    (linesByHost[origin.host] ?? []).filter { $0.origin == origin }.reduce([]) { $0.overridden(by: $1.options.headers) }
  }
}
