import Foundation
import LocalResources

/// A value in a reply, with its place among the bytes, so that a change to it need not write the rest again.
final class JSONNode {
  /// Stands in a template's slots, and is a value of any type.
  static let anyValue: String = "-0e-0"

  private(set) var kind: JSONKind
  /// Empty for an array or an object.
  private(set) var text: String = ""
  /// Its key, or its index.
  private(set) var step: String = ""
  private(set) var children: [JSONNode] = []
  private(set) unowned var parent: JSONNode?
  /// Where its key starts, where it starts, and where it ends.
  private(set) var (keyStart, start, end): (Int, Int, Int) = (0, 0, 0)
  /// How badly it fits each of the schemas that have been tried on it.
  var costs: [Int: Cost] = [:]

  init(scalar text: String) { (kind, self.text) = (JSONKind(scalar: text), text) }

  init(_ kind: JSONKind) { self.kind = kind }

  /// Nil unless it is JSON.
  static func root(of body: Data) -> JSONNode? {
    guard body.count <= JSONTree.sizeLimit else { return nil }
    return body.withUnsafeBytes { bytes in
      var (root, open): (JSONNode?, JSONNode?) = (nil, nil)
      var key: (text: String, start: Int)?
      let failure = JSONScanner.read(bytes) { token, source in
        let start = Int(bitPattern: source.start) - Int(bitPattern: bytes.baseAddress)
        let node: JSONNode
        switch token {
        case .key:
          key = (source.string, start)
          return
        case .endObject, .endArray:
          open?.end = start + 1
          open = open?.parent
          return
        case .beginObject: node = JSONNode(.object)
        case .beginArray: node = JSONNode(.array)
        case .string(let range), .number(let range), .literal(let range):
          node = JSONNode(scalar: source.text)
          node.end = range.upperBound
        }
        (node.parent, node.start, node.keyStart) = (open, start, key?.start ?? start)
        node.step = key?.text ?? String(open?.children.count ?? 0)
        key = nil
        if let open { open.children.append(node) } else { root = node }
        if node.text.isEmpty { open = node }
      }
      return failure == nil ? root : nil
    }
  }

  var pointer: JSONPointer {
    JSONPointer(steps: sequence(first: self) { $0.parent }.map(\.step).reversed().dropFirst().map { $0 })
  }

  /// Whether a slot or a blanked secret hides what the server sent.
  var isUnknown: Bool { text.holds(Self.anyValue) || text.holds(Secrets.placeholder) }

  subscript(pointer: JSONPointer) -> JSONNode? {
    pointer.steps.reduce(self) { node, step in node?.children.last { $0.step == step } }
  }

  /// Its bytes, with its key and the comma that would be left over.
  var removal: Range<Int> {
    guard let siblings = parent?.children, let index = siblings.firstIndex(where: { $0 === self }) else {
      return start..<end
    }
    if index + 1 < siblings.count { return keyStart..<siblings[index + 1].keyStart }
    return (index > 0 ? siblings[index - 1].end : keyStart)..<end
  }
}
