import Foundation

/// What a `.request` file says of the requests that its fixture answers. docs/made-up-values.md has the rules.
final class RequestDescription: Sendable {
  /// In bytes. Indenting and escapes make a file larger than its body.
  static let sizeLimit: Int = 16 << 20

  let url: NormalizedURL
  /// One for each field, most of them with no slot.
  let patterns: [ValuePattern]
  /// The places that have slots.
  let mask: Set<String>
  /// All that is literal.
  let signature: String
  /// What it shares with the descriptions that differ only in the names of their slots.
  let skeleton: String
  /// Those of all its slots, in one text to sort by.
  let names: String
  /// The names of its `new` slots.
  let newNames: [String]
  let marks: [String]
  /// That of the one body that it describes. Nil if it has a slot in braces.
  let selector: BodySelector?
  private let slotted: [ValuePattern]
  private let openQuery: [QueryItem]

  /// Nil for the file of an earlier format, or of a large body, which only shows its request to people.
  /// - Parameter comparesPath: Usually the file's place says what the path is, and only slots in it count.
  init?(_ text: String, name: String, rules: KeyRules, comparesPath: Bool = true) throws {
    guard let rest = try Formats.describedRequest(in: text, name: name) else { return nil }
    let cut = try SlotText(rest, name: name, firstLine: 2)
    var slots = try cut.slots.map { slot in try slot.explaining { try RequestSlot(slot.words) } }
    for (number, index) in slots.indices.filter({ slots[$0].name == nil && slots[$0].hasShape }).enumerated() {
      slots[index].name = "now.\(number + 1)"
    }
    // A number may stand anywhere, so the text is read by the very rules that read a request.
    var lead = "8675309421"
    while rest.holds(lead) { lead += "7" }
    var marked = cut.texts[0]
    for (number, text) in cut.texts.dropFirst().enumerated() { marked += "\(lead)\(10_000_000 + number)\(text)" }
    let (request, url) = try Self.request(in: marked, name: name, rules: rules)
    guard !url.origin.description.holds(lead), !request.fields.contains(where: { $0.place.holds(lead) }) else {
      throw FixtureError("\(name): a slot stands in a host or a field's name. Put it in a value, or use \"aliases\".")
    }
    self.url = url
    openQuery = url.query.filter { $0.value != Secrets.placeholder }.map(\.meaning)
    patterns = request.fields.map { Self.pattern(for: $0, lead: lead, slots: slots) }
    slotted = patterns.filter { !$0.slots.isEmpty }
    mask = Set(slotted.map(\.field.place) + (comparesPath ? [RequestText.wholePath] : []))
    signature = request.split(at: mask).signature
    let outlines: [[String]] = slotted.map { $0.texts + $0.slots.map(\.skeleton) }
    skeleton = Digest.of(signature + outlines.map { $0.joined(separator: "\n") }.joined())
    let all = slotted.flatMap(\.slots).compactMap(\.name)
    names = all.joined(separator: " ")
    newNames = all.filter { SlotKind(ofName: $0) == .new }
    marks = slots.compactMap(\.mark)
    let isBare = request.headAndBody.count == 1
    selector = !slots.isEmpty ? nil : isBare ? .empty : .digest(Digest.of(request.headAndBody))
  }

  /// The text without what differs between recordings of one request: the values of its times, the marks of its ids, and what came before it.
  static func lastingText(_ text: String) -> String {
    guard text.holds("{{n"), let cut = try? SlotText(text, name: "") else { return text }
    return zip(cut.slots, cut.texts.dropFirst()).reduce(into: cut.texts[0]) { result, pair in
      let words = pair.0.words.pieces(separatedBy: " ").prefix { $0.utf8.first?.isDigit != true }
        .filter { $0 != RequestSlot.knownWord && $0 != "ulid" }
      result += "{{\(words.joined(separator: " "))}}" + pair.1
    }
  }

