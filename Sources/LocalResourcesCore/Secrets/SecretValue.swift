import Foundation

/// What a value says about itself.
package enum SecretValue {
  /// From this length a credential is looked for wherever it comes back.
  static let searchedLength: Int = 12
  static let standInPrefix: String = Secrets.placeholder + "-"

  /// A stand-in for a UUID is one too, with its mark after these digits.
  private static let uuidStandInPrefix: String = "5ec2e7ed-"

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

  /// Whether so many of its characters are in runs that are no words, as in `q7Xw2` and unlike `wwdc2024-10179`.
  static func isLongAndRandom(_ value: String, length: Int = searchedLength) -> Bool {
    guard value.utf8.count >= length else { return false }
    let digits = value.utf8.filter { $0 != .space && $0 != .hyphen }
    if digits.count >= length && digits.allSatisfy({ $0.hexValue != nil }) { return true }
    return value.utf8.split { !$0.isLetterOrDigit }.filter { isRandom(Array($0)) }.joined().count >= length
  }

  /// What a name such as `writeKey` needs, which is as often a file's or a record's.
  package static func isKey(_ value: String) -> Bool {
    let isFileName = NameText.splitExtension(value).ext.map { $0.utf8.count <= 5 && $0 == $0.lowercased() } == true
    return !isFileName && !value.holds(" ") && !value.holds("://") && isLongAndRandom(value, length: 16)
  }

  private static func isRandom(_ run: [UInt8]) -> Bool {
    let turns = zip(run, run.dropFirst()).count { $0.isDigit != $1.isDigit || (!$0.isCapital && $1.isCapital) }
    let lacksVowels = run.split { "aeiouyAEIOUY".utf8.contains($0) }.contains { $0.count >= 6 }
    return run.count >= 6 && (turns * 4 >= run.count || lacksVowels)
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

  /// The start of a secret that an app needs and that opens nothing: a JWT's claims, or the id in `pi_1_secret_2`.
  static func openStart(of value: String) -> String {
    if let claims = claims(ofJWT: value) { return claims }
    guard value.holds("_secret_"),
      let end = value.range(of: #"^[a-z]+_([a-z]+_)?\w{1,66}?_secret_(?=.)"#, options: .regularExpression)
    else { return "" }
    return String(value[end])
  }

  static func isBlanked(_ value: String) -> Bool {
    let secret: Substring = value.dropFirst(openStart(of: value).count)
    return secret.isEmpty || secret.hasPrefix(Secrets.placeholder) || strncasecmp(value, uuidStandInPrefix, 9) == 0
  }

  /// A made-up value for the app to hold in place of a secret.
  /// - Parameter keepsShape: Whether a UUID stays one, and more than a JWT keeps its open start.
  static func standIn(for value: String, mark: String, keepsShape: Bool) -> String {
    if keepsShape && UUID(uuidString: value) != nil { return uuidStandInPrefix + mark + "-4000-8000-000000000000" }
    // Padded, a JWT's signature is still base64.
    if let claims = claims(ofJWT: value) { return claims + standInPrefix + mark + "000" }
    return (keepsShape ? openStart(of: value) : "") + standInPrefix + mark
  }

  /// The `REDACTED-1a2b` that a value from a recording has in it, or stands for.
  package static func standIn(in value: String) -> String? {
    value.withCString { start in
      let prefixes = [standInPrefix, uuidStandInPrefix, "5EC2E7ED-"]
      guard let mark = prefixes.compactMap({ strstr(start, $0) }).first?.advanced(by: 9) else { return nil }
      return strspn(mark, "0123456789abcdefABCDEF") >= 4
        ? standInPrefix + String(bytes: mark, count: 4).lowercased() : nil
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
        of: "(\(standInPrefix)|\(uuidStandInPrefix))[0-9a-f]{4}(000)?", with: Secrets.placeholder,
        options: .regularExpression)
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

extension HTTPRequest {
  package var carriesStandIn: Bool {
    ([url.absoluteString] + headers.fields.map(\.value)).contains { SecretValue.standIn(in: $0) != nil }
      || SecretValue.hasStandIn(body.prefix(1 << 16))
  }
}
