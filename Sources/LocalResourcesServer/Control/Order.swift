import Foundation
import LocalResources

/// The JSON object in a control request. Its errors name the key.
struct Order {
  private static let sizeLimit: Int = 32 << 20

  private var members: [String: Data] = [:]

  init(_ body: Data, keys: [String]) throws {
    guard body.count <= Self.sizeLimit else {
      throw Refusal(413, "An order may have \(Self.sizeLimit) bytes. Put the body in a file.")
    }
    let text = Data(try TextFile.decode(body, name: "The body").utf8)
    let known = keys.joined(separator: ", ")
    guard case .object(let members)? = try? JSONTree(text, name: "") else {
      throw Refusal(400, "The body must be one JSON object. Its keys are \(known).")
    }
    if let odd = members.map({ String($0.key.prefix(80)) }).filter({ !keys.contains($0) }).min() {
      let hint = Wording.suggestion(for: odd, in: keys)
      throw Refusal(400, "\"\(Wording.printable(odd))\" is unknown.\(hint) The keys are \(known).")
    }
    var depth = 0
    var names: [Range<Int>] = []
    _ = JSONScanner.scan(Array(text)) { token in
      switch token {
      case .beginObject: depth += 1
      case .endObject: depth -= 1
      case .key(let range) where depth == 1: names.append(range)
      default: break
      }
    }
    // Between one name and the next stand a colon, the value, and a comma or the last brace.
    for (index, name) in names.enumerated() {
      let end = index + 1 < names.count ? names[index + 1].lowerBound : text.count
      let between = String(decoding: text[name.upperBound..<end], as: UTF8.self).trimmed
      self.members[members[index].key] = Data(String(between.dropFirst().dropLast()).trimmed.utf8)
    }
  }

  /// The value's own text, so that no digit and no space is lost.
  func raw(_ key: String) -> Data? { members[key] }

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
}
