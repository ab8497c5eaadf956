import Foundation

/// A copy of some text for libc to search, which is fast in unoptimised builds too. It ends in a NUL, and has no other.
final class ScannedText {
  let bytes: UnsafePointer<UInt8>
  /// The same bytes, as libc wants them.
  let characters: UnsafePointer<CChar>
  let count: Int

  init(_ text: UnsafeRawBufferPointer) {
    count = text.count
    let copy: UnsafeMutableRawPointer = .allocate(byteCount: count + 1, alignment: 1)
    if let start = text.baseAddress { memcpy(copy, start, count) }
    var cursor: UnsafeMutableRawPointer = copy
    while let found = memchr(cursor, 0, copy + count - cursor) {
      found.storeBytes(of: .space, as: UInt8.self)
      cursor = found
    }
    copy.storeBytes(of: 0, toByteOffset: count, as: UInt8.self)
    bytes = UnsafeRawPointer(copy).assumingMemoryBound(to: UInt8.self)
    characters = UnsafeRawPointer(copy).assumingMemoryBound(to: CChar.self)
  }

  deinit { bytes.deallocate() }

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

  /// - Parameter visit: Is told where `word` starts, and returns where to look on from.
  func forEach(_ word: String, _ visit: (Int) -> Int) {
    // A credential can hold a NUL, where libc would stop comparing.
    let word: String = strlen(word) == word.utf8.count ? word : word.pieces(separatedBy: "\0").joined(separator: " ")
    var start = 0
    while start < count, let found = index(of: word, from: start) { start = max(visit(found), found + 1) }
  }
}
