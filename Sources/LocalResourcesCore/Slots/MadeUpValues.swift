import Foundation

/// The values of one request that will be others on replay, and the slots that a recording has in their place.
package struct MadeUpValues: Sendable {
  private struct Entry {
    /// What a reply calls it.
    var name: String
    let value: String
    /// What follows its name in a request.
    var details: [String] = []
    /// Whether a request shows its name.
    var isNamed: Bool = true
    var kind: SlotKind? { SlotKind(ofName: name) }
  }

  private static let oauthValues: Set<String> = ["state", "nonce", "code_challenge"]
  /// Each of these marks a sign-in. So does a `client_id` beside a `redirect_uri`, or under `/authorize`.
  private static let oauthSigns: Set<String> = ["response_type", "code_challenge"]
  private static let oauth1Values: Set<String> = ["oauth_nonce", "oauth_timestamp", "oauth_signature"]

  /// The names of their fields, to tell the user.
  package private(set) var fieldNames: Set<String> = []
  /// JSON-RPC's ids, as JSON, with the names of their slots.
  private(set) var callIDs: [String: String] = [:]
  /// The slots that stand for a whole field, by its place.
  private var byPlace: [String: String] = [:]
  /// By value, in lower case.
  private var entries: [String: Entry] = [:]
  /// The keys of the entries that no earlier request has named.
  private var fresh: [String] = []
  /// The names of the headers that have an id, by that id.
  private var headers: [String: String] = [:]
  private var words: [String] = []
  private let bindings: SlotBindings

  package init(bindings: SlotBindings = SlotBindings()) { self.bindings = bindings }

  /// Decides as the request starts, since its own reply may echo them. Their names are taken for good.
  /// - Parameter references: By place, the text with slots that stands for a field which the caller knows to vary.
  package init(in key: RequestKey, ledger: SecretLedger, references: [String: String] = [:]) {
    byPlace = references
    bindings = key.sent?.bindings ?? SlotBindings()
    guard let sent = key.sent, let request = BlankedRequest(key, ledger: ledger) else { return }
    let signIns = Self.placesOfSignIns(in: request.fields)
    // A message's own id is among its references, and any other is the server's.
    let calls =
      key.url == MessageSlots.address ? [] : Set(request.fields.filter { $0.name == "jsonrpc" }.map(\.place.parentPath))
    for (field, value) in zip(request.fields, request.values)
    where value != Secrets.placeholder && byPlace[field.place] == nil {
      let isInSignIn = Self.oauthValues.contains(field.name) && signIns.contains(field.place.parentPath)
      if Self.isCallID(field, among: calls), let json = request.text.json(of: field) {
        callIDs[json] = callIDs[json] ?? "any.\(callIDs.count + 1)"
        byPlace[field.place] = callIDs[json].map { "{{\($0)}}" }
        fieldNames.insert(field.name)
      } else if Self.oauth1Values.contains(field.name) {
        byPlace[field.place] = "{{any}}"
      } else if isInSignIn && value.utf8.count >= SlotBindings.shortestWord {
        add(value, as: .any, in: field)
      } else {
        addValues(in: value, of: field, sent: sent, to: key.url)
      }
    }
    // An id in a header is no part of the request's description, but its own reply may echo it.
    for field in sent.request.headers.fields where sent.isNew(field.value, named: field.name) {
      headers[field.value] = field.name
    }
    guard !fresh.isEmpty else { return }
    // What a read sends is not kept by the server, so only its own reply can echo it.
    for id in fresh where sent.request.isSafe && entries[id]?.kind == .now {
      entries[id]?.isNamed = false
    }
    var timeCount = 0
    name(after: Digest.mark(of: RequestDescription.lastingText(request.written(with: self))))
    for (field, value) in zip(request.fields, request.values) where byPlace[field.place] == nil {
      for (_, entry) in occurrences(in: ScannedText(value)) where !entry.isNamed {
        timeCount += 1
        if !SlotBindings.isLocal(entry.name) { entries[entry.value.lowercased()]?.name = "now.\(timeCount)" }
      }
    }
  }

  var isEmpty: Bool { callIDs.isEmpty && bindings.state.withLock { $0.values.isEmpty } }

  /// The slots for a field's value, in order.
  func slots(in value: String, at place: String) -> [ByteEdit] {
    if let text = byPlace[place] { return [ByteEdit(0..<value.utf8.count, text)] }
    return occurrences(in: ScannedText(entries.isEmpty ? "" : value)).map { range, entry in
      ByteEdit(range, "{{\(([entry.isNamed ? entry.name : "now"] + entry.details).joined(separator: " "))}}")
    }
  }

  /// Whether it is one of these, or was made up for an earlier request.
  package func contains(_ value: String) -> Bool {
    entries[value.lowercased()] != nil || bindings.state.withLock { $0.names[value.lowercased()] != nil }
  }

  /// The slots for what a reply's text echoes, of this request and of earlier ones, in order.
  /// - Parameter isHeader: A header escapes its values by itself.
  func echoes(in bytes: [UInt8], evidence: Evidence, isHeader: Bool = false) -> [ByteEdit] {
    let known = bindings.state.current
    guard !entries.isEmpty || !known.values.isEmpty || evidence.hasMadeUpValues else { return [] }
    let text = bytes.withUnsafeBytes(ScannedText.init)
    var edits: [ByteEdit] = []
    for word in known.words {
      guard let name = known.names[word.lowercased()] else { continue }
      for (spelling, suffix) in [word.asURLComponent: isHeader ? "" : " url"].merging(
        [word: ""], uniquingKeysWith: { $1 })
      {
        edits += text.ranges(of: spelling).map { ByteEdit($0, "{{\(name)\(suffix)}}") }
      }
    }
    for range in MadeUpShape.ranges(in: text) {
      let value = text.string(range)
      let folded = value.lowercased()
      if let name = entries[folded]?.name ?? known.names[folded] {
        let isTime = SlotKind(ofName: name) == .now
        let isAsSent = isTime || value == known.values[name]?.text ?? value
        // An earlier request's day or second may be here by chance, and replay may ask for this reply first.
        let mayBeChance = isTime && entries[folded] == nil && Moment(value)?.isCoarse == true
        let respelling = isAsSent ? "" : value == folded ? " lower" : " upper"
        edits.append(ByteEdit(range, "{{\(name)\(mayBeChance ? " or " + value : respelling)}}"))
      } else if let header = headers[value] {
        edits.append(ByteEdit(range, "{{header.\(header) or \(value)}}"))
      } else if evidence.wasMadeUp(value) {
        bindings.state.withLock { _ = $0.given.insert(folded) }
      }
    }
    return edits.sorted { ($0.range.lowerBound, $1.range.count) < ($1.range.lowerBound, $0.range.count) }
  }

  /// For a write, once it has had its reply.
  func noteWritten(reply: String) {
    bindings.state.withLock { state in
      for (id, entry) in entries where entry.kind == .new {
        state.written[id] = state.written[id] == true || reply.holds("{{" + entry.name)
      }
    }
  }

  /// Whether it is the id of the one call or reply, or of one in a batch.
  static func isCallID(_ field: RequestText.Field, among calls: Set<String>) -> Bool {
    let parent = field.place.parentPath
    let isTop = parent == "/" || String(parent.dropFirst()).wholeNumber != nil
    return field.place.hasSuffix("/id") && isTop && calls.contains(parent) && field.kind != .container
  }

  private static func placesOfSignIns(in fields: [RequestText.Field]) -> Set<String> {
    let leadsBack = fields.contains { $0.name == "redirect_uri" || ($0.isInPath && $0.value == "authorize") }
    return Set(
      fields.filter { oauthSigns.contains($0.name) || (leadsBack && $0.name == "client_id") }.map(\.place.parentPath))
  }

  /// Those that an earlier request has brought in, and the ids and times that the evidence shows to be new.
  private mutating func addValues(
    in value: String, of field: RequestText.Field, sent: SentRequest, to url: NormalizedURL
  ) {
    for word in bindings.state.withLock({ $0.words }) where value.holds(word) { add(word, as: .any, in: field) }
    let scanned = ScannedText(value)
    for text in MadeUpShape.ranges(in: scanned).map(scanned.string) {
      let id = text.lowercased()
      let (isBound, isGiven, wasEchoed) = bindings.state.withLock {
        ($0.names[id] != nil, $0.given.contains(id), $0.written[id])
      }
      if let offset = sent.offset(ofTime: text, named: field.isInPath ? "" : field.name) {
        let place = "\(sent.request.method) \(field.isInPath ? "" : url.path) \(field.place) \(Int(offset))"
        let seconds = Moment(text)?.lag(at: offset, from: sent.clocks).flatMap { time, clock, lag in
          bindings.state.withLock { $0.nearTimes.seconds(of: time, lag: lag, in: place, at: clock) }
        }
        let details = [Moment.word(for: offset), seconds.map { $0 < 0 ? "\($0)s" : "+\($0)s" }, text]
        add(text, as: .now, in: field, details: details.compactMap { $0 })
      } else if isBound || (!isGiven && sent.isNew(text, named: field.name)) {
        // An id that only rides along, as a device's does, may come first in either of two requests that race.
        let isCreated = wasEchoed.map { $0 || field.isInPath } == true
        let details: [String] =
          switch MadeUpShape(text) {
          case _ where isCreated: [RequestSlot.knownWord]
          case .ulid: ["ulid"]
          case .uuid: [RequestSlot.mark(of: text)]
          case .time, nil: []
          }
        add(text, as: .new, in: field, details: details)
      }
    }
  }

  private mutating func add(_ text: String, as kind: SlotKind, in field: RequestText.Field, details: [String] = []) {
    let id = text.lowercased()
    fieldNames.insert(field.name)
    guard entries[id] == nil else { return }
    let label = String(field.name.filter { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "_") }.prefix(32))
    let name = kind == .now ? nil : bindings.state.withLock { $0.names[id] }
    entries[id] = Entry(
      name: name ?? "\(kind).\(label)", value: text, details: name?.hasPrefix("any.") == true ? [] : details)
    if name == nil { fresh.append(id) }
    if kind == .any { words.append(text) }
  }

  private func occurrences(in text: ScannedText) -> [(range: Range<Int>, entry: Entry)] {
    let ranges = words.flatMap(text.ranges(of:)) + MadeUpShape.ranges(in: text)
    return ranges.sorted { ($0.lowerBound, $1.count) < ($1.lowerBound, $0.count) }.compactMap { range in
      entries[text.string(range).lowercased()].map { (range, $0) }
    }
  }

  /// A name has the mark of its request, so that it is the same in every recording, and in no other request's.
  private mutating func name(after mark: String) {
    bindings.state.withLock { state in
      var counts: [String: Int] = [:]
      for id in fresh {
        guard let entry = entries[id], entry.isNamed else { continue }
        let (stem, isTime) = (entry.name + "-" + mark, entry.kind == .now)
        var name = stem
        repeat {
          counts[stem, default: 0] += 1
          name = counts[stem] == 1 ? stem : "\(stem)-\(counts[stem] ?? 0)"
        } while !isTime && state.values[name] != nil
        // Another request may have brought it in meanwhile.
        if !isTime, let taken = state.names[id] { name = taken }
        entries[id]?.name = name
        state.bind(name, to: BoundValue(text: entry.value), introducedBy: mark)
      }
    }
  }
}
