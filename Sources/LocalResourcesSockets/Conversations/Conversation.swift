import Foundation
import LocalResourcesCore

/// A `.ws` file, which is read a line at a time, so that a long one needs little memory.
package struct Conversation: Sendable {
  /// Where a line starts.
  package struct Place: Sendable {
    fileprivate var offset: Int
    package fileprivate(set) var number: Int
  }

  package let name: String
  package let start: Place
  private let bytes: Data

  package init(_ bytes: Data, name: String) throws {
    guard !bytes.prefix(8).contains(0) else { throw FixtureError("\(name) is not UTF-8. Save it as UTF-8.") }
    self.bytes = bytes
    self.name = name
    start = Place(offset: bytes.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0, number: 1)
  }

  /// The next line that says something, and where it stands. `cursor` moves past it.
  package func next(at cursor: inout Place) throws -> (line: ConversationLine, place: Place)? {
    while cursor.offset < bytes.count {
      let place = cursor
      let raw: Data = bytes.withUnsafeBytes { all in
        let rest = UnsafeRawBufferPointer(rebasing: all[place.offset...])
        return Data(rest.prefix { $0 != .lineFeed && $0 != .carriageReturn })
      }
      let end = bytes.startIndex + place.offset + raw.count
      let hasTwoByteEnd = bytes[end...].starts(with: [.carriageReturn, .lineFeed])
      cursor = Place(offset: place.offset + raw.count + (hasTwoByteEnd ? 2 : 1), number: place.number + 1)
      let line: ConversationLine? = try explaining(at: place) {
        let text = String(decoding: raw, as: UTF8.self)
        guard Data(text.utf8) == raw, !raw.contains(0) else {
          throw FixtureError("this is not UTF-8 text. Save the file as UTF-8.")
        }
        return try ConversationLine(text)
      }
      if let line { return (line, place) }
    }
    return nil
  }

  /// Throws on the first line or slot that cannot be read.
  package func check() throws {
    var cursor = start
    while let (line, place) = try next(at: &cursor) {
      guard case .text(let text) = line.message, text.holds("{{") else { continue }
      try explaining(at: place) {
        try line.isFromClient ? MessageSlots.check(pattern: text) : MessageSlots.check(template: text)
      }
    }
  }

  /// Puts the file and the line in front of an error, in place of any line that it names within the message.
  func explaining<Value>(at place: Place, _ work: () throws -> Value) throws -> Value {
    do { return try work() } catch let error as FixtureError {
      let hasOwnPlace = error.description.hasPrefix(", line") || error.description.hasPrefix(":")
      let cause = hasOwnPlace ? error.description.cut(at: ":").tail?.trimmed : nil
      throw FixtureError("\(name), line \(place.number): \(cause ?? error.description)")
    }
  }
}
