import Foundation
import LocalResources

/// Puts a tree together from libyaml's events. The library is loaded when the first YAML file is read.
struct YAMLReader {
  private struct Library: Sendable {
    typealias Action = @convention(c) (UnsafeMutableRawPointer) -> Void
    typealias Start = @convention(c) (UnsafeMutableRawPointer) -> Int32
    typealias SetInput = @convention(c) (UnsafeMutableRawPointer, UnsafePointer<CChar>, Int) -> Void
    typealias Parse = @convention(c) (UnsafeMutableRawPointer, UnsafeMutableRawPointer) -> Int32

    let start: Start
    let setInput: SetInput
    let parse: Parse
    let deleteEvent, deleteParser: Action

    init?() {
      guard let library = SharedLibrary("yaml-0", versions: [2]),
        let start: Start = library.function("yaml_parser_initialize"),
        let setInput: SetInput = library.function("yaml_parser_set_input_string"),
        let parse: Parse = library.function("yaml_parser_parse"),
        let deleteEvent: Action = library.function("yaml_event_delete"),
        let deleteParser: Action = library.function("yaml_parser_delete")
      else { return nil }
      (self.start, self.setInput, self.parse) = (start, setInput, parse)
      (self.deleteEvent, self.deleteParser) = (deleteEvent, deleteParser)
    }
  }

  /// `yaml_event_type_t`.
  private enum Event: Int32 {
    case streamEnd = 2
    case alias = 5
    case scalar, sequenceStart, sequenceEnd, mappingStart, mappingEnd
  }

  /// Where `yaml_event_t` and `yaml_parser_t` have their fields, in bytes. Finding them so spares users the header.
  private enum Offset {
    static let (anchor, text, length, isPlain, line): (Int, Int, Int, Int, Int) = (8, 24, 32, 40, 64)
    static let (problem, problemLine): (Int, Int) = (8, 40)
  }

  /// A value, and how large it is with its aliases written out.
  private struct Value {
    var tree: JSONTree
    var size: Int = 1
    var depth: Int = 0
  }

  private final class Container {
    let isMapping: Bool
    let anchor: String?
    var key: String?
    var members: [JSONTree.Member] = []
    /// From `<<`. The mapping's own members win over them.
    var merged: [JSONTree.Member] = []
    var elements: [JSONTree] = []
    var size: Int = 1
    var depth: Int = 1

    var allMembers: [JSONTree.Member] {
      guard !merged.isEmpty else { return members }
      var keys = Set(members.map(\.key))
      return merged.filter { keys.insert($0.key).inserted } + members
    }

    init(isMapping: Bool, anchor: String?) { (self.isMapping, self.anchor) = (isMapping, anchor) }
  }

  private static let library: Library? = .init()
  /// How many values all the aliases together may stand for.
  private static let aliasLimit: Int = 1_000_000

  private var open: [Container] = []
  private var anchors: [String: Value] = [:]
  private var aliased: Int = 0
  private var document: JSONTree?

  static func tree(of text: String, name: String) throws -> JSONTree {
    guard let library else {
      throw FixtureError(
        "\(name) is YAML, which needs libyaml. Install libyaml-0-2, or run `brew install libyaml`, or convert it to JSON."
      )
    }
    let parser: UnsafeMutableRawPointer = .allocate(byteCount: 2048, alignment: 16)
    let event = parser + 1024
    defer { parser.deallocate() }
    guard library.start(parser) == 1 else { throw FixtureError(cannot: "read", name, code: ENOMEM) }
    defer { library.deleteParser(parser) }
    return try text.withCString { start in
      library.setInput(parser, start, text.utf8.count)
      var reader = YAMLReader()
      while library.parse(parser, event) == 1 {
        defer { library.deleteEvent(event) }
        let kind = Event(rawValue: event.load(as: Int32.self))
        if kind == .streamEnd { return reader.document ?? .null }
        do { if let kind { try reader.take(kind, at: event) } } catch {
          throw FixtureError("\(name), line \(event.load(fromByteOffset: Offset.line, as: Int.self) + 1): \(error)")
        }
      }
      let line = parser.load(fromByteOffset: Offset.problemLine, as: Int.self) + 1
      let problem = string(in: parser, at: Offset.problem) ?? "no memory"
      throw FixtureError("\(name), line \(line): \(problem). Check the YAML's indentation and quotes there.")
    }
  }

  private static func string(in record: UnsafeMutableRawPointer, at offset: Int) -> String? {
    record.load(fromByteOffset: offset, as: UnsafePointer<CChar>?.self).map { String(cString: $0) }
  }

  private mutating func take(_ kind: Event, at event: UnsafeMutableRawPointer) throws {
    let anchor = Self.string(in: event, at: Offset.anchor)
    switch kind {
    case .mappingStart, .sequenceStart:
      try checkDepth(1)
      open.append(Container(isMapping: kind == .mappingStart, anchor: anchor))
    case .mappingEnd, .sequenceEnd:
      let last = open.removeLast()
      let tree: JSONTree = last.isMapping ? .object(last.allMembers) : .array(last.elements)
      try add(Value(tree: tree, size: last.size, depth: last.depth), as: last.anchor)
    case .alias:
      guard let value = anchors[anchor ?? ""] else {
        throw FixtureError("this alias has no anchor that ends before it. For a cycle, use $ref.")
      }
      aliased += value.size
      guard aliased <= Self.aliasLimit else {
        throw FixtureError("the aliases stand for more than \(Self.aliasLimit) values. Use $ref.")
      }
      try checkDepth(value.depth)
      try add(value, as: nil)
    default:
      guard let start = event.load(fromByteOffset: Offset.text, as: UnsafePointer<CChar>?.self) else { return }
      let text = String(bytes: start, count: event.load(fromByteOffset: Offset.length, as: Int.self))
      let isPlain = event.load(fromByteOffset: Offset.isPlain, as: Int32.self) != 0
      try add(Value(tree: isPlain ? Self.plain(text) : JSONTree(string: text)), as: anchor, text: text)
    }
  }

  /// By YAML 1.2, which OpenAPI names, so `no` and a date are text.
  private static func plain(_ text: String) -> JSONTree {
    switch text {
    case "", "~", "null", "Null", "NULL": .null
    case "true", "True", "TRUE", "false", "False", "FALSE": .scalar(text.lowercased())
    default: Double(text) != nil && JSONScanner.isNumber(text) ? .scalar(text) : JSONTree(string: text)
    }
  }

  private func checkDepth(_ added: Int) throws {
    guard open.count + added > JSONScanner.depthLimit else { return }
    throw FixtureError("this is more than \(JSONScanner.depthLimit) levels deep. Use $ref.")
  }

  private mutating func add(_ value: Value, as anchor: String?, text: String? = nil) throws {
    if let anchor { anchors[anchor] = value }
    guard let parent = open.last else {
      guard document == nil || value.tree == .null else { throw FixtureError("a second document ends here. Keep one.") }
      document = document ?? value.tree
      return
    }
    parent.size += value.size
    parent.depth = max(parent.depth, value.depth + 1)
    guard parent.isMapping else { return parent.elements.append(value.tree) }
    guard let key = parent.key else {
      parent.key = text ?? value.tree.string
      guard parent.key != nil else { throw FixtureError("a key must be text. Put it in quotes.") }
      return
    }
    parent.key = nil
    guard key == "<<" else { return parent.members.append(JSONTree.Member(key, value.tree)) }
    parent.merged += ([value.tree] + value.tree.elements).flatMap(\.members)
  }
}
