import Foundation

/// A JSON object or array with sorted keys, no spaces, and one spelling for each string and number.
///
/// Test suites match large bodies in unoptimised builds, so ordinary tokens are copied as bytes, and only one that has
/// an escape or a name that matters becomes a `String`.
final class CanonicalJSON {
  struct Result {
    let text: Data
    let operationName: String?
    let secrets: [(name: String, value: String)]
  }

  /// Where one member of an object is in `output`, and its key in `keys`.
  private struct Member {
    let start: Int
    let count: Int
    let keyStart: Int
    let keyCount: Int
  }

  private static let memberSize: Int = MemoryLayout<Member>.stride
  /// A quote, a backslash and the control characters. It is never changed or freed.
  nonisolated(unsafe) private static let stringStops: UnsafePointer<CChar> = {
    let stops: UnsafeMutablePointer<CChar> = .allocate(capacity: 34)
    stops.initialize(from: [.quote, .backslash] + Array(1..<32) + [0], count: 34)
    return UnsafePointer(stops)
  }()

  private let text: ScannedText
  private let redactLinks: ((String) -> String)?
  private let bytes: UnsafePointer<UInt8>
  private let rules: KeyRules?
  private let filter: NameFilter?
  /// Whether every string needs a closer look, and whether every key does.
  private let readsAllStrings: Bool
  private let readsAllKeys: Bool
  private let output: ByteBuffer
  private let keys: ByteBuffer = .init(capacity: 256)
  private let members: ByteBuffer = .init(capacity: 1024)
  private let scratch: ByteBuffer = .init(capacity: 256)
  private let harmless: HarmlessNames = .init()
  @exclusivity(unchecked) private var index: Int = 0
  @exclusivity(unchecked) private var depth: Int = 0
  private var isBatch: Bool = false
  private var path: [String] = []
  private var operationName: String?
  private var secrets: [(name: String, value: String)] = []
  private lazy var isGrant: Bool = text.index(of: "\"grant_type\"", from: 0) != nil

  /// - Parameter rules: Nil blanks and ignores nothing.
  static func make(from json: Data, rules: KeyRules?, redactLinks: ((String) -> String)? = nil) -> Result? {
    let first: UInt8? = json.prefix(4096).first { $0.isASCII && !$0.isSpace }
    guard first == .openBrace || first == .openBracket || first == nil else { return nil }
    let writer = CanonicalJSON(json, rules: rules, redactLinks: redactLinks)
    writer.index = writer.text.has("\u{FEFF}", at: 0) ? 3 : 0
    writer.isBatch = writer.peek() == .openBracket
    guard writer.isBatch || writer.peek() == .openBrace, writer.value(secret: nil, key: nil), writer.peek() == 0 else {
      return nil
    }
    return Result(text: writer.output.data, operationName: writer.operationName, secrets: writer.secrets)
  }

  private init(_ json: Data, rules: KeyRules?, redactLinks: ((String) -> String)?) {
    text = json.withUnsafeBytes(ScannedText.init)
    bytes = text.bytes
    self.rules = rules
    self.redactLinks = redactLinks
    filter = rules?.secrets.filter
    output = ByteBuffer(capacity: json.count)
    readsAllStrings = String(validatingCString: text.characters) == nil
    readsAllKeys = readsAllStrings || rules?.ignoresSomeFields == true
  }

  private func peek() -> UInt8 {
    let first: UInt8 = bytes[index]
    if first > .space { return first }
    while bytes[index].isSpace { index &+= 1 }
    return bytes[index]
  }

  /// - Parameters:
  ///   - secret: The name that makes the value a secret.
  ///   - key: Its key, if that is one that matters.
  private func value(secret: String?, key: String?) -> Bool {
    let first: UInt8 = peek()
    if first == .quote { return string(secret: secret, key: key) }
    guard first == .openBrace || first == .openBracket else { return scalar(secret: secret) }
    guard depth < JSONScanner.depthLimit else { return false }
    depth &+= 1
    index &+= 1
    output.append(first)
    let closer: UInt8 = first == .openBrace ? .closeBrace : .closeBracket
    guard peek() == closer || (first == .openBrace ? object(secret: secret, key: key) : array(secret: secret)),
      peek() == closer
    else {
      return false
    }
    output.append(closer)
    index &+= 1
    depth &-= 1
    return true
  }

  private func array(secret: String?) -> Bool {
    while value(secret: secret, key: nil) {
      guard peek() == .comma else { return true }
      output.append(.comma)
      index &+= 1
    }
    return false
  }

