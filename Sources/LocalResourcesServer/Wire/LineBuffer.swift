import Foundation
import LocalResources

/// Bytes that have come and not been used. A line that arrives a byte at a time is still searched only once.
struct LineBuffer {
  private var bytes: [UInt8] = []
  private var start: Int = 0
  /// How many bytes from `start` are known to hold no line feed.
  private var searched: Int = 0

  var count: Int { bytes.count - start }

  /// Ranges that were handed out before mean nothing afterwards.
  mutating func append(_ more: UnsafeRawBufferPointer) {
    if start > 0 { bytes.removeFirst(start) }
    start = 0
    bytes.append(contentsOf: more)
  }

  /// The next whole line, less its LF or CRLF.
  mutating func takeLine() -> Range<Int>? {
    let offset: Int? = withBytes(start + searched..<bytes.count) { first, count in
      memchr(first, Int32(UInt8.lineFeed), count).map { UnsafeRawPointer($0) - UnsafeRawPointer(first) }
    }
    guard let offset else {
      searched = count
      return nil
    }
    let first: Int = start
    let feed: Int = start + searched + offset
    start = feed + 1
    searched = 0
    return first..<(feed > first && bytes[feed - 1] == .carriageReturn ? feed - 1 : feed)
  }

  mutating func take(upTo limit: Int) -> Data {
    let size: Int = min(limit, count)
    defer {
      start = start + size
      searched = 0
    }
    return withBytes(start..<start + size) { Data(bytes: $0, count: $1) }
  }

  func text(_ range: Range<Int>) -> String { withBytes(range, String.init(bytes:count:)) }

  func withBytes<Value>(_ range: Range<Int>, _ use: (UnsafePointer<CChar>, Int) -> Value) -> Value {
    bytes.withUnsafeBytes { (all: UnsafeRawBufferPointer) in
      guard let base = all.baseAddress?.assumingMemoryBound(to: CChar.self) else {
        return "".withCString { use($0, 0) }
      }
      return use(base + range.lowerBound, range.upperBound - range.lowerBound)
    }
  }
}
