import Foundation

/// The one finder of secrets in text: by name, by shape, and by what was sent. Its time grows in step with the text.
struct SecretSearch {
  /// How many links deep a secret is looked for, in a link that is another's parameter.
  private static let nestingLimit: Int = 3

  let secrets: Secrets
  /// In a request a secret's name is enough, so that a dummy value is treated like the real one.
  var isRequest: Bool = false
  /// Off for a script, where what looks like a parameter is code.
  var readsNames: Bool = true
  var known: KnownValues?
  var depth: Int = 0

  /// Replaces each secret and leaves every other byte where it was, so that a recording still looks like the original.
  /// - Parameter replacement: Is given each finding and its text, in order.
  func redact(_ data: Data, replacement: (Finding, String) -> String) -> Data {
    ScannedText.edit(data, find: findings) { finding, value, _ in
      isRequest || !SecretValue.isBlanked(value) ? replacement(finding, value) : nil
    }
  }

  func redact(_ text: String, replacement: (Finding, String) -> String) -> String {
    String(decoding: redact(Data(text.utf8), replacement: replacement), as: UTF8.self)
  }

  func redact(_ text: String) -> String { redact(text, replacement: blank) }

  func redact(_ data: Data) -> Data { redact(data, replacement: blank) }

  /// A reply's JWT loses only its signature, so that the app can still decode it.
  func blank(_ finding: Finding, _ value: String) -> String {
    switch finding.kind {
    case .text, .signature: (isRequest ? "" : SecretValue.claims(ofJWT: value) ?? "") + Secrets.placeholder
    case .number: "0"
    case .userInfo: ""
    case .escaped(let clean): clean
    }
  }

  /// For a parameter's value. Nil if it has no secret; else it is in canonical text, with the first secret's name.
  func redact(escaped value: String) -> (clean: String, name: String)? {
    guard depth < Self.nestingLimit, value.holds("%"), let text = value.removingPercentEncoding else {
      return nil
    }
    var inner = self
    inner.depth += 1
    var name: String?
    let clean = inner.redact(text) { finding, value in
      name = name ?? finding.name
      return inner.blank(finding, value)
    }
    return name.map { (NameText.canonical(clean.replacingAll("%", with: "%25")), $0) }
  }

  /// In order, and never overlapping.
  func findings(in text: ScannedText) -> [Finding] {
    guard !secrets.keepsAll else { return [] }
    let named = NamedSecrets(in: text, search: self)
    if readsNames { named.scan() }
    var all = named.findings + SecretShapes.find(in: text) + (known?.find(in: text) ?? [])
    var kept = named.kept.sorted { $0.lowerBound < $1.lowerBound }[...]
    var result: [Finding] = []
    // Of two that start together, the longer comes first.
    all.sort { ($0.range.lowerBound, $1.range.upperBound) < ($1.range.lowerBound, $0.range.upperBound) }
    for finding in all {
      kept = kept.drop { $0.upperBound <= finding.range.lowerBound }
      guard kept.first?.contains(finding.range.lowerBound) != true, !secrets.isKept(finding.name) else { continue }
      guard let last = result.last, last.range.upperBound > finding.range.lowerBound else {
        result.append(finding)
        continue
      }
      // A value that ends too soon by one reading must not leave the rest of the secret behind.
      guard finding.range.upperBound > last.range.upperBound else { continue }
      result[result.count - 1] = Finding(range: last.range.lowerBound..<finding.range.upperBound, name: last.name)
    }
    return result
  }
}

/// A secret in some text.
struct Finding {
  enum Kind: Equatable {
    case text
    case number
    /// It is good for one URL, and tells nobody apart.
    case signature
    /// `user:password@`, which is taken out whole.
    case userInfo
    /// A parameter whose value is escaped text with secrets in it. This is what it becomes.
    case escaped(String)
  }

  let range: Range<Int>
  /// What to list under `keep` to leave it alone.
  let name: String
  var kind: Kind = .text
}
