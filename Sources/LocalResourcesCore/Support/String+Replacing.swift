import Foundation

extension String {
  /// Goes by bytes. `replacingOccurrences` passes over a match that a combining mark follows, and can trap on Linux.
  package func replacingAll(_ old: String, with new: String) -> String {
    let text = Data(utf8)
    let wanted = Data(old.utf8)
    var result = Data()
    var start = 0
    while start < text.count, let found = text.range(of: wanted, in: start..<text.count) {
      result.append(text[start..<found.lowerBound])
      result.append(contentsOf: new.utf8)
      start = found.upperBound
    }
    return start == 0 ? self : String(decoding: result + text[start...], as: UTF8.self)
  }
}
