import Foundation

/// A JSON object or array with sorted keys, no spaces, and one spelling for each string and number.
///
/// A malformed string or number is no value, and stands for its own bytes alone. The secrets beside it are still found.
struct CanonicalJSON {
  /// What is known of a key. A large body has the same few again and again.
  private final class Key {
    let name: String
    let bytes: ByteBuffer = .init(capacity: 32)
    let isSecret: Bool
    /// Whether its value may be more than data, at least in some places.
    let matters: Bool

    init(_ name: String, secrets: Secrets) {
      self.name = name
      bytes.append(name)
      isSecret = secrets.isSecret(field: name)
      matters = isSecret || ["value", "number", "code", "query", "operationName"].contains(name)
    }
  }

  /// The name of a member of an object, and where the member is in the output.
  private struct Member {
    let name: UnsafePointer<UInt8>
    let nameCount: Int
    let start: Int
    let count: Int

    /// Members with equal names keep their order.
    func compare(to other: Member) -> Int32 {
      let order = memcmp(name, other.name, nameCount < other.nameCount ? nameCount : other.nameCount)
      if order != 0 { return order }
      return (nameCount == other.nameCount ? start < other.start : nameCount < other.nameCount) ? -1 : 1
    }
  }

  /// An object or array that has not ended yet.
  private struct Container {
    /// Where its contents start in `output`, and its own in `members`.
    var start: Int = 0
    var firstMember: Int = 0
    /// The name that makes it a secret.
    var secret: String?
    /// Of the member being read: its key, where it starts, and how many secrets came before it.
    var key: Key?
    var memberStart: Int = 0
    var earlierSecrets: Int = 0
  }

  private(set) var text: Data = .init()
  private(set) var operationName: String?
  private(set) var secrets: [(name: String, value: String)] = []
  private(set) var hasMalformedToken: Bool = false

  private let body: Data
  private let rules: KeyRules
  private let forgives: Bool
  private let redactLinks: ((String) -> String)?
  private let ignoresSomeFields: Bool
  /// Each value in it is followed by a comma, until its container ends.
  private let output: ByteBuffer
  private let members: ByteBuffer = .init(capacity: 1024)
  private let unsorted: ByteBuffer = .init(capacity: 1024)
  private var open: Container = .init()
  private var outer: [Container] = []
  private var keys: [String: Key] = [:]
  private lazy var isGrant: Bool = body.range(of: Data("\"grant_type\"".utf8)) != nil

  /// - Parameter forgives: Whether a malformed token is read as if it were sound.
  init?(_ body: Data, rules: KeyRules, forgives: Bool = false, redactLinks: ((String) -> String)? = nil) {
    guard Self.mayStart(body) else { return nil }
    self.body = body
    self.rules = rules
    self.forgives = forgives
    self.redactLinks = redactLinks
    ignoresSomeFields = rules.ignoresSomeFields
    output = ByteBuffer(capacity: body.count)
    let failure = JSONScanner.read(body) { add($0, from: $1) }
    guard failure == nil, output.start[0] == .openBrace || output.start[0] == .openBracket else { return nil }
    text = Data(bytes: output.start, count: output.count - 1)
  }

  static func mayStart(_ body: Data) -> Bool {
    [.openBrace, .openBracket, nil].contains(body.prefix(4096).first { $0.isASCII && !$0.isSpace })
  }

  private mutating func add(_ token: JSONScanner.Token, from source: JSONScanner.Source) {
    switch token {
    case .beginObject: return begin(with: .openBrace)
    case .beginArray: return begin(with: .openBracket)
    case .key: return add(key: source)
    case .endObject:
      sortMembers()
      end(with: .closeBrace)
    case .endArray: end(with: .closeBracket)
    case .string: add(string: source)
    case .number: add(number: source)
    case .literal: output.append(source)
    }
    output.append(.comma)
    guard let key = open.key else { return }
    if ignoresSomeFields && rules.ignoresField(key.name, path: path) {
      output.count = open.memberStart
      secrets.removeLast(secrets.count - open.earlierSecrets)
    } else {
      var member = Member(
        name: key.bytes.start, nameCount: key.bytes.count, start: open.memberStart,
        count: output.count - open.memberStart)
      members.append(&member, count: MemoryLayout<Member>.stride)
    }
  }

  private mutating func begin(with opener: UInt8) {
    let secret = secretName()
    output.append(opener)
    outer.append(open)
    open = Container(start: output.count, firstMember: members.count, secret: secret)
  }

  private mutating func end(with closer: UInt8) {
    if output.count > open.start { output.count -= 1 }
    output.append(closer)
    open = outer.removeLast()
  }

