import Foundation

/// A JSON value that can be changed and written again with its keys in order and every digit as it came.
///
/// Nothing here recurses, since 512 levels of that overflow a small stack in unoptimised builds.
package enum JSONTree: Sendable, Equatable {
  package struct Member: Sendable, Equatable {
    package let key: String
    package var value: JSONTree
    /// The key with its quotes and escapes.
    fileprivate let spelling: String

    package init(_ key: String, _ value: JSONTree, spelling: String? = nil) {
      self.key = key
      self.value = value
      self.spelling = spelling ?? JSONScanner.quoted(key)
    }
  }

  case object([Member])
  case array([JSONTree])
  /// A string with its quotes, a number, `true`, `false` or `null`, as it was written.
  case scalar(String)

  package static let null: JSONTree = .scalar("null")
  /// In bytes. A tree takes several times the memory of its text.
  package static let sizeLimit: Int = 64 << 20

  /// - Parameter name: What to call the document in an error.
  package init(_ data: Data, name: @autoclosure () -> String, firstLine: Int = 1) throws {
    guard data.count <= Self.sizeLimit else {
      throw FixtureError("\(name()) has \(data.count) bytes, and the limit for JSON is \(Self.sizeLimit). Shorten it.")
    }
    var builder = Builder()
    var tree: JSONTree?
    let failure = JSONScanner.read(data) { tree = builder.add($0, from: $1) }
    guard let tree, builder.firstMalformed ?? failure == nil else {
      let line = data.prefix(builder.firstMalformed ?? failure ?? 0).count { $0 == .lineFeed } + firstLine
      throw FixtureError(
        "\(name()), line \(line): this is not JSON. It needs UTF-8, straight quotes, no comments, no trailing commas "
          + "and at most \(JSONScanner.depthLimit) levels.")
    }
    self = tree
  }

  package init(string: String) { self = .scalar(JSONScanner.quoted(string)) }

  /// The value of a string. If an escape in it stands for no character, all are left as they are.
  package var string: String? { readString(by: \.string) }

  /// The value of a string, unless an escape in it stands for no character.
  package var exactString: String? { readString(by: \.exactString) }

  /// Empty for anything but an array.
  package var elements: [JSONTree] {
    if case .array(let elements) = self { elements } else { [] }
  }

  /// Empty for anything but an object.
  package var members: [Member] {
    if case .object(let members) = self { members } else { [] }
  }

  private func readString(by read: (JSONScanner.Source) -> String?) -> String? {
    guard case .scalar(let text) = self, text.utf8.first == .quote, text.utf8.count > 1 else { return nil }
    return JSONScanner.Source.with(text, read)
  }

  /// A member by its key, or an element by its index.
  package subscript(step: String) -> JSONTree? {
    guard let index = index(of: step) else { return nil }
    switch self {
    case .object(let members): return members[index].value
    case .array(let elements): return elements[index]
    case .scalar: return nil
    }
  }

  /// Of two members with one key the last counts, as in most parsers.
  func index(of step: String) -> Int? {
    switch self {
    case .object(let members): members.lastIndex { $0.key.utf8.elementsEqual(step.utf8) }
    case .array(let elements): step.wholeNumber.flatMap { $0 < elements.count && String($0) == step ? $0 : nil }
    case .scalar: nil
    }
  }

  /// With no spaces.
  package var text: String { text(lineStart: "") }

  /// One value a line, indented by two spaces, with a line break at the end.
  package var prettyText: String { text(lineStart: "\n") + "\n" }

  private func text(lineStart: String) -> String {
    let (step, colon) = lineStart.isEmpty ? ("", ":") : ("  ", ": ")
    var text = ""
    var waiting: [(lead: String, value: JSONTree, lineStart: String)] = [("", self, lineStart)]
    while let (lead, value, lineStart) = waiting.popLast() {
      text += lead
      var items = value.elements.map { (label: "", value: $0) }
      var closer = "]"
      switch value {
      case .scalar(let spelling):
        text += spelling
        continue
      case .array: text += "["
      case .object(let members):
        text += "{"
        items = members.map { ($0.spelling + colon, $0.value) }
        closer = "}"
      }
      let inner = lineStart + step
      waiting.append((items.isEmpty ? "" : lineStart, .scalar(closer), ""))
      waiting += items.enumerated().reversed().map { (($0 == 0 ? "" : ",") + inner + $1.label, $1.value, inner) }
    }
    return text
  }
}

extension JSONTree {
  /// Puts values together from a scanner's tokens.
  package struct Builder {
    /// Stands for a string whose bytes are not UTF-8. It has no ``exactString``.
    private static let unreadable: String = #""\?""#

    private var open: [(keys: [(key: String, spelling: String)], values: [JSONTree])] = []
    fileprivate var firstMalformed: Int?

    package init() {}

    /// Whether it is between two values.
    package var isEmpty: Bool { open.isEmpty }

    /// Returns a value once its last token has come.
    package mutating func add(_ token: JSONScanner.Token, from source: JSONScanner.Source) -> JSONTree? {
      let value: JSONTree
      switch token {
      case .beginObject, .beginArray:
        open.append(([], []))
        return nil
      case .key(let range):
        let spelling = text(of: source, at: range)
        open[open.count - 1].keys.append((source.string, spelling))
        return nil
      case .string(let range), .number(let range), .literal(let range):
        value = .scalar(text(of: source, at: range))
      case .endArray: value = .array(open.removeLast().values)
      case .endObject:
        let (keys, values) = open.removeLast()
        value = .object(zip(keys, values).map { Member($0.key, $1, spelling: $0.spelling) })
      }
      guard !open.isEmpty else { return value }
      open[open.count - 1].values.append(value)
      return nil
    }

    private mutating func text(of source: JSONScanner.Source, at range: Range<Int>) -> String {
      guard case .malformed = source.spelling else { return source.text }
      firstMalformed = firstMalformed ?? range.lowerBound
      return source.isUTF8 ? source.text : Self.unreadable
    }
  }
}

