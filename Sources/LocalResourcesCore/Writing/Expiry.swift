import Foundation

/// Moves the end of a stand-in's life to the year 2100, so that an app does not ask for a new one on replay.
enum Expiry {
  private static let names: [String] = [
    "expiresat", "expireson", "expires", "expiry", "expiration", "expiretime", "expiresutc",
  ]

  /// - Parameter inFields: Whether fields such as `expires_at` count, beside each JWT's `exp`.
  static func postponed(in text: Data, after clock: Date, inFields: Bool) -> Data {
    guard SecretValue.hasStandIn(text) else { return text }
    let tokens = JWT.rewritingClaims(in: text) { claims in
      withoutHashes(postponed(inJSON: claims, after: clock) { $0.place == "/exp" })
    }
    guard inFields else { return tokens }
    let fields = RequestText.fields(ofJSON: tokens) ?? []
    let owners = Set(
      fields.filter { $0.kind == .string && SecretValue.hasStandIn(Data($0.value.utf8)) }.map(\.place.parentPath))
    return postponed(inJSON: tokens, after: clock) {
      owners.contains($0.place.parentPath) && names.contains(where: SecretNames.lettersAndDigits(of: $0.name).hasSuffix)
    }
  }

  /// OpenID Connect's hashes of the access token and the code, which their stand-ins would fail. They are optional.
  private static func withoutHashes(_ claims: Data) -> Data {
    guard case .object(let members)? = try? JSONTree(claims, name: "") else { return claims }
    let kept = members.filter { $0.key != "at_hash" && $0.key != "c_hash" }
    return kept.count == members.count ? claims : Data(JSONTree.object(kept).text.utf8)
  }

  private static func postponed(inJSON json: Data, after clock: Date, isExpiry: (RequestText.Field) -> Bool) -> Data {
    let edits = (RequestText.fields(ofJSON: json) ?? []).filter(isExpiry).compactMap { field -> ByteEdit? in
      // A test may be waiting for a short life to end.
      guard let moment = Moment(field.value), moment.isLater(than: clock + Moment.tolerance) else { return nil }
      let isCount = if case .count = moment.spelling { true } else { false }
      let digits = Array((isCount ? "4102444800" : "21000101").utf8)
      var count = 0
      let far = field.value.utf8.map { byte in
        guard byte.isDigit else { return byte }
        count += 1
        return count <= digits.count ? digits[count - 1] : .zeroDigit
      }
      return ByteEdit(field.range, String(decoding: far, as: UTF8.self))
    }
    return edits.isEmpty ? json : Data(ByteEdit.apply(edits, to: Array(json)))
  }
}