  private func object(secret: String?, key parent: String?) -> Bool {
    let firstMember: Int = members.count
    let firstKey: Int = keys.count
    let firstByte: Int = output.count
    while true {
      guard peek() == .quote, member(secret: secret, parent: parent) else { return false }
      guard peek() == .comma else { break }
      index &+= 1
    }
    sortMembers(from: firstMember, firstByte: firstByte)
    members.count = firstMember
    keys.count = firstKey
    return true
  }

  private func member(secret outer: String?, parent: String?) -> Bool {
    let start: Int = index
    guard let isPlain = skipString() else { return false }
    let memberStart: Int = output.count
    let keyStart: Int = keys.count
    let length: Int = index &- start &- 2
    var key: String?
    if isPlain && !readsAllStrings {
      output.append(bytes + start, count: length &+ 2)
      keys.append(bytes + start + 1, count: length)
      let mayBeOperation: Bool =
        (length == 5 || length == 13) && depth <= (isBatch ? 2 : 1)
        && (text.has("query", at: start &+ 1) || length == 13)
      if readsAllKeys || mayBeOperation
        || (!harmless.contains(bytes + start + 1, count: length) && mayMatter(keyAt: start + 1..<index - 1))
      {
        key = text.string(start + 1..<index - 1)
      }
    } else {
      let name: String = decoded(from: start)
      output.append(JSONScanner.quoted(name))
      keys.append(name)
      key = name
    }
    let keyCount: Int = keys.count &- keyStart
    guard peek() == .colon else { return false }
    index &+= 1
    output.append(.colon)
    if let key, let rules {
      if readsAllKeys { path.append(key) }
      defer { if readsAllKeys { path.removeLast() } }
      let secretCount: Int = secrets.count
      guard value(secret: secretName(for: key, outer: outer, parent: parent, rules: rules), key: key) else {
        return false
      }
      if readsAllKeys && rules.ignoresField(key, path: path.joined(separator: ".")) {
        output.count = memberStart
        secrets.removeLast(secrets.count - secretCount)
        return true
      }
    } else {
      guard value(secret: nil, key: nil) else { return false }
    }
    output.append(.comma)
    members.extend(by: Self.memberSize).assumingMemoryBound(to: Member.self).pointee = Member(
      start: memberStart, count: output.count &- memberStart, keyStart: keyStart, keyCount: keyCount)
    return true
  }

  private func mayMatter(keyAt range: Range<Int>) -> Bool {
    if let rules, filter?.mayMatter(bytes + range.lowerBound, count: range.count) == true {
      let key: String = text.string(range)
      if secretName(for: key, outer: key, parent: "card", rules: rules) != nil || key == "card" { return true }
    }
    harmless.insert(bytes + range.lowerBound, count: range.count)
    return false
  }

  private func secretName(for key: String, outer: String?, parent: String?, rules: KeyRules) -> String? {
    if let outer, key == "value" { return outer }
    let isCards: Bool = parent == "card" && key == "number"
    let name: String = isCards ? "card[number]" : key
    return rules.secrets.isSecret(field: name, inGrant: key == "code" && isGrant) ? name : nil
  }

  /// Each member ends in a comma, and the last of those goes. Members with equal keys keep their order.
  private func sortMembers(from offset: Int, firstByte: Int) {
    let count: Int = (members.count &- offset) / Self.memberSize
    guard count > 0 else { return }
    let list: UnsafeMutablePointer<Member> = UnsafeMutableRawPointer(members.start + offset).assumingMemoryBound(
      to: Member.self)
    var isSorted = true
    if count > 64 {
      var buffer = UnsafeMutableBufferPointer(start: list, count: count)
      buffer.sort(by: precedes)
      isSorted = false
    }
    var next: Int = isSorted ? 1 : count
    while next < count {
      let member: Member = list[next]
      var place: Int = next
      while place > 0 && precedes(member, list[place &- 1]) {
        list[place] = list[place &- 1]
        place &-= 1
        isSorted = false
      }
      list[place] = member
      next &+= 1
    }
    if !isSorted {
      scratch.count = 0
      next = 0
      while next < count {
        scratch.append(output.start + list[next].start, count: list[next].count)
        next &+= 1
      }
      memcpy(output.start + firstByte, scratch.start, scratch.count)
    }
    output.count &-= 1
  }

  private func precedes(_ left: Member, _ right: Member) -> Bool {
    let shared: Int = left.keyCount < right.keyCount ? left.keyCount : right.keyCount
    let order: Int32 = memcmp(keys.start + left.keyStart, keys.start + right.keyStart, shared)
    return order < 0 || (order == 0 && left.keyCount < right.keyCount)
  }

