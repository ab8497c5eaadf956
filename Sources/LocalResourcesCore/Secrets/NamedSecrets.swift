import Foundation

/// Finds the values that follow a secret's name: in JSON, links, forms, XML and lines of `name: value`.
///
/// It parses none of these. It looks around each `:`, `=` and `<`, so text that is broken, cut short, or inside another
/// text's string is searched just as well, and in one pass.
final class NamedSecrets {
  private static let nameLimit: Int = 80
  /// These mean something only beside another name.
  private static let pairWords: Set<String> = [
    "name", "key", "value", "content", "string", "data", "card", "number", "cvc", "cvv",
  ]

  private(set) var findings: [Finding] = []
  /// The values of names that are listed under `keep`.
  private(set) var kept: [Range<Int>] = []

  private let text: ScannedText
  private let bytes: UnsafePointer<UInt8>
  private let search: SecretSearch
  private let filter: NameFilter
  /// A name that was given as a value, as in `"name": "password"`, or that holds an object with the secret in it.
  private var announced: (name: String, end: Int)?
  private var signingDetails: [Finding] = []
  private var isQuerySigned: Bool = false
  /// The names that have turned out to mean nothing outside a link. A large body has the same few again and again.
  private var harmless: Set<String> = []
  private var unescapedUntil: Int = 0
  /// Where the latest scans ended, so that none covers the same text again.
  private var cdataEnd: Int = 0
  private var lastParameterEnd: Int = 0
  /// Where the latest list or object ends whose name says that it holds keys, as `api_keys` does.
  private var keyHolderEnd: Int = 0

  init(in text: ScannedText, search: SecretSearch) {
    self.text = text
    self.search = search
    bytes = text.bytes
    filter = search.secrets.filter
  }

  func scan() {
    ":=<".withCString { triggers in
      var index = 0
      while true {
        index += Int(truncatingIfNeeded: strcspn(text.characters + index, triggers))
        let byte = bytes[index]
        if byte == 0 { return }
        let next = byte == .colon ? colon(at: index) : byte == .equals ? equals(at: index) : element(at: index)
        index = next > index ? next : index + 1
      }
    }
  }

  // Each of these returns where to go on from, or 0 for the next byte.

  private func colon(at index: Int) -> Int {
    let next = index + 1
    if bytes[next] == .slash || bytes[next] == .backslash, let login = text.userInfo(afterColon: next) {
      findings.append(Finding(range: login, name: "userinfo", kind: .userInfo))
      return login.upperBound
    }
    guard let range = name(before: index) else { return 0 }
    let isQuoted = bytes[range.upperBound] != .colon && !bytes[range.upperBound].isSpace
    let start = isQuoted ? text.index(after: " \t\r\n", from: index + 1) : text.skipSpace(from: index + 1)
    guard let (name, verdict) = judge(range, valueAt: start) else { return 0 }
    if let value = text.quoted(at: start) { return add(value, name, verdict) }
    guard isQuoted else { return startsLine(range.lowerBound) ? line(from: start, name, verdict) : 0 }
    if start > keyHolderEnd && verdict != .kept { keyHolderEnd = text.end(ofContainerAt: start) }
    if bytes[start] == .openBrace { announced = (name, start) }
    if bytes[start] == .openBracket { return list(from: start + 1, name, verdict) }
    return number(at: start, after: range, name, verdict)
  }

  private func equals(at index: Int) -> Int {
    let start = text.skipSpace(from: index + 1)
    let isQuoted = bytes[start] == .quote || bytes[start] == .apostrophe || bytes[start] == .backslash
    guard let range = name(before: index) else { return isQuoted ? 0 : escapedValue(from: index + 1) }
    if isQuoted {
      guard let (name, verdict) = judge(range, valueAt: start), let value = text.quoted(at: start) else { return 0 }
      return add(value, name, verdict)
    }
    let lead = range.lowerBound == 0 ? .lineFeed : bytes[range.lowerBound - 1]
    if lead == .questionMark || lead == .numberSign || lead == .lineFeed {
      signingDetails = []
      isQuerySigned = false
    }
    let isParameter = "?#&;\n".utf8.contains(lead) || text.has("\\u0026", at: range.lowerBound - 6)
    guard isParameter, start == index + 1, bytes[range.upperBound] == .equals else {
      let endsCommand = search.secrets.weighsValues && lead == .space && start == range.upperBound + 1
      guard endsCommand || startsLine(range.lowerBound), let (name, verdict) = judge(range, valueAt: start) else {
        return 0
      }
      return line(from: start, name, verdict)
    }
    return max(parameter(text.string(range), from: start), escapedValue(from: start))
  }