  private func sortMembers() {
    let list = UnsafeMutableRawPointer(members.start + open.firstMember).assumingMemoryBound(to: Member.self)
    let count = (members.count - open.firstMember) / MemoryLayout<Member>.stride
    members.count = open.firstMember
    qsort(list, count, MemoryLayout<Member>.stride) { left, right in
      guard let left, let right else { return 0 }
      return left.assumingMemoryBound(to: Member.self).pointee
        .compare(to: right.assumingMemoryBound(to: Member.self).pointee)
    }
    unsorted.count = 0
    unsorted.append(output.start + open.start, count: output.count - open.start)
    output.count = open.start
    var index = 0
    while index < count {
      output.append(unsorted.start + (list[index].start - open.start), count: list[index].count)
      index += 1
    }
  }

  private var path: String { (outer + [open]).compactMap(\.key?.name).joined(separator: ".") }

  /// The name that makes the value being read a secret.
  private mutating func secretName() -> String? {
    guard let key = open.key else { return open.secret }
    guard key.matters else { return nil }
    switch key.name {
    case "value" where open.secret != nil: return open.secret
    case "number" where outer.last?.key?.name == "card":
      return rules.secrets.isSecret(field: "card[number]") ? "card[number]" : nil
    case "code" where isGrant: return rules.secrets.isSecret(field: "code", inGrant: true) ? "code" : nil
    default: return key.isSecret ? key.name : nil
    }
  }

  /// The key of the value being read, if that is a field of the body, or of an element of a batch.
  private var topField: String? {
    guard let key = open.key, key.matters else { return nil }
    return outer.count == (output.start[0] == .openBracket ? 2 : 1) ? key.name : nil
  }

  // MARK: Tokens

  private mutating func add(key token: JSONScanner.Source) {
    open.memberStart = output.count
    open.earlierSecrets = secrets.count
    // Strings that Swift calls equal may differ in their bytes, unless they are ASCII.
    let id = if case .plain = token.spelling { token.text } else { token.data.base64EncodedString() }
    open.key = keys[id]
    if case nil = open.key {
      open.key = Key(token.string, secrets: rules.secrets)
      keys[id] = open.key
    }
    if let standIn = standIn(for: token) { output.append(standIn) } else { append(string: token) }
    output.append(.colon)
  }

  private mutating func add(string token: JSONScanner.Source) {
    if let name = secretName() { return blank(token.string, named: name) }
    if let standIn = standIn(for: token) { return output.append(standIn) }
    if let field = topField {
      if field == "operationName" { operationName = token.string }
      if field == "query", let document = GraphQLDocument(token.string, secrets: rules.secrets) {
        operationName = operationName ?? document.operationName
        secrets += document.secrets
        return output.append(JSONScanner.quoted(document.text))
      }
    }
    if let redactLinks, [.questionMark, .numberSign, .atSign, .backslash].contains(where: token.contains) {
      return output.append(JSONScanner.quoted(redactLinks(token.string)))
    }
    append(string: token)
  }

  private func append(string token: JSONScanner.Source) {
    if case .plain = token.spelling { output.append(token) } else { output.append(JSONScanner.quoted(token.string)) }
  }

  private mutating func add(number token: JSONScanner.Source) {
    if let name = secretName() { return blank(token.text, named: name) }
    if let standIn = standIn(for: token) { return output.append(standIn) }
    let digits = token.start[0] == .hyphen ? token.start + 1 : token.start
    guard case .plain = token.spelling, token.count <= 40, digits[0] != .zeroDigit || token.count == 1 else {
      return output.append(Self.exactValue(of: token.text))
    }
    output.append(token)
    guard token.contains(.dot) else { return }
    while output.start[output.count - 1] == .zeroDigit { output.count -= 1 }
    if output.start[output.count - 1] == .dot { output.count -= 1 }
  }

  /// In decimal, so that `1.0` is `1` and no digit of a 20-digit identifier is lost.
  private static func exactValue(of literal: String) -> String {
    let sign = literal.hasPrefix("-") ? "-" : ""
    let (mantissa, power) = literal.dropFirst(sign.count).lowercased().cut(at: "e")
    let (whole, fraction) = mantissa.cut(at: ".")
    guard let stated = Int32(power ?? "0") else { return literal }
    var digits = (whole + (fraction ?? "")).drop { $0 == "0" }
    var exponent = Int(stated) - (fraction?.utf8.count ?? 0)
    while digits.last == "0" {
      digits.removeLast()
      exponent += 1
    }
    guard !digits.isEmpty else { return "0" }
    if (0...40).contains(exponent) { return sign + digits + String(repeating: "0", count: exponent) }
    if exponent < 0 && -exponent < digits.count {
      return sign + digits.dropLast(-exponent) + "." + digits.suffix(-exponent)
    }
    return "\(sign)\(digits)e\(exponent)"
  }

  private mutating func blank(_ value: String, named name: String) {
    secrets.append((name, value))
    output.append(JSONScanner.quoted(Secrets.placeholder))
  }

  /// What is written for a malformed token. It has no quotes, so no sound token gives the same.
  private mutating func standIn(for token: JSONScanner.Source) -> String? {
    guard case .malformed = token.spelling, !forgives else { return nil }
    hasMalformedToken = true
    return CanonicalBody.opaque(token.data)
  }
}
