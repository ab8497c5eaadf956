import Foundation

/// The claims of the JSON Web Tokens in a text, which base64 hides from every search.
package enum JWT {
  /// - Parameter change: Is given each one's claims as JSON. Its signature stays as it is.
  static func rewritingClaims(in text: Data, _ change: (Data) -> Data) -> Data {
    ScannedText.edit(text, find: claimRanges) { _, encoded, _ in
      let padding = String(repeating: "=", count: (4 - encoded.utf8.count % 4) % 4)
      guard
        let claims = Data(base64Encoded: encoded.replacingAll("-", with: "+").replacingAll("_", with: "/") + padding),
        case let changed = change(claims), changed != claims
      else { return nil }
      return changed.base64EncodedString().replacingAll("+", with: "-").replacingAll("/", with: "_")
        .replacingAll("=", with: "")
    }
  }

  static func rewritingClaims(in text: String, _ change: (Data) -> Data) -> String {
    text.holds(".eyJ") ? String(decoding: rewritingClaims(in: Data(text.utf8), change), as: UTF8.self) : text
  }

  /// One a line.
  package static func claims(in text: Data) -> Data {
    var all = Data()
    _ = rewritingClaims(in: text) { claims in
      all += claims + [.lineFeed]
      return claims
    }
    return all
  }

  private static func claimRanges(in text: ScannedText) -> [Finding] {
    var found: [Finding] = []
    text.forEach(".eyJ") { dot in
      let end = text.index(after: SecretShapes.keyCharacters, from: dot + 1)
      if text.bytes[end] == .dot { found.append(Finding(range: dot + 1..<end, name: "jwt")) }
      return end
    }
    return found
  }
}
