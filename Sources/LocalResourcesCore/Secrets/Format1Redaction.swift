import Foundation

// How format 1 blanked secrets. Its digests and its locks depend on every byte of this, so it must never change.
extension Secrets {
  func format1Redacted(link: String) -> String { String(decoding: redactLinks(in: Array(link.utf8)), as: UTF8.self) }

  /// Whether a body is text to search for secrets.
  static func isFormat1Text(contentType: String?, urlExtension: String?, start: Data) -> Bool {
    guard !start.prefix(512).contains(0) else { return false }
    let ext: String = MediaType.documentExtension(contentType: contentType, urlExtension: urlExtension, start: start)
    return inspects(contentType: contentType)
      || ["json", "webmanifest", "m3u8", "html", "htm", "xhtml", "css"].contains(ext)
  }

  /// Whether the type itself says that a body is such text. Scripts are left alone: what looks like a parameter in one
  /// is code.
  static func inspects(contentType: String?) -> Bool {
    guard let type = contentType.map(MediaType.essence) else { return true }
    let ext: String = MediaType.fileExtension(for: type)
    return ["json", "xml", "m3u8", "mpd", "ndjson", "jsonl", "rss", "atom", "xhtml"].contains(ext)
      || type == HTTPRequest.formType || (type.hasPrefix("text/") && ext != "js")
  }

  /// Blanks password and token fields in JSON, event streams and forms, and secret parameters in the links of any text.
  func format1Redacted(body: Data, contentType: String?, urlExtension: String?) -> Data {
    let isMedia: Bool = ["image/", "video/"].contains { contentType?.hasPrefix($0) == true }
    guard !isMedia, Self.isFormat1Text(contentType: contentType, urlExtension: urlExtension, start: body) else {
      return body
    }
    var bytes: [UInt8] = Array(body)
    // OAuth 1 servers often send a form as plain text or HTML.
    let line: [UInt8] = Array(bytes.prefix(4096).prefix { $0 != .lineFeed && $0 != .carriageReturn })
    if contentType.map(MediaType.essence) == HTTPRequest.formType || MediaType.looksLikeForm(line) {
      bytes = Array(redactLinks(in: [.questionMark] + bytes).dropFirst())
    } else if EventFraming(contentType: contentType) != nil {
      let lines: [[UInt8]] = bytes.split(separator: .lineFeed, omittingEmptySubsequences: false).map { line in
        let lead: Int = line.starts(with: "data:".utf8) ? 5 : 0
        return line.prefix(lead) + redactFields(in: Array(line.dropFirst(lead)))
      }
      bytes = Array(lines.joined(separator: [.lineFeed]))
    } else {
      bytes = redactFields(in: bytes)
    }
    return Data(redactLinks(in: bytes))
  }

  /// A parameter's value can be a link or JSON with secrets of its own. Nil if it has none; else in canonical text.
  func format1Redacted(nestedIn value: String, depth: Int = 1) -> String? {
    guard depth <= Self.nestingLimit, value.holds("%"), let text = value.removingPercentEncoding else {
      return nil
    }
    let bytes: [UInt8] = Array(text.utf8)
    let clean: [UInt8] = redactLinks(in: redactFields(in: bytes), depth: depth + 1)
    let result = String(decoding: clean, as: UTF8.self)
    // A value that was blanked earlier must come out the same as one that is blanked now.
    guard clean != bytes || result.contains(Self.placeholder) else { return nil }
    return NameText.canonical(result.replacingAll("%", with: "%25"))
  }