  // MARK: Strings and numbers

  /// Returns whether the string is free of escapes and control characters, or nil if it does not end.
  private func skipString() -> Bool? {
    var isPlain = true
    index &+= 1
    while true {
      index &+= Int(truncatingIfNeeded: strcspn(text.characters + index, Self.stringStops))
      let byte: UInt8 = bytes[index]
      if byte == 0 || (byte == .backslash && bytes[index &+ 1] == 0) { return nil }
      index &+= byte == .backslash ? 2 : 1
      if byte == .quote { return isPlain }
      isPlain = false
    }
  }

  private func decoded(from start: Int) -> String {
    JSONScanner.string(
      at: 0..<index - start, in: Array(UnsafeBufferPointer(start: bytes + start, count: index - start)))
  }

  private func string(secret: String?, key: String?) -> Bool {
    let start: Int = index
    guard let isPlain = skipString() else { return false }
    let isOperation: Bool = key != nil && depth == (isBatch ? 2 : 1)
    let mayHoldLink: Bool =
      redactLinks != nil
      && [UInt8.questionMark, .numberSign, .atSign].contains { memchr(bytes + start, Int32($0), index - start) != nil }
    guard secret != nil || isOperation || mayHoldLink || !isPlain || readsAllStrings else {
      output.append(bytes + start, count: index &- start)
      return true
    }
    if secret == nil && !isOperation && redactLinks == nil && !readsAllStrings && copyWithShortEscapes(from: start) {
      return true
    }
    var value: String = decoded(from: start)
    if let secret {
      secrets.append((secret, value))
      value = Secrets.placeholder
    } else if let rules {
      if isOperation && key == "operationName" { operationName = value }
      if isOperation && key == "query", let document = GraphQLDocument(value, secrets: rules.secrets) {
        operationName = operationName ?? document.operationName
        secrets += document.secrets
        value = document.text
      } else if let redactLinks {
        value = redactLinks(value)
      }
    }
    output.append(JSONScanner.quoted(value))
    return true
  }

  /// Writes the string as `JSONScanner.quoted` would, unless it has an escape that needs decoding.
  private func copyWithShortEscapes(from start: Int) -> Bool {
    let before: Int = output.count
    var cursor: Int = start &+ 1
    output.append(.quote)
    while true {
      let length = Int(truncatingIfNeeded: strcspn(text.characters + cursor, Self.stringStops))
      output.append(bytes + cursor, count: length)
      cursor &+= length &+ 2
      if cursor > index { break }
      let escaped: UInt8 = bytes[cursor &- 2] == .backslash ? bytes[cursor &- 1] : 0
      if escaped == .quote || escaped == .backslash || escaped == .slash {
        if escaped != .slash { output.append(.backslash) }
        output.append(escaped)
      } else if escaped == UInt8(ascii: "n") {
        output.append("\\u000a")
      } else {
        output.count = before
        return false
      }
    }
    output.append(.quote)
    return true
  }

  private func scalar(secret: String?) -> Bool {
    let start: Int = index
    var dots = 0
    var others = 0
    while true {
      let byte: UInt8 = bytes[index]
      if byte == .dot {
        dots &+= 1
      } else if !byte.isDigit {
        guard byte.isLetter || byte == .plus || byte == .hyphen else { break }
        if index > start || byte != .hyphen { others &+= 1 }
      }
      index &+= 1
    }
    let count: Int = index &- start
    guard bytes[start].isDigit || bytes[start] == .hyphen else {
      output.append(bytes + start, count: count)
      return count == 4
        ? text.has("true", at: start) || text.has("null", at: start) : count == 5 && text.has("false", at: start)
    }
    let lead: UInt8 = bytes[bytes[start] == .hyphen ? start &+ 1 : start]
    let isPlain: Bool = others == 0 && count <= 40 && dots <= 1 && lead > .zeroDigit && lead.isDigit
    if let secret {
      secrets.append((secret, text.string(start..<index)))
      output.append(JSONScanner.quoted(Secrets.placeholder))
    } else if isPlain || (count == 1 && lead == .zeroDigit) {
      var end: Int = index
      while dots == 1 && bytes[end &- 1] == .zeroDigit { end &-= 1 }
      output.append(bytes + start, count: bytes[end &- 1] == .dot ? end &- start &- 1 : end &- start)
    } else {
      output.append(CanonicalNumber.spelling(of: text.string(start..<index)))
    }
    return true
  }
}
