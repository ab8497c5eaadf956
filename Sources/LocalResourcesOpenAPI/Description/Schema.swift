import Foundation
import LocalResources

enum JSONKind: String, Sendable {
  case null, boolean, integer, number, string, array, object

  /// - Parameter text: A value that is neither an array nor an object, as it is written.
  init(scalar text: String) {
    switch text.utf8.first {
    case UInt8(ascii: "\""): self = .string
    case UInt8(ascii: "n"): self = .null
    case UInt8(ascii: "t"), UInt8(ascii: "f"): self = .boolean
    default: self = Double(text).map { $0 == $0.rounded() } == true ? .integer : .number
    }
  }

  /// The same for all the spellings of one value.
  static func identity(ofScalar text: String) -> String {
    if text.utf8.first == UInt8(ascii: "\"") {
      return text.holds("\\") ? "\"\(JSONTree.scalar(text).string ?? "")\"" : text
    }
    return Double(text).map { "\($0 + 0)" } ?? text
  }
}

/// What one schema says, as far as its keywords are understood. It names others by their place in the description's
/// list. Nothing changes once the description has been read.
final class Schema: @unchecked Sendable {
  /// Nil allows all.
  var kinds: [JSONKind]?
  /// By `nullable`, which wins over the rest of the schema.
  var isNullable: Bool = false
  /// The only values allowed, as they are written, and by their identities.
  var values: [String] = []
  var identities: Set<String> = []
  var required: [String] = []
  var properties: [String: Int] = [:]
  /// For the members that `properties` does not name.
  var others: Int?
  var items: Int?
  /// All of these apply too.
  var parts: [Int] = []
  /// Of each list, one applies too.
  var choices: [[Int]] = []
  /// It is in requests, and in no reply.
  var isWriteOnly: Bool = false
  /// The field that says which of the alternatives a value is.
  var discriminator: String?
  // Keywords that are not followed may allow more fields, forbid fewer, or forbid any change.
  var hasPatterns: Bool = false
  var hasMinimum: Bool = false
  var hasConditions: Bool = false

  var namesNull: Bool { isNullable || kinds?.contains(.null) == true || identities.contains("null") }
}