  private func element(at index: Int) -> Int {
    var start = index + 1
    var end = start
    while end - index < Self.nameLimit && (isInName(bytes[end]) || bytes[end] == .colon) {
      end += 1
      if bytes[end - 1] == .colon { start = end }
    }
    guard end > start, announced != nil || filter.mayMatter(bytes + start, count: end - start) else { return 0 }
    let close = text.index(ofAny: "<>", from: end)
    guard bytes[close] == .greaterThan, bytes[close - 1] != .slash else { return 0 }
    var value = close + 1..<text.index(ofAny: "<", from: close + 1)
    if value.isEmpty, close >= cdataEnd, text.has("<![CDATA[", at: close + 1) {
      cdataEnd = text.index(of: "]]>", from: close + 10) ?? text.count
      value = close + 10..<cdataEnd
    }
    guard bytes[value.upperBound] != 0 else { return 0 }
    value = text.trimmed(value)
    guard let (name, verdict) = judge(start..<end, value: value) else { return 0 }
    // The attributes are still to be looked at.
    return min(add(value, name, verdict), close == end ? .max : end)
  }

  /// The name before a `:` or `=`, if it may be one that matters.
  private func name(before index: Int) -> Range<Int>? {
    var end = index
    while end > 0 && index - end < 64 && bytes[end - 1].isSpace { end -= 1 }
    let isQuoted = end > 0 && (bytes[end - 1] == .quote || bytes[end - 1] == .apostrophe)
    if isQuoted {
      end -= 1
      while end > 0 && index - end < 72 && bytes[end - 1] == .backslash { end -= 1 }
    }
    var start = end
    let first = end > Self.nameLimit ? end - Self.nameLimit : 0
    while start > first, isInName(bytes[start - 1]) || (isQuoted && bytes[start - 1] == .space) { start -= 1 }
    if start > 0 && bytes[start - 1] == .backslash {
      let isLongEscape = text.has("u0026", at: start) || followsEscapedBreak(start + 5)
      start = min(end, start + (isLongEscape ? 5 : 1))
    }
    guard start < end, filter.mayMatter(bytes + start, count: end - start) else { return nil }
    let name = text.string(start..<end)
    if bytes[index] == .equals && search.secrets.verdict(name) != .open { return start..<end }
    guard !harmless.contains(name) else { return nil }
    let verdict = search.secrets.verdict(name)
    if verdict.holdsSecretAnywhere || verdict == .kept { return start..<end }
    if search.secrets.mayHoldKey(name) || Self.pairWords.contains(name.lowercased()) { return start..<end }
    harmless.insert(name)
    return nil
  }

  private func startsLine(_ index: Int) -> Bool { text.startsLine(index) || followsEscapedBreak(index) }

  /// As canonical JSON writes one.
  private func followsEscapedBreak(_ index: Int) -> Bool {
    search.secrets.weighsValues && text.has("\\u000a", at: index - 6)
  }

  private func isInName(_ byte: UInt8) -> Bool {
    byte.isLetterOrDigit || byte == .underscore || byte == .hyphen || byte == .dot || byte == .openBracket
      || byte == .closeBracket || byte == .percent
  }

  /// Nil for a name that holds no secret. A `value` takes the name that was announced just before it.
  private func judge(_ range: Range<Int>, valueAt start: Int = 0, value: Range<Int>? = nil) -> (String, NameVerdict)? {
    let isAnnouncement = text.equals(range, "name") || text.equals(range, "key")
    if isAnnouncement {
      announced = nil
      if let given = value ?? text.quoted(at: start), given.count > 0, given.count <= Self.nameLimit,
        filter.mayMatter(bytes + given.lowerBound, count: given.count)
      {
        announced = (text.string(given), given.upperBound)
      }
      let own = search.secrets.verdict(text.equals(range, "key") ? "key" : "name")
      let mayBeKey = search.secrets.weighsValues || range.lowerBound < keyHolderEnd
      if own == .key && mayBeKey && !search.isRequest { return ("key", .key) }
      if own != .listed { return nil }
    }
    var name = text.string(range)
    if !isAnnouncement, let (given, end) = announced {
      if range.lowerBound - end > 100 {
        announced = nil
      } else if ["value", "content", "string", "data"].contains(name.lowercased()) {
        name = given
        announced = nil
      } else if given.equalsIgnoringCase("card") {
        name = given + name
      }
    }
    if text.equals(range, "card") && bytes[start] == .openBrace { announced = (name, start) }
    let verdict = search.secrets.verdict(name)
    if verdict.holdsSecretAnywhere || verdict == .kept { return (name, verdict) }
    return !search.isRequest && search.secrets.mayHoldKey(name) ? (name, .key) : nil
  }

