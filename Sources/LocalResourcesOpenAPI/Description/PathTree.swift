import Foundation
import LocalResources

/// Finds operations by the segments of a path.
final class PathTree: @unchecked Sendable {
  private static let depthLimit: Int = 128

  /// Nothing changes once the description has been read.
  private var operations: [APIOperation] = []
  private var literals: [String: PathTree] = [:]
  private var patterns: [String: PathTree] = [:]
  /// Whether the parameter that leads here may hold slashes. OpenAPI has no way to say so, but its name does.
  private var takesRest: Bool = false

  /// In canonical text, with `{}` as `{x}`.
  static func segments(of template: String) -> [String] {
    template.cut(at: "#").head.cut(at: "?").head.pieces(separatedBy: "/").dropFirst().map { segment in
      Wildcard.literals(of: segment).map(NameText.canonical).joined(separator: "{x}")
    }
  }

  func add(_ operation: APIOperation, at template: String) throws {
    let segments = Self.segments(of: template)
    guard segments.count <= Self.depthLimit else {
      throw FixtureError("\(operation.name.prefix(60))… has more than \(Self.depthLimit) segments. Shorten it.")
    }
    var node = self
    for segment in segments {
      let next = node.literals[segment] ?? node.patterns[segment] ?? PathTree()
      if Wildcard.occurs(in: segment) { node.patterns[segment] = next } else { node.literals[segment] = next }
      node = next
    }
    node.operations.append(operation)
    if ["path}", "{ref}", "+}"].contains(where: template.lowercased().hasSuffix) { node.takesRest = true }
  }

  /// Those of the most literal path that has the method.
  func operations(_ method: String, at segments: ArraySlice<String>) -> [APIOperation] {
    var (nodes, takingRest): ([PathTree], [PathTree]) = ([self], [])
    for segment in segments {
      takingRest = nodes.filter(\.takesRest) + takingRest
      nodes = nodes.flatMap { node in
        let fitting = node.patterns.filter { Wildcard.matches($0.key, segment) }
          .sorted { ($1.key.count, $0.key) < ($0.key.count, $1.key) }
        return (node.literals[segment].map { [$0] } ?? []) + fitting.map(\.value)
      }
    }
    return (nodes + takingRest).lazy.map { $0.operations.filter { $0.method == method } }.first { !$0.isEmpty } ?? []
  }
}
