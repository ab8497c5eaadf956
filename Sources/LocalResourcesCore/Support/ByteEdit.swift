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
