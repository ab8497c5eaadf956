import Foundation

/// What a name says about its value.
enum NameVerdict {
  case open
  /// Listed under `keep`, so left alone whatever it looks like.
  case kept
  /// Listed under `redact`.
  case listed
  /// Chosen by a person, and so perhaps short enough to guess.
  case password
  case credential
  /// Often a credential, but also a word for a coin or a piece of text.
  case token
  /// A credential in a URL, but an ordinary word in a body.
  case parameter
  case signature
  /// Part of a signed URL.
  case signingParameter
  /// Changes with every signature beside it.
  case signingDetail
  /// `key`, which is a secret only at Google.
  case key
  /// `code`, which is a secret only in OAuth.
  case code

  var holdsSecretAnywhere: Bool { self == .listed || self == .password || self == .credential || self == .token }
}

/// The default names of secrets. File names depend on them, so a change here makes a new format.
enum SecretNames {
  private static let credentialWords: Set<String> = [
    "authorization", "proxyauthorization", "codeverifier", "clientassertion",
  ]
  private static let tokenWords: Set<String> = ["sessionid", "jwt"]
  private static let parameters: Set<String> = ["auth", "credential", "credentials"]
  private static let signingParameters: Set<String> = [
    "keypairid", "googleaccessid", "oauthnonce", "oauthtimestamp", "hdnts",
  ]
  private static let signatures: Set<String> = ["signature", "sig", "oauthsignature", "hmac"]
  private static let signingDetails: Set<String> = ["expires", "policy", "se", "st", "skt", "ske"]

  private static let passwordWords: Set<String> = [
    "pass", "userpass", "newpass", "oldpass", "dbpass", "otp", "totp", "cvc", "cvv",
  ]
  private static let passwordEndings: [String] = [
    "password", "passwordconfirmation", "passwordconfirm", "passwd", "pwd", "passcode", "passphrase", "cardnumber",
    "cardcvc", "cardcvv",
  ]
  private static let credentialEndings: [String] = [
    "secret", "apikey", "privatekey", "secretkey", "accesskey", "accesskeyid", "subscriptionkey", "accesstoken",
    "authtoken", "refreshtoken", "sessiontoken", "apitoken", "xauth", "authkey", "authcode", "authorizationcode",
    "devicecode", "idtoken", "bearertoken", "masterkey", "signingkey", "encryptionkey", "licensekey", "secretkeybase",
    "recoverycode", "accountkey", "sessionkey", "samlresponse", "sessid", "jsessionid",
  ]
  private static let applicationWords: Set<String> = ["appid", "appkey"]
  private static let pagingWords: Set<String> = [
    "page", "pager", "paging", "pagination", "next", "prev", "previous", "continu", "continue", "continuation",
    "cursor", "skip", "sync", "delta", "scroll", "start", "starting", "resum", "resume", "resumption", "since", "until",
  ]

  /// With a long random value, these hold a secret too. Only writers go by them, so file names do not depend on them.
  private static let keyWords: [String] = ["sid", "connectsid", "refresh", "access", "bearer"]
  private static let harmlessKeys: [String] = [
    "publickey", "pubkey", "cachekey", "sortkey", "partitionkey", "rowkey", "foreignkey", "routingkey",
    "idempotencykey",
    "idempotentkey", "dedupkey", "surrogatekey", "websocketkey", "sitekey", "hostkey", "evaluatedkey", "startkey",
  ]

  /// A variable such as `TOKEN_HOST` says something about a secret, and holds none.
  private static let describingWords: Set<String> = [
    "type", "name", "host", "domain", "email", "url", "endpoint", "path", "file", "region", "header", "scope", "scopes",
    "mode", "format", "issuer", "audience", "algorithm",
  ]

  /// Every name that is not open ends like one of these, which lets a scanner pass over the rest quickly.
  static var endings: [String] {
    let groups = [
      credentialWords, tokenWords, parameters, signingParameters, signatures, signingDetails, passwordWords,
      applicationWords,
    ]
    return groups.flatMap { $0 } + passwordEndings + credentialEndings + ["token", "tokens", "key", "keys", "code"]
      + keyWords
  }

  static func verdict(on name: String) -> NameVerdict {
    let word = lettersAndDigits(of: name)
    var unnumbered = word
    while unnumbered.utf8.last?.isDigit == true { unnumbered.removeLast() }
    if passwordWords.contains(unnumbered) || passwordEndings.contains(where: unnumbered.hasSuffix) { return .password }
    if credentialWords.contains(word) || credentialEndings.contains(where: unnumbered.hasSuffix) { return .credential }
    if tokenWords.contains(unnumbered) { return .token }
    if word.hasSuffix("token") { return isPagingToken(name) ? .open : .token }
    if parameters.contains(word) || applicationWords.contains(unnumbered) { return .parameter }
    if signatures.contains(word) { return .signature }
    if signingParameters.contains(word) || ["x-amz-", "x-goog-"].contains(where: name.lowercased().hasPrefix) {
      return .signingParameter
    }
    if signingDetails.contains(word) { return .signingDetail }
    return word == "key" ? .key : unnumbered == "code" ? .code : .open
  }

