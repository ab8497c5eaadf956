import Foundation

/// Something literal in a pattern, which every request that it matches has too. Patterns are filed under one of theirs.
struct Clue: Hashable, Sendable {
  enum Kind: Sendable {
    /// For a pattern with nothing literal in it.
    case none
    case path, segment, parameter
    /// A host, or a last component.
    case word
  }

  let kind: Kind
  let text: String

  static func segment(_ text: String, at index: Int) -> Clue { Clue(kind: .segment, text: "\(index)/" + text) }

  static func all(_ kind: Kind, in request: HTTPRequest, key: RequestKey) -> [Clue] {
    let url: NormalizedURL = key.url
    return switch kind {
    case .none: [Clue(kind: kind, text: "")]
    case .path: [Clue(kind: kind, text: url.path)]
    case .segment: (url.folders + [url.leaf]).enumerated().map { segment($1, at: $0) }
    case .parameter:
      Set((NormalizedURL(request.url)?.query ?? []).map(\.withSpaces)).map {
        Clue(kind: kind, text: $0.name + "=" + ($0.value ?? ""))
      }
    case .word: Set([url.leaf, url.origin.host, key.alias?.host ?? url.leaf]).map { Clue(kind: kind, text: $0) }
    }
  }
}
