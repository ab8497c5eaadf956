import Foundation

/// Header fields in order, with repeats. Names compare without regard to case.
package struct HTTPHeaders: Sendable, Equatable, ExpressibleByDictionaryLiteral {
  package struct Field: Sendable, Equatable {
    package let name: String
    package private(set) var value: String
    /// Whether the value came in bytes that are not UTF-8. They are read as Windows-1252, and passed on as they came.
    package internal(set) var isLegacy: Bool = false

    package init(_ name: String, _ value: String) {
      self.name = name
      self.value = value
    }

    /// Splits `Name: value` as it came over the wire. The result may not be valid.
    package init?(bytes start: UnsafePointer<CChar>, count: Int) {
      let line = UnsafeRawBufferPointer(start: start, count: count)
      guard let colon = line.firstIndex(of: .colon) else { return nil }
      var bytes = line[(colon + 1)...].drop { $0 == .space || $0 == .tab }
      while bytes.last == .space || bytes.last == .tab { bytes.removeLast() }
      self.init(String(bytes: start, count: colon), String(bytes: start + bytes.startIndex, count: bytes.count))
      isLegacy = value.utf8.count != bytes.count
      if isLegacy { value = Windows1252.decode(bytes) }
    }

    package func with(value: String) -> Field {
      var field = self
      field.value = value
      return field
    }

    package var valueBytes: [UInt8] { isLegacy ? Windows1252.encode(value) : Array(value.utf8) }

    /// The value for a header that holds a link, whose bytes are to be sent back as they came.
    package var linkValue: String { isLegacy ? String(escapingNonASCII: valueBytes) : value }

    /// Reads `Name: value` as a person wrote it. Nil unless it is valid.
    package init?(line: String) {
      guard case (let name, let value?) = line.cut(at: ":") else { return nil }
      self.init(name.trimmed, value.trimmed)
      guard isValid else { return nil }
    }

    /// Whether the field can be written on one line without starting another.
    package var isValid: Bool {
      HTTPHeaders.isToken(name) && !value.utf8.contains { ($0 < .space && $0 != .tab) || $0 == .delete }
    }
  }

  private static let tokenCharacters: String = NameText.lettersAndDigits + "!#$%&'*+-.^_`|~"

  package var fields: [Field]

  package init(_ fields: [Field] = []) { self.fields = fields }

  package init(dictionaryLiteral pairs: (String, String)...) { fields = pairs.map { Field($0.0, $0.1) } }

  package init(_ dictionary: [String: String]) {
    fields = dictionary.isEmpty ? [] : dictionary.map { Field($0.key, $0.value) }.sorted { $0.name < $1.name }
  }

  package static func isToken(_ text: String) -> Bool {
    !text.isEmpty && text.consists(of: tokenCharacters)
  }

  /// The first value. Setting replaces every field of that name.
  package subscript(name: String) -> String? {
    get {
      guard let index = firstIndex(of: name) else { return nil }
      return fields[index].value
    }
    set {
      if firstIndex(of: name) != nil { fields.removeAll { $0.name.equalsIgnoringCase(name) } }
      if let newValue { append(name, newValue) }
    }
  }

  // A plain loop that compares lengths first: this runs a dozen times a request, mostly in unoptimised builds.
  package func firstIndex(of name: String) -> Int? {
    let count = fields.count
    guard count > 0 else { return nil }
    let length = name.utf8.count
    var index = 0
    while index < count {
      let other = fields[index].name
      if other.utf8.count == length && (other == name || strcasecmp(other, name) == 0) { return index }
      index += 1
    }
    return nil
  }

  package func values(_ name: String) -> [String] { fields.filter { $0.name.equalsIgnoringCase(name) }.map(\.value) }

  package mutating func append(_ name: String, _ value: String) { fields.append(Field(name, value)) }

  /// Puts `others` in place of the fields with their names.
  package mutating func replace(with others: HTTPHeaders) {
    fields.removeAll { others[$0.name] != nil }
    fields += others.fields
  }

  /// Repeats joined by commas, as Foundation's types hold them.
  package var joined: [String: String] {
    var result: [String: String] = [:]
    var spellings: [String: String] = [:]
    for field in fields {
      let folded = field.name.lowercased()
      let name = spellings[folded] ?? field.name
      spellings[folded] = name
      result[name] = result[name].map { $0 + ", " + field.value } ?? field.value
    }
    return result
  }

  /// The value of `name=value` or `name="value"` among the parameters of a header.
  package static func parameter(_ name: String, in header: String) -> String? {
    var quoting = Quoting()
    for piece in header.utf8.split(whereSeparator: { !quoting.isInside(at: $0) && ";,".utf8.contains($0) }) {
      guard case (let head, let tail?) = String(decoding: piece, as: UTF8.self).cut(at: "="),
        head.trimmed.pieces(separatedBy: " ").last?.equalsIgnoringCase(name) == true
      else { continue }
      let value = tail.trimmed
      guard value.utf8.first == .quote else { return value.cut(at: " ").head }
      var inner = Quoting()
      let quoted = String(decoding: value.utf8.prefix { inner.isInside(at: $0) }.dropFirst(), as: UTF8.self)
      return quoted.replacingAll("\\\"", with: "\"")
    }
    return nil
  }

  /// Follows a header's quoted strings, byte by byte.
  package struct Quoting {
    private var isOpen: Bool = false
    private var isEscaped: Bool = false

    package init() {}

    /// True from an opening quote, and false again at the closing one.
    package mutating func isInside(at byte: UInt8) -> Bool {
      if byte == .quote && !isEscaped { isOpen.toggle() }
      isEscaped = isOpen && !isEscaped && byte == .backslash
      return isOpen
    }
  }
}

/// How a header that is not UTF-8 is read. Foundation refuses five of its bytes, which must be passed on too.
enum Windows1252 {
  /// It is Latin-1 but for these 32 bytes, of which five mean nothing and stand for themselves.
  private static let extras: [Unicode.Scalar] = .init(
    "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".unicodeScalars)

  static func decode(_ bytes: some Sequence<UInt8>) -> String {
    String(String.UnicodeScalarView(bytes.map { $0 >= 0x80 && $0 < 0xA0 ? extras[Int($0) - 0x80] : .init($0) }))
  }

  /// The reverse of ``decode(_:)``. Any other character is written in UTF-8.
  static func encode(_ text: String) -> [UInt8] {
    text.unicodeScalars.flatMap { scalar -> [UInt8] in
      if let index = extras.firstIndex(of: scalar) { return [UInt8(0x80 + index)] }
      return scalar.value <= 0xFF ? [UInt8(scalar.value)] : Array(String(scalar).utf8)
    }
  }
}
