import Foundation

/// A GraphQL query without its comments and layout, and with inline secrets blanked.
package struct GraphQLDocument {
  private static let operations: Set<String> = ["query", "mutation", "subscription"]

  let text: String
  let operationName: String?
  private(set) var secrets: [(name: String, value: String)] = []

  /// Nil if `source` does not look like GraphQL: a field called "query" is as often a search term.
  init?(_ source: String, secrets: Secrets) {
    var tokens = Self.tokens(of: Array(source.utf8))
    guard let first = tokens.first, first == "{" || first == "fragment" || Self.operations.contains(first),
      tokens.last == "}"
    else { return nil }
    for index in tokens.indices.dropFirst(2) where tokens[index].hasPrefix("\"") && tokens[index - 1] == ":" {
      guard secrets.isSecret(field: tokens[index - 2]) else { continue }
      self.secrets.append((tokens[index - 2], tokens[index].trimmingCharacters(in: ["\""])))
      tokens[index] = JSONScanner.quoted(Secrets.placeholder)
    }
    text = tokens.joined(separator: " ")
    operationName = Self.operations.contains(first) && tokens[1].utf8.first?.isLetter == true ? tokens[1] : nil
  }

  /// Whether `source` holds queries and fragments alone, and so changes nothing on the server.
  package static func onlyReads(_ source: String) -> Bool {
    var depth = 0
    var previous = "}"
    for token in tokens(of: Array(source.utf8)) {
      if depth == 0 && previous == "}" && !["{", "query", "fragment"].contains(token) { return false }
      depth += token == "{" || token == "(" ? 1 : token == "}" || token == ")" ? -1 : 0
      previous = token
    }
    return depth == 0 && previous == "}" && source.contains("{")
  }

  private static func tokens(of bytes: [UInt8]) -> [String] {
    let isWord: (UInt8) -> Bool = {
      $0.isLetterOrDigit || !$0.isASCII || $0 == .underscore || $0 == .hyphen || $0 == .dot
    }
    var tokens: [String] = []
    var index = 0
    while index < bytes.count {
      let start = index
      index += 1
      if bytes[start].isSpace || bytes[start] == .comma { continue }
      if bytes[start] == .numberSign {
        while index < bytes.count && bytes[index] != .lineFeed && bytes[index] != .carriageReturn { index += 1 }
        continue
      }
      if bytes[start...].starts(with: "...".utf8) {
        index = start + 3
      } else if bytes[start] == .quote {
        let quote: [UInt8] =
          bytes[start...].starts(with: [.quote, .quote, .quote]) ? [.quote, .quote, .quote] : [.quote]
        index = start + quote.count
        while index < bytes.count && !bytes[index...].starts(with: quote) {
          index += bytes[index] == .backslash ? 2 : 1
        }
        index = min(index + quote.count, bytes.count)
      } else if isWord(bytes[start]) {
        while index < bytes.count && isWord(bytes[index]) { index += 1 }
      }
      tokens.append(String(decoding: bytes[start..<index], as: UTF8.self))
    }
    return tokens
  }
}

extension HTTPRequest {
  /// Whether it changes nothing on the server: by its method, or as GraphQL queries alone or in a batch.
  package var onlyReads: Bool {
    guard method == "POST" else { return isSafe || method == "OPTIONS" }
    if headers["Content-Type"].map(MediaType.essence) == "application/graphql" {
      return GraphQLDocument.onlyReads(String(decoding: body, as: UTF8.self))
    }
    guard body.count <= 1 << 20, let json = try? JSONTree(body, name: "") else { return false }
    let operations = if case .array(let batch) = json { batch } else { [json] }
    return !operations.isEmpty && operations.allSatisfy { $0["query"]?.string.map(GraphQLDocument.onlyReads) ?? false }
  }
}
