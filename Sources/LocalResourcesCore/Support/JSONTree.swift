import Foundation

/// A JSON value that can be changed and written again with its keys in order and every digit as it came.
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
    let json: [UInt8] = Array(data)
    var open: [(keys: [Range<Int>], values: [JSONTree])] = [([], [])]
    var badToken: Int?
    func spelling(_ range: Range<Int>) -> String {
      let text = String(decoding: json[range], as: UTF8.self)
      if !Self.isScalar(text) || memcmp(text, Array(json[range]), range.count) != 0 {
        badToken = badToken ?? range.lowerBound
      }
      return text
    }
    let failure: Int? = JSONScanner.failureOffset(scanning: json) { token in
      let value: JSONTree
      switch token {
      case .beginObject, .beginArray: return open.append(([], []))
      case .key(let range): return open[open.count - 1].keys.append(range)
      case .string(let range), .number(let range), .literal(let range): value = .scalar(spelling(range))
      case .endArray: value = .array(open.removeLast().values)
      case .endObject:
        let (keys, values): ([Range<Int>], [JSONTree]) = open.removeLast()
        value = .object(
          zip(keys, values).map { Member(JSONScanner.string(at: $0, in: json), $1, spelling: spelling($0)) })
      }
      open[open.count - 1].values.append(value)
    }
    if let offset = badToken ?? failure {
      let line: Int = json[..<offset].count { $0 == .lineFeed } + firstLine
      throw FixtureError(
        "\(name()), line \(line): this is not JSON. It needs UTF-8, straight quotes, no comments, no trailing commas "
          + "and at most \(JSONScanner.depthLimit) levels.")
    }
    self = open[0].values[0]
  }

  package init(string: String) { self = .scalar(JSONScanner.quoted(string)) }

  /// The value of a string.
  package var string: String? {
    guard case .scalar(let text) = self, text.utf8.first == .quote else { return nil }
    return JSONScanner.string(at: 0..<text.utf8.count, in: Array(text.utf8))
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
  package var text: String {
    var text = ""
    write(to: &text, indent: nil)
    return text
  }

  /// One value a line, indented by two spaces, with a line break at the end.
  package var prettyText: String {
    var text = ""
    write(to: &text, indent: "\n")
    return text + "\n"
  }

  private func write(to text: inout String, indent: String?) {
    let inner: String? = indent.map { $0 + "  " }
    switch self {
    case .scalar(let spelling): text += spelling
    case .array(let elements):
      text += "["
      for index in elements.indices {
        text += (index == 0 ? "" : ",") + (inner ?? "")
        elements[index].write(to: &text, indent: inner)
      }
      text += (elements.isEmpty ? "" : indent ?? "") + "]"
    case .object(let members):
      text += "{"
      for index in members.indices {
        text += (index == 0 ? "" : ",") + (inner ?? "") + members[index].spelling + (indent == nil ? ":" : ": ")
        members[index].value.write(to: &text, indent: inner)
      }
      text += (members.isEmpty ? "" : indent ?? "") + "}"
    }
  }
}

extension JSONTree {
  /// Whether `text` is a number by the grammar of RFC 8259.
  static func isNumber(_ text: String) -> Bool {
    text.withCString { start in
      var cursor: UnsafePointer<CChar> = start
      func take(_ set: String, atMost limit: Int = .max) -> Int {
        let count: Int = min(Int(strspn(cursor, set)), limit)
        cursor += count
        return count
      }
      let digits = "0123456789"
      _ = take("-", atMost: 1)
      guard take("0", atMost: 1) > 0 || take(digits) > 0, take(".", atMost: 1) == 0 || take(digits) > 0 else {
        return false
      }
      if take("eE", atMost: 1) > 0 {
        _ = take("+-", atMost: 1)
        guard take(digits) > 0 else { return false }
      }
      return cursor - start == text.utf8.count
    }
  }

  /// The scanner only finds where a token ends, and lets much pass inside it.
  private static func isScalar(_ text: String) -> Bool {
    guard text.utf8.first == .quote else { return text.utf8.first?.isLetter == true || isNumber(text) }
    return text.withCString { start in
      var cursor: UnsafePointer<CChar> = start
      while cursor.pointee < 0 || cursor.pointee >= .space {
        if cursor.pointee == .backslash {
          let isShort: Bool = cursor[1] != 0 && strchr("\"\\/bfnrt", Int32(cursor[1])) != nil
          guard isShort || (strspn(cursor + 1, "u") == 1 && strspn(cursor + 2, "0123456789abcdefABCDEF") >= 4) else {
            return false
          }
          cursor += 1
        }
        cursor += 1
      }
      return cursor - start == text.utf8.count
    }
  }
}
