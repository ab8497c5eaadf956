import Foundation

/// Finds the secrets that can be told by their looks alone.
struct SecretShapes {
  private static let capitalsAndDigits: String = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
  private static let lettersAndDigits: String = NameText.lettersAndDigits
  private static let hexDigits: String = "0123456789abcdef"
  static let keyCharacters: String = lettersAndDigits + "-_"

  /// The prefixes that large providers give their keys, with the length and the characters of what follows.
  private static let keys: [(prefixes: [String], length: ClosedRange<Int>, characters: String)] = [
    (
      ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "hf_", "ntn_", "gsk_", "sbp_", "r8_", "lin_api_"], 30...255,
      lettersAndDigits
    ),
    (
      ["shpat_", "shpss_", "shpca_", "shppa_", "dop_v1_", "doo_v1_", "dp.pt.", "AGE-SECRET-KEY-"], 30...255,
      lettersAndDigits
    ),
    (["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 16...255, lettersAndDigits),
    (
      ["github_pat_", "glpat-", "glrt-", "glsa_", "GOCSPX-", "sq0atp-", "sq0csp-", "figd_", "PMAK-", "hvs."], 20...255,
      keyCharacters
    ),
    (["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-", "xkeysib-"], 20...255, keyCharacters),
    (["sk-", "pypi-AgEI"], 32...1000, keyCharacters),
    (["ya29.", "SG."], 40...4000, keyCharacters + "."),
    (["AKIA", "ASIA"], 16...16, lettersAndDigits),
    (["AIza"], 35...35, keyCharacters), (["SK"], 32...32, hexDigits),
  ]

  /// No shape is shorter.
  static let shortest: Int = 20

  let text: ScannedText
  var findings: [Finding] = []

  static func find(in text: ScannedText) -> [Finding] {
    guard text.count >= shortest else { return [] }
    var shapes = SecretShapes(text: text)
    for (prefixes, length, characters) in keys {
      for prefix in prefixes { shapes.findKeys(prefix, length: length, characters: characters) }
    }
    shapes.findJWTs()
    shapes.findBearers()
    shapes.findMailchimpKeys()
    shapes.findPrivateKeys()
    shapes.findWebhooks()
    shapes.findBots()
    return shapes.findings
  }

  private mutating func findKeys(_ prefix: String, length: ClosedRange<Int>, characters: String) {
    text.forEach(prefix) { [text] start in
      guard startsWord(start) else { return start }
      let tail = start + prefix.utf8.count
      let end = text.index(after: characters, from: tail)
      guard length.contains(end - tail) else { return end }
      let isAmazons = length.upperBound == 16 && text.index(after: Self.capitalsAndDigits, from: tail) == end
      if isAmazons || (length.upperBound > 16 && isRandom(tail..<end)) {
        findings.append(Finding(range: start..<end, name: prefix))
      }
      return end
    }
  }

  private mutating func findJWTs() {
    text.forEach("eyJ") { [text] start in
      guard startsWord(start) else { return start }
      var end = text.index(after: Self.keyCharacters, from: start)
      let headerEnd = end
      var dots = 0
      // An encrypted one has five parts.
      while dots < 4 && text.bytes[end] == .dot {
        let next = text.index(after: Self.keyCharacters, from: end + 1)
        if dots >= 2 && next - end < 16 { break }
        end = next
        dots += 1
      }
      if dots >= 2 && headerEnd - start >= 10 { findings.append(Finding(range: start..<end, name: "jwt")) }
      return end
    }
  }

  private mutating func findBearers() {
    text.forEach("Bearer ") { [text] start in
      let value = start + 7..<text.index(after: Self.keyCharacters + ".~+/=", from: start + 7)
      if value.count >= Self.shortest && isRandom(value) {
        findings.append(Finding(range: value, name: "Authorization"))
      }
      return value.upperBound
    }
  }

  /// These are known by their end: `-us12`.
  private mutating func findMailchimpKeys() {
    text.forEach("-us") { [text] hyphen in
      let end = text.index(after: "0123456789", from: hyphen + 3)
      if hyphen >= 32, end > hyphen + 3, startsWord(hyphen - 32),
        text.index(after: Self.hexDigits, from: hyphen - 32) == hyphen
      {
        findings.append(Finding(range: hyphen - 32..<end, name: "mailchimp"))
      }
      return end
    }
  }

  private mutating func findPrivateKeys() {
    text.forEach("-----BEGIN ") { [text] start in
      let labelEnd = text.index(after: Self.capitalsAndDigits + " ", from: start + 11)
      guard text.string(start..<labelEnd).contains("PRIVATE KEY"), text.has("-----", at: labelEnd) else {
        return labelEnd
      }
      var end = text.index(ofAny: "\"'<>`-", from: labelEnd + 5)
      while text.bytes[end] == .hyphen && !text.has("-----", at: end) {
        end = text.index(ofAny: "\"'<>`-", from: end + 1)
      }
      if text.has("-----END ", at: end) {
        end = text.index(after: Self.capitalsAndDigits + " ", from: end + 5)
        if text.has("-----", at: end) { end += 5 }
      }
      // Without a body it is only a mention.
      if end - labelEnd >= 64 { findings.append(Finding(range: start..<end, name: "pem")) }
      return end
    }
  }

  /// A long random segment soon after `/hooks/`, `/webhooks/` and their like, or after Slack's `/services/T…/B…/`.
  private mutating func findWebhooks() {
    for lead in ["/hook", "/webhook", "/IncomingWebhook", "/services/T", "/services\\/T"] {
      text.forEach(lead) { [text] start in
        var cursor = text.index(after: Self.lettersAndDigits, from: start + lead.utf8.count)
        for _ in 0..<3 {
          let slash = text.bytes[cursor] == .backslash ? cursor + 1 : cursor
          guard text.bytes[slash] == .slash else { break }
          cursor = text.index(after: Self.keyCharacters, from: slash + 1)
          guard cursor - slash > 20, text.bytes[cursor] != .dot else { continue }
          let segment = text.string(slash + 1..<cursor).utf8
          // An identifier has one case, or a prefix such as `we_`.
          let hasBothCases = segment.contains(where: \.isCapital) && segment.contains { $0.isLetter && !$0.isCapital }
          let isIdentifier = !hasBothCases || text.has("we_", at: slash + 1) || text.has("wh_", at: slash + 1)
          guard !isIdentifier, isRandom(slash + 1..<cursor) else { continue }
          findings.append(Finding(range: slash + 1..<cursor, name: "webhook"))
        }
        return cursor
      }
    }
  }

  /// Telegram's `123456:AA…`, alone or in `/bot123456:AA…/`.
  private mutating func findBots() {
    for lead in [":AA", "%3AAA"] {
      text.forEach(lead) { [text] colon in
        var start = colon
        while start > 0 && colon - start < 16 && text.bytes[start - 1].isDigit { start -= 1 }
        guard colon - start >= 5 else { return colon }
        let end = text.index(after: Self.keyCharacters, from: colon + lead.utf8.count)
        if (30...40).contains(end - colon - lead.utf8.count) {
          findings.append(Finding(range: start..<end, name: "bot"))
        }
        return end
      }
    }
  }

  /// An escape such as `\n` or `%20` also ends a word.
  private func startsWord(_ index: Int) -> Bool {
    guard index > 0, text.bytes[index - 1].isLetterOrDigit || text.bytes[index - 1] == .hyphen else { return true }
    return text.has("\\", at: index - 2) || text.has("%", at: index - 3)
  }

  private func isRandom(_ range: Range<Int>) -> Bool { SecretValue.looksRandom(text.string(range)) }
}
