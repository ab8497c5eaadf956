import Foundation

/// Text with `{{…}}` slots in it. Each slot is escaped for where it lands, and what fills it is never read again.
struct Template: Sendable {
  private struct Slot {
    let source: TemplateSource
    /// What stands after `or`, for a request that lacks the value.
    let fallback: String?
    let landing: Landing
    let written: SlotText.Slot
  }

  /// In bytes, for a template and for what it gives.
  static let sizeLimit: Int = 32 << 20

  /// There is one more of these than there are slots.
  private let texts: [String]
  private let slots: [Slot]

  /// - Parameter name: What to call the file in an error.
  init(_ text: String, language: TemplateLanguage, name: String, firstLine: Int = 1) throws {
    let cut = try SlotText(text, name: name, firstLine: firstLine)
    var tracker = LandingTracker(language)
    texts = cut.texts
    slots = try cut.slots.enumerated().map { index, written in
      tracker.pass(cut.texts[index])
      return try written.explaining {
        let hasName = written.words.trimmed.cut(at: " ").head.holds(".")
        let parts = hasName ? written.words.components(separatedBy: " or ") : [written.words]
        let source = try TemplateSource(parts[0])
        let landing = try tracker.landing(
          for: source, isFirst: index == 0 && cut.texts[0].isEmpty,
          isLast: index == cut.slots.count - 1 && cut.texts[index + 1].isEmpty)
        let fallback = parts.count > 1 ? parts.dropFirst().joined(separator: " or ").trimmed : nil
        return Slot(source: source, fallback: fallback, landing: landing, written: written)
      }
    }
    try checkJSON(language, name: name)
  }

  /// The text of a body that is to be a template or a patch.
  static func text(of body: Data, contentType: String?, name: String) throws -> String {
    guard body.count <= sizeLimit else {
      throw FixtureError("\(name) is over \(sizeLimit) bytes, the limit for a template or a patch. Shorten it.")
    }
    guard HTTPHeaders.parameter("charset", in: contentType ?? "")?.equalsIgnoringCase("utf-8") ?? true else {
      throw FixtureError("\(name) is sent as UTF-8, but its Content-Type names another charset. Write charset=utf-8.")
    }
    return try TextFile.decode(body, name: name)
  }

  /// The text with `value` in every slot.
  func sample(_ value: String) -> String { texts.joined(separator: value) }

  func filled(with values: TemplateValues) throws -> String {
    var result = texts[0]
    for (slot, text) in zip(slots, texts.dropFirst()) {
      try slot.written.explaining {
        let value =
          try slot.fallback.map { (try? values.value(of: slot.source)) ?? .text($0) } ?? values.value(of: slot.source)
        result += try slot.landing.spelling(of: value) + text
        guard result.utf8.count <= Self.sizeLimit else {
          throw FixtureError("makes the reply longer than the limit of \(Self.sizeLimit) bytes. Use a stub.")
        }
      }
    }
    guard result.holds(Secrets.placeholder) else { return result }
    // The claims of a stand-in may have slots too. Where a request brought it, or they cannot be filled, they stay.
    let own = JWT.claims(in: Data(texts.joined().utf8)).split(separator: .lineFeed)
    return JWT.rewritingClaims(in: result) { claims in
      guard own.contains(claims) else { return claims }
      let template = try? Template(String(decoding: claims, as: UTF8.self), language: .json, name: "")
      return (try? template?.filled(with: values)).map { Data($0.utf8) } ?? claims
    }
  }

  /// Throws if a slot asks for a part of the path that is not among `names`.
  func checkPath(names: [String]) throws {
    for slot in slots {
      guard case .path(let name) = slot.source, !names.contains(name) else { continue }
      throw FixtureError("\(slot.written.place) \(TemplateValues.lack(ofPath: name, among: names))")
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
}