/// A place in a JSON document, as RFC 6901 writes it: `/posts/0/title`.
package struct JSONPointer: Sendable, Hashable, CustomStringConvertible {
  package var steps: [String]

  package init(steps: [String] = []) { self.steps = steps }

  package init(_ text: String) throws {
    let pieces = text.pieces(separatedBy: "/")
    guard pieces[0].isEmpty, pieces.count <= JSONScanner.depthLimit else {
      throw FixtureError("'\(Wording.printable(text))' is not a JSON Pointer. Write it as in /posts/0/title.")
    }
    steps = pieces.dropFirst().map {
      $0.replacingAll("~1", with: "/").replacingAll("~0", with: "~")
    }
  }

  package var description: String {
    steps.map { "/" + $0.replacingAll("~", with: "~0").replacingAll("/", with: "~1") }.joined()
  }
}

extension JSONTree {
  package subscript(pointer: JSONPointer) -> JSONTree? { pointer.steps.reduce(self) { $0?[$1] } }

  /// Replaces the value at `pointer`, or with nil removes it. The step `-` appends to an array.
  /// - Parameter mayAdd: Whether the last step may be a key that the object does not have yet.
  /// - Throws: Where the pointer goes astray, and what is there instead.
  package mutating func set(_ value: JSONTree?, at pointer: JSONPointer, mayAdd: Bool = false) throws {
    var child = value
    var parents = [self]
    for (depth, step) in pointer.steps.enumerated() {
      let parent = parents[depth]
      let isLast = depth == pointer.steps.count - 1
      let isObject = if case .object = parent { true } else { false }
      let mayBeNew = if case .array = parent { step == "-" } else { isObject && mayAdd }
      guard let next = parent[step] ?? (isLast && mayBeNew ? .null : nil) else {
        let place = depth == 0 ? "the top" : JSONPointer(steps: Array(pointer.steps[..<depth])).description
        let mend = isObject && isLast ? " To add the key, pass `addsKeys: true`." : ""
        throw FixtureError(Wording.printable("\(pointer) leads nowhere: \(place) \(parent.lack(of: step))\(mend)"))
      }
      parents.append(next)
    }
    for (parent, step) in zip(parents, pointer.steps).reversed() { child = parent.with(child, at: step) }
    self = child ?? .null
  }

  private func with(_ value: JSONTree?, at step: String) -> JSONTree {
    let index = index(of: step)
    guard case .object(var members) = self else {
      guard let index else { return .array(elements + [value ?? .null]) }
      return .array(elements[..<index] + (value.map { [$0] } ?? []) + elements[(index + 1)...])
    }
    guard let value else { return .object(members.filter { $0.key != step }) }
    if let index { members[index].value = value } else { members.append(Member(step, value)) }
    return .object(members)
  }

  /// Why `step` leads nowhere from here, as the end of a sentence. It names keys, and never a value.
  func lack(of step: String) -> String {
    switch self {
    case .scalar: return "is neither an object nor an array."
    case .array(let elements): return "has \(Wording.counted(elements.count, "element")), counted from 0."
    case .object(let members):
      let keys = members.prefix(1000).map(\.key)
      let hint = Wording.suggestion(for: step, in: keys)
      return "has no '\(step)'."
        + (hint.isEmpty && !keys.isEmpty ? " It has \(keys.prefix(12).joined(separator: ", "))." : hint)
    }
  }

  /// RFC 7396. Members keep their places, and new ones go last.
  package func merging(_ patch: JSONTree) -> JSONTree {
    guard var merge = Merge(patch, into: self) else { return patch }
    var outer: [(merge: Merge, index: Int)] = []
    while true {
      guard let change = merge.changes.popFirst() else {
        let merged = JSONTree.object(merge.members.compactMap { $0 })
        guard let index = outer.last?.index else { return merged }
        merge = outer.removeLast().merge
        merge.members[index]?.value = merged
        continue
      }
      guard let index = merge.place(of: change) else { continue }
      if let inner = Merge(change.value, into: merge.members[index]?.value) {
        outer.append((merge, index))
        merge = inner
      } else {
        merge.members[index]?.value = change.value
      }
    }
  }

  /// One object, and the changes that it has yet to take.
  private struct Merge {
    var changes: ArraySlice<Member>
    var members: [Member?]
    private var places: [[UInt8]: [Int]]

    /// Nil unless the patch is an object.
    init?(_ patch: JSONTree, into target: JSONTree?) {
      guard case .object(let changes) = patch else { return nil }
      let own: [Member] = if case .object(let own) = target { own } else { [] }
      self.changes = changes[...]
      members = own
      places = Dictionary(grouping: own.indices) { Array(own[$0].key.utf8) }
    }

    /// Adds the member if it is new. For a null it removes the member, and gives nil.
    mutating func place(of change: Member) -> Int? {
      let key = Array(change.key.utf8)
      if change.value == .null {
        for index in places.removeValue(forKey: key) ?? [] { members[index] = nil }
      } else if places[key] == nil {
        places[key] = [members.count]
        members.append(Member(change.key, .null, spelling: change.spelling))
      }
      return places[key]?.last
    }
  }
}
