import Foundation
import LocalResources

/// The JSON object in a control request. Its errors name the key.
struct Order {
  private static let sizeLimit: Int = 32 << 20

  private let members: [String: [UInt8]]

  init(_ body: Data, keys: [String]) throws {
    guard body.count <= Self.sizeLimit else {
      throw Refusal(413, "An order may have \(Self.sizeLimit) bytes. Put the body in a file.")
    }
    guard let members = try Self.members(of: Array(TextFile.decode(body, name: "The body").utf8)) else {
      throw Refusal(400, "The body must be one JSON object. Its keys are \(keys.joined(separator: ", ")).")
    }
    if let odd = members.keys.sorted().first(where: { !keys.contains($0) }) {
      throw Refusal(
        400,
        "\"\(Wording.printable(String(odd.prefix(80))))\" is unknown.\(Wording.suggestion(for: String(odd.prefix(80)), in: keys)) The keys are \(keys.joined(separator: ", "))."
      )
    }
    self.members = members
  }

  /// The value's own text, so that no digit and no order is lost.
  func raw(_ key: String) -> Data? { members[key].map { Data($0) } }

  /// Nil if it is absent or null.
  /// - Parameter kind: What it must be, for the error.
  func value<Value: Decodable>(_ key: String, _ kind: String) throws -> Value? {
    do {
      return try raw(key).flatMap { try JSONDecoder().decode(Value?.self, from: $0) }
    } catch {
      throw Refusal(400, "\"\(key)\" must be \(kind).")
    }
  }

  func pattern(default fallback: String? = nil) throws -> RequestPattern {
    guard let text: String = try value("pattern", "a string") ?? fallback, !text.trimmed.isEmpty else {
      throw Refusal(400, "\"pattern\" is missing. Give one such as \"GET /me\".")
    }
    return RequestPattern(text)
  }

  /// Nil unless the text is a valid object.
  private static func members(of bytes: [UInt8]) -> [String: [UInt8]]? {
    guard bytes.first(where: { !$0.isSpace }) == .openBrace, JSONScanner.scan(bytes, { _ in }) else { return nil }
    var members: [String: [UInt8]] = [:]
    var start = 0
    var colon = 0
    var depth = 0
    var isInString = false
    var index = 0
    while index < bytes.count {
      let byte: UInt8 = bytes[index]
      if isInString {
        isInString = byte != .quote
        if byte == .backslash { index += 1 }
      } else if depth == 1 && (byte == .comma || byte == .closeBrace) {
        let name: String? =
          colon > start ? try? JSONDecoder().decode(String.self, from: Data(bytes[start..<colon])) : nil
        if let name { members[name] = Array(String(decoding: bytes[colon + 1..<index], as: UTF8.self).trimmed.utf8) }
        start = index + 1
      } else {
        isInString = byte == .quote
        if depth == 0 { start = index + 1 }
        if depth == 1 && byte == .colon { colon = index }
        depth += byte == .openBrace || byte == .openBracket ? 1 : byte == .closeBrace || byte == .closeBracket ? -1 : 0
      }
      index += 1
    }
    return members
  }
}
