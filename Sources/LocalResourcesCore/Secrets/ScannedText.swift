import Foundation

/// A copy of some text for libc to search, which is fast in unoptimised builds too. It ends in a NUL, and has no other.
final class ScannedText {
  private static let window: Int = 32 << 20
  /// Longer than a secret, and than the way from its name to it.
  private static let margin: Int = 1 << 20

  let bytes: UnsafePointer<UInt8>
  /// The same bytes, as libc wants them.
  let characters: UnsafePointer<CChar>
  let count: Int

  convenience init(_ text: UnsafeRawBufferPointer) { self.init(text.baseAddress, count: text.count) }

  convenience init(_ text: String) { self.init(text, count: text.utf8.count) }

  private init(_ start: UnsafeRawPointer?, count: Int) {
    self.count = count
    let copy: UnsafeMutableRawPointer = .allocate(byteCount: count + 1, alignment: 1)
    if let start { memcpy(copy, start, count) }
    var cursor = copy
    while let found = memchr(cursor, 0, copy + count - cursor) {
      // A binary body may have millions in a row.
      let length = copy + count - found > 256 && memcmp(found, found + 1, 255) == 0 ? 256 : 1
      memset(found, Int32.space, length)
      cursor = found + length
    }
    copy.storeBytes(of: 0, toByteOffset: count, as: UInt8.self)
    bytes = UnsafeRawPointer(copy).assumingMemoryBound(to: UInt8.self)
    characters = UnsafeRawPointer(copy).assumingMemoryBound(to: CChar.self)
  }

  deinit { bytes.deallocate() }

  /// Replaces what `find` finds. A large text is searched a window at a time, so that it is never copied whole.
  /// - Parameters:
  ///   - find: Gives findings in order.
  ///   - replacement: Is given each with its text and its place in `data`. Nil leaves it.
  static func edit(
    _ data: Data, find: (ScannedText) -> [Finding], replacement: (Finding, String, _ place: Int) -> String?
  ) -> Data {
    var result = Data()
    var done = 0
    for start in stride(from: 0, to: data.count, by: window) {
      let part = max(0, start - margin)..<min(data.count, start + window + margin)
      let text = data.withUnsafeBytes { ScannedText(UnsafeRawBufferPointer(rebasing: $0[part])) }
      for finding in find(text) {
        let place = part.lowerBound + finding.range.lowerBound
        let isDue = place >= max(start, done) && place < start + window
        guard isDue, let new = replacement(finding, text.string(finding.range), place) else { continue }
        result.append(data[data.startIndex + done..<data.startIndex + place])
        result.append(contentsOf: new.utf8)
        done = place + finding.range.count
      }
    }
    return done == 0 ? data : result + data[(data.startIndex + done)...]
  }

  func string(_ range: Range<Int>) -> String {
    String(bytes: characters + range.lowerBound, count: range.upperBound - range.lowerBound)
  }

  func has(_ word: String, at index: Int) -> Bool {
    index >= 0 && index <= count && strncmp(characters + index, word, word.utf8.count) == 0
  }

  /// Where the first byte that is one of `stops` is, or the end.
  func index(ofAny stops: String, from index: Int) -> Int { index + Int(strcspn(characters + index, stops)) }

  /// Where the first byte that is none of `allowed` is.
  func index(after allowed: String, from index: Int) -> Int { index + Int(strspn(characters + index, allowed)) }

  /// - Parameter word: It must have no NUL.
  func index(of word: String, from index: Int) -> Int? {
    strstr(characters + index, word).map { UnsafePointer($0) - characters }
  }

  func ranges(of word: String) -> [Range<Int>] {
    var found: [Range<Int>] = []
    forEach(word) { start in
      found.append(start..<start + word.utf8.count)
      return start + word.utf8.count
    }
    return found
  }

  /// - Parameter visit: Is told where `word` starts, and returns where to look on from.
  func forEach(_ word: String, _ visit: (Int) -> Int) {
    var start = 0
    while start < count, let found = index(of: word, from: start) { start = max(visit(found), found + 1) }
  }
}

/// Where a value starts and ends, in text that may be broken, cut short or inside another text's string.
extension ScannedText {
  /// Backslashes before a quote: 7 is a string three strings deep.
  private static let escapeLimit: Int = 7
  private static let linkEnds: String = "\"'<>) \t\r\n"

  func equals(_ range: Range<Int>, _ word: String) -> Bool {
    range.count == word.utf8.count && strncasecmp(characters + range.lowerBound, word, range.count) == 0
  }