  /// For the ordinary words that hold a secret in a reply only when the value is long and random.
  static func mayHoldKey(_ name: String) -> Bool {
    ["auth", "credential", "credentials", "tokens", "apikeys", "primarykey", "secondarykey"].contains(
      lettersAndDigits(of: name))
  }

  /// The names that a writer adds to those of ``mayHoldKey(_:)``.
  static func suggestsKey(_ name: String) -> Bool {
    let word = lettersAndDigits(of: name)
    if word.hasSuffix("key") { return !harmlessKeys.contains(where: word.hasSuffix) }
    // `next-auth.csrf-token` is no page's.
    let isAuthToken = word.hasSuffix("token") && ["auth", "csrf", "session"].contains(where: word.holds)
    return isAuthToken || keyWords.contains(word) || word.hasSuffix("auth")
  }

  /// For a variable of the environment.
  static func isSecret(variable name: String) -> Bool {
    guard name != "PWD", name != "OLDPWD" else { return false }
    let words = name.lowercased().pieces(separatedBy: "_")
    guard !describingWords.contains(words[words.count - 1]) else { return false }
    let word = lettersAndDigits(of: name)
    let endsAsOne = ["sid", "pat", "pass", "credentials"].contains(words[words.count - 1]) || word.hasSuffix("appid")
    let holdsOne = ["secret", "token", "key", "password", "apikey"].contains(where: words.dropLast().contains)
    // Even a public key is better kept out of a recording, so that a dummy replays.
    let isKey = suggestsKey(name) || (word.hasSuffix("key") && !word.hasSuffix("cachekey"))
    return endsAsOne || holdsOne || isKey || verdict(on: name).holdsSecretAnywhere
  }

  /// Whether a value is made afresh for each request, and so says nothing of who sent it.
  static func isNonce(_ name: String) -> Bool {
    let words = [
      "csrf", "xsrf", "authenticity", "requestverification", "idempot", "captcha", "clienttoken", "requesttoken",
      "xamz", "codeverifier",
    ]
    return words.contains { lettersAndDigits(of: name).contains($0) }
  }

  static func lettersAndDigits(of name: String) -> String {
    String(decoding: name.lowercased().utf8.filter(\.isLetterOrDigit), as: UTF8.self)
  }

  /// By whole words, so that `startupToken` is none.
  private static func isPagingToken(_ name: String) -> Bool {
    var words: [[UInt8]] = [[]]
    var previous: UInt8 = 0
    for byte in name.utf8 {
      if !byte.isLetter || (byte.isCapital && !previous.isCapital) { words.append([]) }
      if byte.isLetter { words[words.count - 1].append(byte) }
      previous = byte
    }
    return words.map { String(decoding: $0, as: UTF8.self).lowercased() }.contains { word in
      pagingWords.contains(word) || pagingWords.contains { word.hasSuffix($0 + "token") }
    }
  }
}

/// Passes over most names by their last letters alone. Judging every name in a large body would take seconds.
struct NameFilter {
  /// Names that say which secret stands beside them, as in `{"name": "password", "value": …}`.
  private static let pairWords: [String] = ["name", "value", "content", "number", "card"]
  private static let standard: Set<Int> = .init((SecretNames.endings + pairWords).map(code(ofEnd:)))

  private let endings: Set<Int>
  /// Whether one of the user's patterns may end in anything.
  private let passesAll: Bool

  /// - Parameter patterns: The user's own names.
  init(patterns: [String]) {
    let tails = patterns.map { $0.pieces(separatedBy: "*").last ?? "" }
    endings = Self.standard.union(tails.map(Self.code(ofEnd:)))
    passesAll = zip(patterns, tails).contains { $0 != $1 && $1.utf8.count(where: \.isLetter) < 3 }
  }

  func mayMatter(_ name: UnsafePointer<UInt8>, count: Int) -> Bool {
    // Signed URLs have whole families of names, such as X-Amz-Date.
    passesAll || endings.contains(Self.code(ofEnd: name, count: count)) || (count > 6 && name[1] == .hyphen)
  }

  private static func code(ofEnd name: String) -> Int { code(ofEnd: Array(name.utf8), count: name.utf8.count) }

  /// The last three letters, in five bits each. An escape's digits are no letters.
  private static func code(ofEnd name: UnsafePointer<UInt8>, count: Int) -> Int {
    var code = 0
    var index = count
    while index > 0 && code < 1024 {
      index -= 1
      if index >= 2 && name[index - 2] == .percent {
        index -= 2
      } else if name[index].isLetter {
        code = code * 32 + Int(Int8(bitPattern: name[index] & 31))
      }
    }
    return code
  }
}
