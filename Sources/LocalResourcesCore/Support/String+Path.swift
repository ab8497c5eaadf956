// On Linux, NSString's own versions of these trap on some runs of slashes.
extension String {
  /// `b` for `a/b` and for `a/b/`.
  package var lastComponent: String { String(decoding: utf8[lastComponentRange], as: UTF8.self) }

  /// `a` for `a/b`, `/` for `/a`, and nothing for `a`.
  package var parentPath: String {
    let end: Index = endOfName(before: lastComponentRange.lowerBound)
    return end == startIndex && utf8.first == .slash ? "/" : String(decoding: utf8[..<end], as: UTF8.self)
  }

  private var lastComponentRange: Range<Index> {
    let end: Index = endOfName(before: endIndex)
    return (utf8[..<end].lastIndex(of: .slash).map(utf8.index(after:)) ?? startIndex)..<end
  }

  private func endOfName(before limit: Index) -> Index {
    utf8[..<limit].lastIndex { $0 != .slash }.map(utf8.index(after:)) ?? startIndex
  }
}