  /// What is inside the quotes. In JSON that is itself inside a string, the quotes are escaped.
  func quoted(at start: Int) -> Range<Int>? {
    var open = start
    while bytes[open] == .backslash && open - start < Self.escapeLimit { open += 1 }
    let quote = bytes[open]
    guard quote == .quote || quote == .apostrophe else { return nil }
    let depth = open - start
    var index = open + 1
    var backslashes = 0
    while bytes[index] != 0 && bytes[index] != .lineFeed {
      if bytes[index] == quote && backslashes % (2 * depth + 2) <= depth { break }
      backslashes = bytes[index] == .backslash ? backslashes + 1 : 0
      index += 1
    }
    return open + 1..<index - min(backslashes, depth)
  }

  /// `start` itself if no list or object opens there.
  func end(ofContainerAt start: Int) -> Int {
    var index = start
    var depth = 0
    while bytes[index] != 0 {
      if let string = quoted(at: index) {
        index = self.index(after: "\\", from: string.upperBound)
      } else if bytes[index] != .backslash {
        depth += bytes[index] == .openBrace || bytes[index] == .openBracket ? 1 : -1
      }
      guard depth > 0, bytes[index] != 0 else { break }
      index = self.index(ofAny: "[]{}\"\\", from: index + 1)
    }
    return index
  }

  /// In a tokenizer's vocabulary every word has a number, `password` too.
  func isAmongNumbers(_ member: Range<Int>) -> Bool {
    let before = max(0, member.lowerBound - 24)..<member.lowerBound
    let previous: UInt8? = string(before).utf8.last { !" \t\r\n,\"\\".utf8.contains($0) }
    let after = string(member.upperBound..<min(count, member.upperBound + 64))
    return previous?.isDigit == true && after.hasPrefix(",")
      && after.cut(at: ":").tail?.trimmed.utf8.first?.isDigit == true
  }

  func withoutScheme(_ value: Range<Int>) -> Range<Int> {
    guard let scheme = ["Bearer ", "bearer ", "Basic ", "Token "].first(where: { has($0, at: value.lowerBound) }),
      value.count > scheme.utf8.count,
      !hasSpace(value.dropFirst(scheme.utf8.count))
    else { return value }
    return value.dropFirst(scheme.utf8.count)
  }

  func hasSpace(_ range: Range<Int>) -> Bool {
    memchr(bytes + range.lowerBound, Int32(UInt8.space), range.count) != nil
  }

  /// In JSON a link's slashes and equals signs may be escaped.
  func parameterEnd(from start: Int) -> Int {
    var end = index(ofAny: Self.linkEnds + "&#?\\", from: start)
    while has("\\/", at: end) || has("\\u003", at: end) {
      end = index(ofAny: Self.linkEnds + "&#?\\", from: end + 1)
    }
    return end
  }

  /// The `user:password@` of a URL whose scheme ends here.
  func userInfo(afterColon start: Int) -> Range<Int>? {
    let first = start + (bytes[start] == .slash ? 2 : 4)
    guard bytes[start] == .slash ? bytes[start + 1] == .slash : has("\\/\\/", at: start) else { return nil }
    var end = first
    while bytes[end].isLetterOrDigit || bytes[end] == .dot { end += 1 }
    guard bytes[end] != .slash else { return nil }
    let authority = first..<index(ofAny: Self.linkEnds + "/?#\\", from: end)
    guard let at = authority.last(where: { bytes[$0] == .atSign }) else { return nil }
    let (user, password) = string(first..<at).cut(at: ":")
    // A link may be followed by an email address in a list, and the user of `ssh://git@…` is no secret.
    let isHTTP = string(max(0, start - 6)..<start).lowercased().contains("http")
    guard strpbrk(user, ",;|") == nil, isHTTP || password != nil else { return nil }
    return first..<at + 1
  }

  func startsLine(_ index: Int) -> Bool {
    var start = index
    while start > 0 && index - start < 40 && bytes[start - 1] == .space { start -= 1 }
    return start == 0 || bytes[start - 1] == .lineFeed || has("\\n", at: start - 2)
  }

  func skipSpace(from start: Int) -> Int { bytes[start] > .space ? start : index(after: " \t", from: start) }

  func trimmed(_ range: Range<Int>) -> Range<Int> {
    var result = range
    while !result.isEmpty && bytes[result.lowerBound].isSpace { result = result.dropFirst() }
    while !result.isEmpty && bytes[result.upperBound - 1].isSpace { result = result.dropLast() }
    return result
  }
}
