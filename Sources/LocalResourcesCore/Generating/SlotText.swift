import Foundation

/// Text with `{{…}}` in it, cut at those slots. `{{{{` stands for two braces.
struct SlotText {
  struct Slot {
    let words: String
    /// The file, the line and the slot as it was written, to begin an error with.
    let place: String

    /// - Parameter work: Throws the rest of a sentence that begins with the slot.
    func explaining<Value>(_ work: () throws -> Value) throws -> Value {
      do { return try work() } catch let error as FixtureError { throw FixtureError("\(place) \(error)") }
    }
  }

  private static let slotLengthLimit: Int = 200

  /// There is one more of these than there are slots.
  private(set) var texts: [String] = [""]
  private(set) var slots: [Slot] = []

  /// - Parameter name: What to call the file in an error.
  init(_ text: String, name: String, firstLine: Int = 1) throws {
    var line = firstLine
    try text.withCString { start in
      var cursor = start
      while true {
        var open: UnsafePointer<CChar> = UnsafePointer(strstr(cursor, "{{")) ?? cursor + strlen(cursor)
        let isEscape = strncmp(open, "{{{{", 4) == 0
        if !isEscape && strncmp(open, "{{{", 3) == 0 { open += 1 }
        let literal = String(bytes: cursor, count: open - cursor + (isEscape ? 2 : 0))
        texts[slots.count] += literal
        line += literal.pieces(separatedBy: "\n").count - 1
        guard open.pointee != 0 else { return }
        if isEscape {
          cursor = open + 4
          continue
        }
        let length = Int(strcspn(open + 2, "{}\r\n"))
        guard length <= Self.slotLengthLimit, strncmp(open + 2 + length, "}}", 2) == 0 else {
          throw FixtureError(
            "\(name), line \(line): this {{ is not closed. End it with }}, or write {{{{ for the two braces.")
        }
        let words = String(bytes: open + 2, count: length)
        slots.append(Slot(words: words, place: "\(name), line \(line): {{\(Wording.printable(words))}}"))
        texts.append("")
        cursor = open + length + 4
      }
    }
  }

  /// Makes the edits, whose replacements are slots or are escaped already, and escapes the rest.
  /// - Parameter spell: For the text between the edits.
  static func writing(_ edits: [ByteEdit], in bytes: [UInt8], spell: (String) -> String = { $0 }) -> String {
    func literal(_ part: ArraySlice<UInt8>) -> String {
      spell(String(decoding: part, as: UTF8.self)).replacingAll("{{", with: "{{{{")
    }
    var text = ""
    var done = 0
    for edit in edits where edit.range.lowerBound >= done {
      text += literal(bytes[done..<edit.range.lowerBound]) + edit.replacement
      done = edit.range.upperBound
    }
    return text + literal(bytes[done...])
  }
}
