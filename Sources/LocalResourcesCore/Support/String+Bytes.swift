import Foundation

extension String {
  package init(bytes start: UnsafePointer<CChar>, count: Int) {
    self.init(unsafeUninitializedCapacity: count) { buffer in
      if let base = buffer.baseAddress { memcpy(base, start, count) }
      return count
    }
  }

  // Passing a string straight to C copies it in unoptimised builds, and `withCString` does not.
  package func consists(of characters: String) -> Bool {
    withCString { own in characters.withCString { Int(strspn(own, $0)) } } == utf8.count
  }

  package func equalsIgnoringCase(_ other: String) -> Bool {
    utf8.count == other.utf8.count && (self == other || strcasecmp(self, other) == 0)
  }

  package var startsWithHTTPScheme: Bool {
    withCString { strncasecmp($0, "https://", 8) == 0 || strncasecmp($0, "http://", 7) == 0 }
  }

  /// Goes by bytes, so unlike `contains` it is not misled by a combining mark, and is quick in unoptimised builds.
  package func holds(_ part: String) -> Bool { withCString { own in part.withCString { strstr(own, $0) != nil } } }

  /// Splits at an ASCII byte and keeps empty pieces. Unlike `split`, it is not misled by a combining mark after it.
  package func pieces(separatedBy separator: Unicode.Scalar, limit: Int = .max) -> [String] {
    withCString { start in
      let end = start + utf8.count
      var cursor = start
      var pieces: [String] = []
      while pieces.count + 1 < limit, let found = memchr(cursor, Int32(separator.value), end - cursor) {
        let length = UnsafeRawPointer(found) - UnsafeRawPointer(cursor)
        pieces.append(String(bytes: cursor, count: length))
        cursor += length + 1
      }
      pieces.append(String(bytes: cursor, count: end - cursor))
      return pieces
    }
  }

  /// The text before and after the first `separator`.
  package func cut(at separator: Unicode.Scalar) -> (head: String, tail: String?) {
    let parts = pieces(separatedBy: separator, limit: 2)
    return (parts[0], parts.count > 1 ? parts[1] : nil)
  }

  package var trimmed: String {
    let isBare = utf8.first?.isVisible == true && utf8.last?.isVisible == true
    return isBare ? self : trimmingCharacters(in: .whitespacesAndNewlines)
  }

  /// The value of a string of digits; nil for a sign, a space or an overflow.
  package var wholeNumber: Int? {
    guard !isEmpty, consists(of: "0123456789") else { return nil }
    return utf8.count < 19 ? withCString { strtol($0, nil, 10) } : Int(self)
  }

  /// Whether the text fits `pattern`, in which `*` stands for any run of characters.
  package func matches(glob pattern: String) -> Bool {
    guard pattern.holds("*") else { return self == pattern }
    var escaped = pattern
    for special in ["\\", "[", "?"] { escaped = escaped.replacingAll(special, with: "\\" + special) }
    return fnmatch(escaped, self, 0) == 0
  }

  /// Goes by bytes. `replacingOccurrences` passes over a match that a combining mark follows, and can trap on Linux.
  package func replacingAll(_ old: String, with new: String) -> String {
    guard let first = old.utf8.first else { return self }
    // `Data.range(of:)` would copy the whole text for each match.
    return withCString { start in
      let (end, length) = (start + utf8.count, old.utf8.count)
      var (done, cursor) = (start, start)
      var result = ""
      while let found = memchr(cursor, Int32(first), end - cursor) {
        cursor = UnsafeRawPointer(found).assumingMemoryBound(to: CChar.self)
        let isMatch = end - cursor >= length && memcmp(cursor, old, length) == 0
        if isMatch { result += String(bytes: done, count: cursor - done) + new }
        cursor += isMatch ? length : 1
        if isMatch { done = cursor }
      }
      return done == start ? self : result + String(bytes: done, count: end - done)
    }
  }
}

// On Linux, NSString's own versions of these trap on some runs of slashes.
extension String {
  /// `b` for `a/b` and for `a/b/`.
  package var lastComponent: String { String(decoding: utf8[lastComponentRange], as: UTF8.self) }

  /// `a` for `a/b`, `/` for `/a`, and nothing for `a`.
  package var parentPath: String {
    let end = endOfName(before: lastComponentRange.lowerBound)
    return end == startIndex && utf8.first == .slash ? "/" : String(decoding: utf8[..<end], as: UTF8.self)
  }

  private var lastComponentRange: Range<Index> {
    let end = endOfName(before: endIndex)
    return (utf8[..<end].lastIndex(of: .slash).map(utf8.index(after:)) ?? startIndex)..<end
  }

  private func endOfName(before limit: Index) -> Index {
    utf8[..<limit].lastIndex { $0 != .slash }.map(utf8.index(after:)) ?? startIndex
  }
}

/// A replacement for a range of bytes.
package struct ByteEdit: Sendable {
  let range: Range<Int>
  let replacement: String

  package init(_ range: Range<Int>, _ replacement: String) {
    self.range = range
    self.replacement = replacement
  }

  /// - Parameter edits: In order. One that overlaps an earlier one is skipped.
  package static func apply(_ edits: [ByteEdit], to bytes: [UInt8]) -> [UInt8] {
    guard !edits.isEmpty else { return bytes }
    var result: [UInt8] = []
    var done = 0
    for edit in edits where edit.range.lowerBound >= done {
      result += bytes[done..<edit.range.lowerBound]
      result += edit.replacement.utf8
      done = edit.range.upperBound
    }
    return result + bytes[done...]
  }
}
