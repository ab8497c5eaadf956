import Foundation
import LocalResourcesCore

/// A part of a JSON document. Strings stay in the document until they are asked for, since most never are.
enum JSONValue {
  case object([(key: String, value: JSONValue)])
  case array([JSONValue])
  /// With its quotes.
  case string(Range<Int>, in: [UInt8])
  case number(Range<Int>, in: [UInt8])
  /// Also `true`, `false`, and a member that is not there.
  case null

  subscript(key: String) -> JSONValue {
    guard case .object(let members) = self else { return .null }
    return members.last { $0.key == key }?.value ?? .null
  }

  var elements: [JSONValue] {
    if case .array(let elements) = self { elements } else { [] }
  }

  var isString: Bool {
    if case .string = self { true } else { false }
  }

  /// Nil also for a string with a broken escape or bytes that are not UTF-8, which must not pass as something else.
  var text: String? {
    guard case .string(let range, let json) = self else { return nil }
    let inner: ArraySlice<UInt8> = json[range.lowerBound + 1..<range.upperBound - 1]
    return inner.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      guard let start = bytes.baseAddress, memchr(start, Int32(UInt8.backslash), bytes.count) != nil else {
        let text = String(decoding: bytes, as: UTF8.self)
        return text.utf8.elementsEqual(bytes) ? text : nil
      }
      return try? JSONDecoder().decode(String.self, from: Data(json[range]))
    }
  }

  /// Some tools write numbers as strings, or with a fraction.
  var integer: Int? {
    guard case .number(let range, let json) = self else { return text.flatMap { Int($0) } }
    return Double(String(decoding: json[range], as: UTF8.self)).flatMap { Int(exactly: $0) }
  }

  /// Puts a value together from a scanner's tokens.
  struct Builder {
    private struct Open {
      var keys: [String] = []
      var values: [JSONValue] = []
    }

    private let json: [UInt8]
    private var open: [Open] = []

    init(json: [UInt8]) { self.json = json }

    var isEmpty: Bool { open.isEmpty }

    /// Returns the value once its last token has come.
    mutating func add(_ token: JSONScanner.Token) -> JSONValue? {
      let value: JSONValue
      switch token {
      case .beginObject, .beginArray:
        open.append(Open())
        return nil
      case .key(let range):
        open[open.count - 1].keys.append(JSONScanner.string(at: range, in: json))
        return nil
      case .endObject:
        let last: Open = open.removeLast()
        value = .object(zip(last.keys, last.values).map { ($0, $1) })
      case .endArray: value = .array(open.removeLast().values)
      case .string(let range): value = .string(range, in: json)
      case .number(let range): value = .number(range, in: json)
      case .literal: value = .null
      }
      guard !open.isEmpty else { return value }
      open[open.count - 1].values.append(value)
      return nil
    }
  }
}
