import Foundation

/// How a server spaced a JSON reply that is stored indented, so that its bytes can be restored.
package enum JSONSpacing: String, CaseIterable, Sendable {
  case compact, spaced
  case compactLine = "compact, newline"
  case spacedLine = "spaced, newline"

  private static let sizeLimit: Int = 1 << 20
  private static let depthLimit: Int = 32

  /// Nil unless the body is JSON on one line that ``restore(_:)`` gives back exactly.
  static func indenting(_ body: Data) -> (text: Data, spacing: JSONSpacing)? {
    guard (3...sizeLimit).contains(body.count), body.first == .openBrace || body.first == .openBracket,
      let spacing = allCases.first(where: { $0.restore(body) == body }), JSONScanner.read(body, { _, _ in }) == nil
    else { return nil }
    var depth = 0
    var deepest = 0
    let text = respace(body) { before, byte in
      let opens = before == .openBrace || before == .openBracket
      let closes = byte == .closeBrace || byte == .closeBracket
      depth += (opens ? 1 : 0) - (closes ? 1 : 0)
      deepest = max(deepest, depth)
      guard opens != closes || before == .comma else { return before == .colon ? " " : nil }
      return "\n" + String(repeating: "  ", count: min(depth, depthLimit))
    }
    return deepest <= depthLimit ? (text + [.lineFeed], spacing) : nil
  }

  package func restore(_ text: Data) -> Data {
    let isSpaced = self == .spaced || self == .spacedLine
    let line = Self.respace(text) { before, _ in isSpaced && (before == .comma || before == .colon) ? " " : nil }
    return self == .compactLine || self == .spacedLine ? line + [.lineFeed] : line
  }

  /// Takes out the white space between tokens, and puts in what `gap` gives for each two neighbours.
  private static func respace(_ text: Data, gap: (_ before: UInt8, _ byte: UInt8) -> String?) -> Data {
    let result = ByteBuffer(capacity: text.count)
    text.withUnsafeBytes { buffer in
      guard let bytes = buffer.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return }
      let count = buffer.count
      var before = UInt8.space
      var start = 0
      while start < count {
        let byte = bytes[start]
        var end = start + 1
        if byte == .quote {
          while end < count && bytes[end] != .quote { end += bytes[end] == .backslash ? 2 : 1 }
          end = min(end + 1, count)
        }
        if !byte.isSpace {
          if let space = gap(before, byte) { result.append(space) }
          result.append(bytes + start, count: end - start)
          before = byte
        }
        start = end
      }
    }
    return Data(bytes: result.start, count: result.count)
  }
}

extension ByteBuffer {
  func append(_ token: JSONScanner.Source) { append(token.start, count: token.count) }
}
