import Foundation

/// What a value says about itself.
package enum SecretValue {
  /// From this length a credential is looked for wherever it comes back.
  static let searchedLength: Int = 12
  static let standInPrefix: String = Secrets.placeholder + "-"

  private static let ordinaryWords: Set<String> = [
    "true", "false", "null", "none", "yes", "no", "ok", "string", "required", "optional", "invalid", "hidden", "text",
    "password", "secret", "bearer", "basic", "pass", "fail", "show", "hide",
  ]

  private static let coinNames: Set<String> = [
    "basetoken", "quotetoken", "buytoken", "selltoken", "fromtoken", "totoken",
  ]

  /// A coin or a share, as in `?token=ETH`.
  static func isTicker(_ value: String) -> Bool {
    (2...5).contains(value.utf8.count) && value.utf8.allSatisfy { $0.isCapital || $0.isDigit }
      && value.utf8.count(where: \.isDigit) <= 1
  }

  /// Words, even joined by hyphens, have no long run with a digit or both cases in it.
  static func looksRandom(_ value: String) -> Bool {
    value.utf8.split { !$0.isLetterOrDigit }.contains { run in
      run.count >= 10 && (run.contains(where: \.isDigit) || run.dropFirst().contains(where: \.isCapital))
    }
  }

  /// Unlike a country's, a coupon's or an error's code.
  static func isOAuthCode(_ value: String) -> Bool {
    let bytes = value.utf8
    return value.hasPrefix(Secrets.placeholder)
      || (bytes.count >= 16 && bytes.contains(where: \.isDigit) && bytes.contains { $0.isLetter && !$0.isCapital })
  }

  /// Whether a reply's field with such a name can hold such a credential, and not a label, a message or a piece of text.
  static func mayBeCredential(_ value: String, named name: String, verdict: NameVerdict, isInList: Bool) -> Bool {
    let isTemplate = (value.hasPrefix("{") || value.hasPrefix("${")) && value.hasSuffix("}")
    guard let first = value.utf8.first, !isTemplate, first != .slash || !name.equalsIgnoringCase("pwd") else {
      return false
    }
    guard verdict != .listed else { return true }
    guard verdict != .key else {
      return value.utf8.count >= 20 && !value.contains(" ") && !value.contains("-") && looksRandom(value)
    }
    if coinNames.contains(SecretNames.lettersAndDigits(of: name)) { return false }
    let isLinkOrMarkup = first == .lessThan || value.hasPrefix("https:") || value.hasPrefix("http:")
    if isLinkOrMarkup || ordinaryWords.contains(value.lowercased()) { return false }
    guard value.utf8.contains(where: \.isLetterOrDigit) else { return false }
    let isCommonName = verdict == .token || name.equalsIgnoringCase("pass")
    return isCommonName ? mayBeToken(value) : !isLabel(value, isInList: isInList)
  }

  /// The value that the app will hold: with JSON's, XML's and a URL's escapes undone.
  static func unescaped(_ value: String) -> String {
    guard strpbrk(value, "\\%&") != nil else { return value }
    let escapes = [
      ("\\/", "/"), ("\\u002B", "+"), ("\\u002b", "+"), ("\\u003d", "="), ("\\u003D", "="), ("&amp;", "&"),
    ]
    return NameText.decoded(escapes.reduce(value) { $0.replacingAll($1.0, with: $1.1) })
  }

  /// All of a JWT but its signature, or nil for any other value.
  static func claims(ofJWT value: String) -> String? {
    guard value.hasPrefix("eyJ") else { return nil }
    let parts = value.pieces(separatedBy: ".", limit: 3)
    return parts.count == 3 ? parts[0] + "." + parts[1] + "." : nil
  }

  static func isBlanked(_ value: String) -> Bool {
    let secret: Substring = value.dropFirst(claims(ofJWT: value)?.count ?? 0)
    return secret.isEmpty || secret.hasPrefix(Secrets.placeholder)
  }

  /// The `REDACTED-1a2b` in a value that came from a recording.
  package static func standIn(in value: String) -> String? {
    value.withCString { start in
      guard let found = strstr(start, standInPrefix) else { return nil }
      guard strspn(found + standInPrefix.utf8.count, "0123456789abcdef") >= 4 else { return nil }
      return String(bytes: found, count: standInPrefix.utf8.count + 4)
    }
  }

  package static func hasStandIn(_ text: Data) -> Bool {
    text.count <= 4 << 20 && standIn(in: String(decoding: text, as: UTF8.self)) != nil
  }

  /// Whether two texts are the same but for the names of their stand-ins.
  package static func areAlike(_ left: Data, _ right: Data) -> Bool {
    guard left != right else { return true }
    guard hasStandIn(left) || hasStandIn(right), max(left.count, right.count) <= 4 << 20 else { return false }
    let plain = [left, right].map { text in
      String(decoding: text, as: UTF8.self).replacingOccurrences(
        of: standInPrefix + "[0-9a-f]{4}(000)?", with: Secrets.placeholder, options: .regularExpression)
    }
    return plain[0] == plain[1]
  }

  private static func mayBeToken(_ value: String) -> Bool {
    let bytes = Array(value.utf8)
    guard bytes.allSatisfy({ $0.isASCII && $0 > .space }), bytes[0] != .openBracket else { return false }
    if (value.contains(".") && Double(value) != nil) || (bytes[0] == .slash && !looksRandom(value)) { return false }
    // The address of a coin's contract.
    if bytes.count == 42 && value.hasPrefix("0x") { return false }
    guard bytes.count >= 8 else { return bytes.count >= 6 && bytes.contains(where: \.isDigit) }
    let core: [UInt8] = bytes.drop { !$0.isLetterOrDigit }.reversed().drop { !$0.isLetterOrDigit }.reversed()
    return !isWord(core)
  }

  private static func isWord(_ bytes: [UInt8]) -> Bool {
    let isCasedAsWord = bytes.allSatisfy(\.isCapital) || !bytes.dropFirst().contains(where: \.isCapital)
    let consonantRuns = bytes.split { "aeiouyAEIOUY".utf8.contains($0) }
    return bytes.count <= 20 && bytes.allSatisfy(\.isLetter) && isCasedAsWord
      && consonantRuns.allSatisfy { $0.count < 5 }
  }

  /// `Password`, `Mot de passe`, or the `is too short` in a list of errors.
  private static func isLabel(_ value: String, isInList: Bool) -> Bool {
    let isForeign = !value.utf8.allSatisfy(\.isASCII) || value.contains("\\u")
    let startsAsSentence = value.utf8.first?.isCapital == true
    if value.utf8.contains(.space) {
      return (startsAsSentence && !value.utf8.contains(where: \.isDigit)) || value.lowercased().contains("password")
        || value.contains("characters") || isForeign || isInList
        || [" is ", "must ", "be ", "required"].contains { value.contains($0) }
    }
    let letters = value.replacingOccurrences(
      of: #"\\u[0-9a-fA-F]{4}|[^ -~]|[:?.]$"#, with: "", options: .regularExpression)
    return (startsAsSentence || isForeign) && (letters.isEmpty || isWord(Array(letters.utf8)))
  }
}