  // MARK: Values

  private func list(from start: Int, _ name: String, _ verdict: NameVerdict) -> Int {
    var index = start
    while let value = text.quoted(at: text.index(after: " \t\r\n,", from: index)) {
      _ = add(value, name, verdict, isInList: true)
      let quote = text.index(after: "\\", from: value.upperBound)
      guard bytes[quote] != 0 else { break }
      index = quote + 1
    }
    return start
  }

  private func number(at start: Int, after nameRange: Range<Int>, _ name: String, _ verdict: NameVerdict) -> Int {
    let end = text.index(after: "0123456789", from: start)
    let isWholeNumber = end > start && bytes[end] != .dot && !bytes[end].isLetter
    guard verdict != .kept, verdict != .key, isWholeNumber, !text.equals(start..<end, "0") else { return 0 }
    let isShortCode =
      verdict == .password && !name.equalsIgnoringCase("pass") && end - start >= 3
      && !search.secrets.isOftenHarmless(name) && !text.isAmongNumbers(nameRange.lowerBound..<end)
    if search.isRequest || verdict == .listed || isShortCode || end - start >= SecretValue.searchedLength {
      findings.append(Finding(range: start..<end, name: name, kind: .number))
    }
    return end
  }

  /// The rest of a line of YAML, of a header, or of a file of settings. Prose is not taken for a secret.
  private func line(from start: Int, _ name: String, _ verdict: NameVerdict) -> Int {
    let value = text.withoutScheme(text.trimmed(start..<text.index(ofAny: "\r\n\"<\\", from: start)))
    guard !text.hasSpace(value) else { return 0 }
    return add(value, name, verdict)
  }

  private func add(_ whole: Range<Int>, _ name: String, _ verdict: NameVerdict, isInList: Bool = false) -> Int {
    let range = text.withoutScheme(whole)
    guard verdict != .kept else {
      kept.append(range)
      return range.upperBound
    }
    let value = text.string(range)
    guard
      search.isRequest || search.known?.contains(value) == true
        || search.secrets.mayBeCredential(value, named: name, verdict: verdict, isInList: isInList)
    else { return 0 }
    findings.append(Finding(range: range, name: name))
    return range.upperBound
  }

  // MARK: Links

  private func parameter(_ name: String, from start: Int) -> Int {
    let verdict = search.secrets.verdict(name)
    guard verdict != .open || (search.secrets.weighsValues && search.secrets.mayHoldKey(name)) else { return 0 }
    if start > lastParameterEnd { lastParameterEnd = text.parameterEnd(from: start) }
    let range = start..<lastParameterEnd
    let value = text.string(range.prefix(Self.nameLimit))
    if verdict == .kept { kept.append(range) }
    // A template's hole is no secret.
    guard !range.isEmpty, !value.hasPrefix("{"), !value.hasPrefix("${"),
      search.secrets.isSecret(parameter: name, value: value, inSignedURL: true)
    else { return 0 }
    let isSigning = [.signature, .signingParameter, .signingDetail].contains(verdict) || SecretNames.isNonce(name)
    let finding = Finding(range: range, name: name, kind: isSigning ? .signature : .text)
    isQuerySigned = isQuerySigned || verdict == .signature
    if verdict == .signingDetail { signingDetails.append(finding) } else { findings.append(finding) }
    if isQuerySigned {
      findings += signingDetails
      signingDetails = []
    }
    return range.upperBound
  }

  /// A parameter's value can be a link or JSON with secrets of its own.
  private func escapedValue(from start: Int) -> Int {
    guard start >= unescapedUntil, findings.last?.range.lowerBound != start, kept.last?.lowerBound != start else {
      return 0
    }
    var end = start
    var hasEscape = false
    while isInName(bytes[end]) || bytes[end] == .plus || bytes[end] == .slash || bytes[end] == .comma {
      hasEscape = hasEscape || bytes[end] == .percent
      end += 1
    }
    guard hasEscape else { return 0 }
    unescapedUntil = end
    let value = text.string(start..<end)
    guard let (clean, name) = search.redact(escaped: value), clean != NameText.canonical(value) else { return 0 }
    findings.append(Finding(range: start..<end, name: name, kind: .escaped(clean)))
    return end
  }
}
