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
    let isJSON = text.unicodeScalars.first { !$0.properties.isWhitespace } == "{"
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

  /// Those that the servers name. Failing any, as with a local server, those that have one of the operations.
  package func origins(among requests: [(method: String, url: NormalizedURL)]) -> Set<Origin> {
    let named = Set(requests.map(\.url.origin)).filter(names)
    guard named.isEmpty else { return named }
    return requests.reduce(into: []) { found, request in
      let isNew = !found.contains(request.url.origin)
      if isNew && !operations(request.method, at: request.url).isEmpty { found.insert(request.url.origin) }
    }
  }

  /// More than one only where the description cannot tell them apart.
  package func operations(_ method: String, at url: NormalizedURL) -> [APIOperation] {
    let segments = url.folders + [url.leaf]
    let bases = basePaths.filter { segments.starts(with: $0) { Wildcard.matches($1, $0) } }.map(\.count)
    for count in bases.sorted(by: >) + (names(url.origin) ? [] : [0]) {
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
