import Foundation

/// The `"aliases"` of a configuration: hosts that another host's files answer for.
struct HostAliases: Sendable, Equatable {
  private struct Alias: Equatable {
    let pattern: String
    let target: Origin
    /// The file and line, for an error.
    let place: String
  }

  /// The most literal first.
  private var aliases: [Alias] = []

  mutating func add(_ pattern: String, for target: String, at place: String) throws {
    let host: String = pattern.trimmed.lowercased()
    let whole: String = target.contains("://") ? target.trimmed : "https://" + target.trimmed
    guard !host.isEmpty, !host.contains("/"), host.utf8.allSatisfy(\.isASCII), !whole.contains("*"),
      let url = URL(string: whole).flatMap(NormalizedURL.init),
      url.path == "/", url.query.isEmpty
    else {
      throw FixtureError(
        "\(place): an alias leads from a host in ASCII, with or without a port, to one host, as in \"127.0.0.1:*\": \"api.example.com\"."
      )
    }
    self = adding(HostAliases(aliases: [Alias(pattern: host, target: url.origin, place: place)]))
  }

  func adding(_ other: HostAliases) -> HostAliases {
    func rank(_ alias: Alias) -> (Int, Int) { (alias.pattern.contains("*") ? 0 : 1, alias.pattern.utf8.count) }
    return other.aliases.isEmpty ? self : HostAliases(aliases: (aliases + other.aliases).sorted { rank($0) > rank($1) })
  }

  /// Where the aliases end that begin at `origin`. Nil if it has none.
  func target(of origin: Origin) -> Origin? { aliases.count == 0 ? nil : chain(from: origin).steps.last?.target }

  func refuseLoops() throws {
    for alias in aliases {
      let (steps, isLoop): ([Alias], Bool) = chain(from: alias.target)
      guard isLoop else { continue }
      let hosts: String = ([alias.target] + steps.map(\.target)).map(\.host).joined(separator: " -> ")
      throw FixtureError("\(steps[0].place): the aliases go round in a loop, \(hosts). Remove one of them.")
    }
  }

  /// A target that matches its own pattern, as under `*.example.com`, ends the chain.
  private func chain(from origin: Origin) -> (steps: [Alias], isLoop: Bool) {
    var steps: [Alias] = []
    var seen: Set<Origin> = [origin]
    var current: Origin = origin
    while let step = aliases.first(where: { current.matches(glob: $0.pattern) }), step.target != current {
      steps.append(step)
      guard seen.insert(step.target).inserted else { return (steps, true) }
      current = step.target
    }
    return (steps, false)
  }
}
