import Foundation

/// A part of a request that may vary, as a `.request` file says it.
struct RequestSlot: Sendable {
  enum Kind: Sendable {
    case any
    /// `REDACTED`, which matches anything too.
    case secret
    /// A `known` one is for what an earlier write has created, and so takes no value of its own.
    case new(MadeUpShape, isKnown: Bool)
    /// The recorded value still matches, since it may be a constant after all.
    case now(offset: Double, spelling: Moment.Spelling?, recorded: String?)
  }

  static let knownWord: String = "known"
  static let secret: RequestSlot = .init(kind: .secret)

  let kind: Kind
  /// With its kind, as in `new.id`.
  var name: String?
  /// As it was written.
  var text: String = Secrets.placeholder

  /// That of the id which it was recorded with. An id that is loaded at run time comes again, and finds its own slot by it.
  private(set) var mark: String?
  /// Whether its time has an offset in seconds.
  private var isNarrow: Bool = false

  /// Whether its value is told by its shape, and not by the text that follows it.
  var hasShape: Bool {
    switch kind {
    case .any, .secret: false
    case .new, .now: true
    }
  }

  /// What two slots that match the same values have in common.
  var skeleton: String {
    switch kind {
    case .any, .secret: "any"
    case .new: "new"
    case .now(let offset, _, _): "now \(offset) \(isNarrow)"
    }
  }

  static func mark(of id: String) -> String { "0x" + Digest.mark(of: id.lowercased(), digits: 8) }

  /// Whether it is for this value as surely as literal text would be.
  func isCertain(of value: String) -> Bool { isNarrow || (mark != nil && mark == Self.mark(of: value)) }
}

extension RequestSlot {
  /// - Throws: The rest of a sentence that begins with the slot.
  init(_ words: String) throws {
    let (first, tail) = words.trimmed.cut(at: " ")
    let (word, label) = first.cut(at: ".")
    let rest = tail?.trimmed ?? ""
    guard label.map(TemplateSource.isSlotName) != false else {
      throw FixtureError("has a name that cannot be read. Use letters, digits, - and _.")
    }
    switch (word, rest) {
    case ("any", ""): kind = .any
    case ("new", _)
    where ["", "ulid", Self.knownWord].contains(rest) || (rest.hasPrefix("0x") && rest.utf8.count == 10):
      guard label != nil else { throw FixtureError("needs a name, as in {{new.id}}.") }
      kind = .new(rest == "ulid" ? .ulid : .uuid, isKnown: rest == Self.knownWord)
      mark = rest.hasPrefix("0x") ? rest : nil
    case ("now", _):
      kind = try Self.time(rest)
      isNarrow = rest.pieces(separatedBy: " ").contains {
        ($0.hasPrefix("+") || $0.hasPrefix("-")) && $0.hasSuffix("s")
      }
    default:
      throw FixtureError(
        "is unknown. Write {{any}}, {{any.NAME}}, {{new.NAME}}, {{now}} or {{now -7d}}, or {{{{ for two braces.")
    }
    name = label == nil ? nil : first
    text = "{{\(words)}}"
  }

  /// Why it does not match the value. The names that have values already are another matter.
  func objection(to value: String, in sent: SentRequest, bound: BoundValue?) -> String? {
    switch kind {
    case .any, .secret: return nil
    case .new(_, isKnown: true): return bound == nil ? "no earlier request has had that value" : nil
    case .new(let shape, _):
      guard MadeUpShape(value) == shape else { return "that is no \("\(shape)".uppercased())" }
      let isNew = bound != nil || isCertain(of: value) || sent.isNew(value)
      return isNew ? nil : "that is not random, or is in the program, the environment or a reply"
    case .now(let offset, let spelling, let recorded):
      if value == bound?.text || (value == recorded && spelling != .day) { return nil }
      guard let moment = Moment(value), moment.spelling == spelling ?? moment.spelling else {
        return "that is no time in the same spelling"
      }
      let tolerance = isNarrow ? Moment.narrowTolerance : Moment.tolerance
      return sent.clocks.contains { moment.isAt(offset, from: $0, within: tolerance) } ? nil : "that is another time"
    }
  }

  /// After the offsets comes a recorded value, a template's format, or nothing for any spelling.
  private static func time(_ words: String) throws -> Kind {
    let (offset, rest) = try TemplateTime.offset(in: words)
    guard !rest.isEmpty else { return .now(offset: offset, spelling: nil, recorded: nil) }
    if let moment = Moment(rest) { return .now(offset: offset, spelling: moment.spelling, recorded: rest) }
    guard let sample = Moment(try TemplateTime(words).value(at: Date()).text) else {
      throw FixtureError("has a format that cannot be read in a request. Write unix, unixms or one of ISO 8601.")
    }
    return .now(offset: offset, spelling: sample.spelling, recorded: nil)
  }
}

/// A field's value with slots in it.
struct ValuePattern: Sendable {
  let field: RequestText.Field
  /// There is one more of these than there are slots.
  var texts: [String] = [""]
  var slots: [RequestSlot] = []

  /// As it was written.
  var text: String { zip(slots, texts.dropFirst()).reduce(texts[0]) { $0 + $1.0.text + $1.1 } }

  /// Whether it takes a value of any type, and an object or an array too.
  var takesAnything: Bool { texts == ["", ""] && !slots[0].hasShape }

  /// Each `REDACTED` in it is a slot, but for a stand-in.
  mutating func append(_ literal: String) {
    let pieces = literal.holds(Secrets.placeholder) ? literal.components(separatedBy: Secrets.placeholder) : [literal]
    texts[slots.count] += pieces[0]
    for piece in pieces.dropFirst() {
      if SecretValue.standIn(in: Secrets.placeholder + piece.prefix(5)) == nil {
        append(.secret)
        texts[slots.count] = piece
      } else {
        texts[slots.count] += Secrets.placeholder + piece
      }
    }
  }

  mutating func append(_ slot: RequestSlot) {
    slots.append(slot)
    texts.append("")
  }

  /// What each slot stands for, or nil if the text around them differs. Each takes as little as it can.
  func values(in other: RequestText.Field) -> [String]? {
    if takesAnything { return [other.value] }
    let text = ScannedText(other.value)
    guard other.kind == field.kind, text.has(texts[0], at: 0) else { return nil }
    lazy var shapes = Dictionary(MadeUpShape.ranges(in: text).map { ($0.lowerBound, $0.upperBound) }) { $1 }
    var done = texts[0].utf8.count
    var values: [String] = []
    for (index, slot) in slots.enumerated() {
      let next = texts[index + 1]
      let found: Int? =
        index == slots.count - 1
        ? text.count - next.utf8.count : (slot.hasShape ? shapes[done] : nil) ?? text.index(of: next, from: done)
      guard let end = found, end >= done, text.has(next, at: end) else { return nil }
      values.append(text.string(done..<end))
      // A parameter's secret ends where the next parameter begins.
      if case .secret = slot.kind, texts[index].hasSuffix("="), values[index].holds("&") { return nil }
      done = end + next.utf8.count
    }
    return done == text.count ? values : nil
  }
}
