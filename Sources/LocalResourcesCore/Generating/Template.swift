import Foundation

/// Text with `{{…}}` slots in it. Each slot is escaped for where it lands, and what fills it is never read again.
struct Template: Sendable {
  private struct Slot {
    let source: TemplateSource
    let landing: Landing
    /// The file, the line and the slot as it was written, to begin an error with.
    let place: String
  }

  /// In bytes, for a template and for what it gives.
  static let sizeLimit: Int = 32 << 20
  private static let slotLengthLimit: Int = 200

  /// There is one more of these than there are slots.
  private var texts: [String] = [""]
  private var slots: [Slot] = []

  /// - Parameter name: What to call the file in an error.
  init(_ text: String, language: TemplateLanguage, name: String, firstLine: Int = 1) throws {
    var tracker = LandingTracker(language)
    var line = firstLine
    try text.withCString { start in
      var cursor = start
      while true {
        let open: UnsafePointer<CChar> = UnsafePointer(strstr(cursor, "{{")) ?? cursor + strlen(cursor)
        let isEscape = strncmp(open, "{{{{", 4) == 0
        let literal = String(bytes: cursor, count: open - cursor + (isEscape ? 2 : 0))
        texts[slots.count] += literal
        tracker.pass(literal)
        line += literal.utf8.count { $0 == .lineFeed }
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
        let place = "\(name), line \(line): {{\(Wording.printable(words))}}"
        cursor = open + length + 4
        slots.append(
          try Self.prefixingErrors(with: place) {
            let source = try TemplateSource(words)
            let landing = try tracker.landing(for: source, isFirst: open == start, isLast: cursor.pointee == 0)
            return Slot(source: source, landing: landing, place: place)
          })
        texts.append("")
      }
    }
    try checkJSON(language, name: name)
  }

  /// The text with `value` in every slot.
  func sample(_ value: String) -> String { texts.joined(separator: value) }

  func filled(with values: TemplateValues) throws -> String {
    var result = texts[0]
    for (slot, text) in zip(slots, texts.dropFirst()) {
      try Self.prefixingErrors(with: slot.place) {
        result += try slot.landing.spelling(of: values.value(of: slot.source)) + text
        guard result.utf8.count <= Self.sizeLimit else {
          throw FixtureError("makes the reply longer than the limit of \(Self.sizeLimit) bytes. Use a stub.")
        }
      }
    }
    return result
  }

  /// Throws if a slot asks for a part of the path that is not among `names`.
  func checkPath(names: [String]) throws {
    for slot in slots {
      guard case .path(let name) = slot.source, !names.contains(name) else { continue }
      throw FixtureError("\(slot.place) \(TemplateValues.lack(ofPath: name, among: names))")
    }
  }

  /// A slot that can take both a string and a number, and a space inside a string, can take anything.
  private func checkJSON(_ language: TemplateLanguage, name: String) throws {
    guard language == .json || language == .jsonLines, !sample("0").trimmed.isEmpty else { return }
    for value in ["\"\"", "0"] {
      let text = zip(slots, texts.dropFirst()).reduce(into: texts[0]) {
        $0 += ($1.0.landing == .jsonValue ? value : " ") + $1.1
      }
      for (index, document) in (language == .json ? [text] : TextFile.lines(of: text)).enumerated()
      where !document.trimmed.isEmpty {
        _ = try JSONTree(Data(document.utf8), name: name, firstLine: index + 1)
      }
    }
  }

  private static func prefixingErrors<Value>(with place: String, _ work: () throws -> Value) throws -> Value {
    do { return try work() } catch let error as FixtureError { throw FixtureError("\(place) \(error)") }
  }
}