  /// Whether it says just what the key does.
  func isJustFor(_ key: RequestKey) -> Bool {
    (key.body.selector == .any ? .empty : key.body.selector) == selector
      && (openQuery == key.url.query || openQuery == key.url.query.map(\.meaning))
  }

  func compares(_ field: RequestText.Field) -> Bool { field.counts(under: mask) }

  /// - Parameter fields: The request's, at the places of the ``mask``. Its signature must be this one's.
  func fit(_ fields: [RequestText.Field], of sent: SentRequest, bindings: SlotBindings.State) -> Fit? {
    var fit = Fit(skeleton: skeleton, places: mask.subtracting([RequestText.wholePath]))
    let isFitting = zip(slotted, fields).allSatisfy { fit.add($1, as: $0, of: sent, bindings: bindings) == nil }
    return isFitting ? fit : nil
  }

  private static func request(in text: String, name: String, rules: KeyRules) throws -> (RequestText, NormalizedURL) {
    let lines = TextFile.lines(of: text)
    let start = lines.firstIndex { !$0.trimmed.isEmpty } ?? 0
    let (method, address) = (lines.isEmpty ? "" : lines[start]).trimmed.cut(at: " ")
    guard HTTPHeaders.isToken(method), let whole = NormalizedURL(text: address?.trimmed ?? "") else {
      throw FixtureError("\(name), line \(start + 2): this needs a method and a URL, as in `GET https://example.com/`.")
    }
    let head = lines.dropFirst(start + 1).prefix { !$0.trimmed.isEmpty }
    let fields = try head.indices.map { index in
      guard let field = HTTPHeaders.Field(line: head[index]) else {
        throw FixtureError("\(name), line \(index + 2): this is no header. Put a blank line before the body.")
      }
      return "\(field.name.lowercased()): \(field.value)\n"
    }
    let written = Data(lines[head.endIndex...].joined(separator: "\n").trimmed.utf8)
    if !written.isEmpty && CanonicalJSON.mayStart(written) {
      _ = try JSONTree(written, name: name, firstLine: head.endIndex + 3)
    }
    let canonical = CanonicalBody(written, headers: HTTPHeaders(), rules: rules.literal)
    let url = whole.with(query: rules.literal.significant(whole.query))
    let body = canonical.isOpaque ? written : canonical.text
    return (RequestText(method: method.uppercased(), url: url, head: fields.joined(), body: body), url)
  }

  private static func pattern(for field: RequestText.Field, lead: String, slots: [RequestSlot]) -> ValuePattern {
    var pattern = ValuePattern(field: field)
    // As it is searched.
    let value = field.value.replacingAll("\0", with: " ")
    let pieces = value.holds(lead) ? value.components(separatedBy: lead) : [value]
    pattern.append(pieces[0])
    for piece in pieces.dropFirst() {
      // An escape can spell the lead too.
      guard let number = Int(piece.prefix(8)), slots.indices.contains(number - 10_000_000) else {
        pattern.append(lead + piece)
        continue
      }
      pattern.append(slots[number - 10_000_000])
      pattern.append(String(piece.dropFirst(8)))
    }
    return pattern
  }
}

extension RequestText.Field {
  fileprivate func counts(under mask: Set<String>) -> Bool {
    !isInPath || mask.contains(place) || mask.contains(RequestText.wholePath)
  }
}

extension RequestText {
  /// In a mask, it makes the literal segments of the path count.
  fileprivate static let wholePath: String = "path"

  /// The fields at the places of a mask, and one text for all the rest.
  func split(at mask: Set<String>) -> (signature: String, masked: [Field]) {
    var signature = method
    var masked: [Field] = []
    var maskedUntil = 0
    for field in fields where field.range.lowerBound >= maskedUntil && field.counts(under: mask) {
      signature += "\0" + field.place
      if mask.contains(field.place) {
        masked.append(field)
        maskedUntil = field.range.upperBound
      } else {
        signature += "\0\(field.kind.rawValue) \(field.value.utf8.count) " + field.value
      }
    }
    return (signature, masked)
  }
}