  private func redactFields(in json: [UInt8]) -> [UInt8] {
    var edits: [ByteEdit] = []
    var enclosing: [Bool] = []
    var isSecret = false
    let isJSON: Bool = JSONScanner.scan(json) { token in
      switch token {
      case .beginObject, .beginArray: enclosing.append(isSecret)
      case .endObject, .endArray: isSecret = enclosing.removeLast()
      case .key(let range):
        let name: String = JSONScanner.string(at: range, in: json)
        isSecret = self.isSecret(field: name) || (enclosing.last == true && name == "value")
      case .string(let range):
        if isSecret && range.count > 2 { edits.append(ByteEdit(range, "\"\(Self.placeholder)\"")) }
      case .number(let range): if isSecret { edits.append(ByteEdit(range, "0")) }
      case .literal: break
      }
    }
    return isJSON ? ByteEdit.apply(edits, to: json) : json
  }

  private func redactLinks(in text: [UInt8], depth: Int = 1) -> [UInt8] {
    var edits: [ByteEdit] = []
    var index = 0
    while index < text.count {
      let byte: UInt8 = text[index]
      index += 1
      if byte == .questionMark || byte == .numberSign {
        index = redactQuery(in: text, from: index, depth: depth, into: &edits)
      } else if byte == .colon, let user = userInfo(in: text, afterColon: index) {
        edits.append(ByteEdit(user, ""))
        index = user.upperBound
      }
    }
    return ByteEdit.apply(edits, to: text)
  }

  /// The `user:password@` of a URL whose scheme ends here.
  private func userInfo(in text: [UInt8], afterColon start: Int) -> Range<Int>? {
    guard let slashes = ["//", "\\/\\/"].first(where: { text[start...].starts(with: $0.utf8) }) else { return nil }
    let first: Int = start + slashes.utf8.count
    let authority: ArraySlice<UInt8> = text[first...].prefix { !Self.endsLink($0) && !"/?#\\".utf8.contains($0) }
    guard let at = authority.lastIndex(of: .atSign) else { return nil }
    let user: ArraySlice<UInt8> = authority[..<at].prefix { $0 != .colon }
    // A link may be followed by an email address in a list, and the user of `ssh://git@…` is no secret.
    let isHTTP: Bool = String(decoding: text[max(0, start - 6)..<start], as: UTF8.self).lowercased().contains("http")
    return !user.contains(where: ",;|".utf8.contains) && (isHTTP || user.endIndex < at) ? first..<at + 1 : nil
  }

  /// Returns where the query ends. In JSON and HTML the `&` between items is often escaped.
  private func redactQuery(in text: [UInt8], from start: Int, depth: Int, into edits: inout [ByteEdit]) -> Int {
    var items: [(name: String, value: Range<Int>)] = []
    var index: Int = start
    while true {
      let itemStart: Int = index
      while index < text.count, !Self.endsLink(text[index]), !"&#?".utf8.contains(text[index]) {
        if text[index] == .backslash && !text[index...].starts(with: "\\/".utf8)
          && !text[index...].starts(with: "\\u003".utf8)
        {
          break
        }
        index += 1
      }
      if let equals = text[itemStart..<index].firstIndex(of: .equals), equals + 1 < index {
        items.append((String(decoding: text[itemStart..<equals], as: UTF8.self), equals + 1..<index))
      }
      guard let gap = ["&amp;", "\\u0026", "&"].first(where: { text[index...].starts(with: $0.utf8) }) else { break }
      index += gap.utf8.count
    }
    let isSigned: Bool = items.contains { isSignature($0.name) }
    for (name, range) in items {
      let value = String(decoding: text[range], as: UTF8.self)
      // A template's hole is no secret.
      guard !value.hasPrefix("{"), !value.hasPrefix("${") else { continue }
      if isSecret(parameter: name, value: value, inSignedURL: isSigned) {
        edits.append(ByteEdit(range, Self.placeholder))
      } else if let clean = format1Redacted(nestedIn: value, depth: depth), clean != NameText.canonical(value) {
        edits.append(ByteEdit(range, clean))
      }
    }
    return index
  }

  /// A space, a quote, an angle bracket or a closing parenthesis.
  private static func endsLink(_ byte: UInt8) -> Bool {
    byte <= .space || byte == .quote || byte == .apostrophe || byte == .lessThan || byte == .greaterThan
      || byte == .closeParenthesis
  }
}
