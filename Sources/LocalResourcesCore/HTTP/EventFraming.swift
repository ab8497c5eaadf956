import Foundation

/// Where one event of a streamed format ends and the next begins.
package enum EventFraming: Sendable {
  /// A blank line ends an event.
  case serverSent
  /// JSON Lines.
  case lines

  package init?(contentType: String?) {
    guard let contentType, let ext = MediaType.knownExtension(for: contentType) else { return nil }
    switch ext {
    case "sse": self = .serverSent
    case "ndjson", "jsonl": self = .lines
    default: return nil
    }
  }

  /// The offset just past each whole event in `data`.
  package func ends(in data: Data) -> [Int] {
    data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
      guard let base = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return [] }
      var ends: [Int] = []
      var index = 0
      var lineIsEmpty = true
      var eventIsEmpty = true
      while index < bytes.count {
        let byte: UInt8 = base[index]
        index += 1
        guard byte == .lineFeed || byte == .carriageReturn else {
          lineIsEmpty = false
          eventIsEmpty = false
          continue
        }
        if byte == .carriageReturn && index < bytes.count && base[index] == .lineFeed { index += 1 }
        if !eventIsEmpty && (lineIsEmpty || self == .lines) {
          ends.append(index)
          eventIsEmpty = true
        }
        lineIsEmpty = true
      }
      return ends
    }
  }
}
