import Foundation
import LocalResources

/// An OpenAPI description of version 3, as far as it speaks of replies.
package struct APIDescription: Sendable {
  private static let methods: Set<String> = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace", "query",
  ]
  private static let known: Synchronized<[String: (stamp: FileStamp?, description: APIDescription)]> = .init([:])

  package private(set) var operations: [APIOperation] = []
  private(set) var schemas: [Schema] = []
  private let paths: PathTree = .init()
  /// The operations by the last segments of their paths.
  private var byLeaf: [String: [APIOperation]] = [:]
  /// Of its servers, with wildcards for their variables.
  private var hosts: Set<String> = []
  private var basePaths: Set<[String]> = []

  /// A file is read once, until it changes.
  package static func at(_ path: String) throws -> APIDescription {
    try known.withLock { known in
      let stamp = FileStamp(path: path)
      if let found = known[path], found.stamp == stamp { return found.description }
      guard let text = try TextFile.read(path, limit: JSONTree.sizeLimit) else {
        throw FixtureError(cannot: "read", path, code: ENOENT)
      }
      let description = try APIDescription(text: text, name: Wording.printable(path))
      known[path] = (stamp, description)
      return description
    }
  }

  init(text: String, name: String) throws {
    let ext = NameText.splitExtension(name.lowercased()).ext ?? ""
    let isJSON =
      ext == "json" || (!["yaml", "yml"].contains(ext) && text.prefix(1024).drop(while: \.isWhitespace).first == "{")
    let document = try isJSON ? JSONTree(Data(text.utf8), name: name) : YAMLReader.tree(of: text, name: name)
    guard document["swagger"] == nil else {
      throw FixtureError("\(name) is Swagger 2, by its `swagger` field. Convert it, for example with swagger2openapi.")
    }
    guard let version = document["openapi"].map({ $0.string ?? $0.text }), version.hasPrefix("3") else {
      throw FixtureError("\(name) has no `openapi: 3.…` at its top. Give the API's description in OpenAPI 3.")
    }
    do { try read(document, version: version) } catch {
      throw FixtureError("\(name): \(Wording.printable("\(error)"))")
    }
  }

  /// Those that the servers name, and those that seem to stand in for one, as a local server does: some of their requests
  /// are operations, or most, if a named one is there too.
  package func origins(among requests: [(method: String, url: NormalizedURL)]) -> Set<Origin> {
    let groups = Dictionary(grouping: requests, by: \.url.origin)
    let named = Set(groups.keys.filter(names))
    return named.union(
      groups.filter { origin, own in
        guard !named.contains(origin) else { return false }
        let sample = own.prefix(named.isEmpty ? .max : 200)
        let fitting = sample.lazy.filter { operations($0.method, at: $0.url).contains(where: \.hasLiteralSegment) }
        return named.isEmpty ? !fitting.isEmpty : fitting.count * 2 > sample.count
      }.keys)
  }

  /// Whether the URL is below one of the servers' paths.
  package func isWithinBase(_ url: NormalizedURL) -> Bool {
    !names(url.origin) || basePaths.contains { url.folders.starts(with: $0) }
  }

  /// More than one only where the description cannot tell them apart.
  package func operations(_ method: String, at url: NormalizedURL) -> [APIOperation] {
    let segments = url.folders + [url.leaf]
    for count in baseLengths(of: url) {
      let rest = count == segments.count ? [""] : segments.dropFirst(count)
      let found = paths.operations(method, at: rest)
      if !found.isEmpty { return found }
    }
    return method == "HEAD" ? operations("GET", at: url) : []
  }

  /// For a file that answers by name.
  package func operations(_ method: String, endingIn leaf: String) -> [APIOperation] {
    byLeaf[leaf, default: []].filter { $0.method == method }
  }

  /// The longest first. A server that is not named may have no base path.
  private func baseLengths(of url: NormalizedURL) -> [Int] {
    let segments = url.folders + [url.leaf]
    let bases = basePaths.filter { segments.starts(with: $0) { Wildcard.matches($1, $0) } }
    return bases.map(\.count).sorted(by: >) + (names(url.origin) ? [] : [0])
  }

  private func names(_ origin: Origin) -> Bool { hosts.contains { Wildcard.matches($0, origin.host) } }

  private mutating func read(_ document: JSONTree, version: String) throws {
    var reader = SchemaReader(document: document, version: version)
    addServers(of: document)
    if basePaths.isEmpty { basePaths = [[]] }
    for member in document["paths"]?.members ?? [] where member.key.hasPrefix("/") {
      let item = try reader.following(.init(tree: member.value, place: member.key)).tree
      addServers(of: item)
      for entry in item.members where Self.methods.contains(entry.key) {
        let operation = try APIOperation(method: entry.key.uppercased(), path: member.key, entry.value, reader: &reader)
        addServers(of: entry.value)
        operations.append(operation)
        try paths.add(operation, at: member.key)
        byLeaf[member.key.lastComponent, default: []].append(operation)
      }
    }
    schemas = reader.schemas
  }

  private mutating func addServers(of tree: JSONTree) {
    for server in tree["servers"]?.elements ?? [] {
      let template = server["url"]?.string ?? ""
      let defaults = (server["variables"]?.members ?? []).prefix(16).map { ($0.key, $0.value["default"]?.string ?? "") }
      // A variable may stand for several segments, or for the whole URL.
      let filled = template.pieces(separatedBy: "{").map { piece in
        let (name, rest) = piece.cut(at: "}")
        return rest.map { (defaults.first { $0.0 == name }?.1.prefix(1024) ?? "") + $0 } ?? piece[...]
      }
      for url in [template, filled.joined()] {
        var segments = PathTree.segments(of: "/" + url)
        if url.holds("//") && segments.count > 2 {
          let host = segments[2].lowercased().replacingAll("%3a", with: ":").cut(at: ":").head
          if host != "{x}" { hosts.insert(host) }
          segments.removeFirst(3)
        } else if url.hasPrefix("{") {
          segments.removeFirst()
        }
        basePaths.insert(segments.filter { !$0.isEmpty && $0 != "." })
      }
    }
  }
}
