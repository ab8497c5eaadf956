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
  }

  private static let oauthValues: Set<String> = ["state", "nonce", "code_challenge"]
  private static let oauthSigns: Set<String> = ["response_type", "client_id", "code_challenge"]
  private static let oauth1Values: Set<String> = ["oauth_nonce", "oauth_timestamp", "oauth_signature"]

  /// The names of their fields, to tell the user.
  package private(set) var fieldNames: Set<String> = []
  /// JSON-RPC's ids, as JSON, with the names of their slots.
  private(set) var callIDs: [String: String] = [:]
  /// The slots that stand for a whole field, by its place.
  private var byPlace: [String: String] = [:]
  /// By value, in lower case.
  private var entries: [String: Entry] = [:]
  private var words: [String] = []
  private let bindings: SlotBindings

  package init(bindings: SlotBindings = SlotBindings()) { self.bindings = bindings }

  /// Decides as the request starts, since its own reply may echo them. Their names are taken for good.
  package init(in key: RequestKey, ledger: SecretLedger) {
    bindings = key.sent?.bindings ?? SlotBindings()
    guard let sent = key.sent, let request = BlankedRequest(key, ledger: ledger) else { return }
    let known = bindings.state.current
    var fresh: [String] = []
    var timeCount = 0
    let signIns = Set(request.fields.filter { Self.oauthSigns.contains($0.name) }.map(\.place.parentPath))
    let asksToSignIn = request.fields.contains {
      ["response_type", "redirect_uri", "code_challenge"].contains($0.name) || ($0.isInPath && $0.value == "authorize")
    }
    let calls = Set(request.fields.filter { $0.name == "jsonrpc" }.map(\.place.parentPath))
    for (field, value) in zip(request.fields, request.values) where value != Secrets.placeholder {
      let label = String(field.name.filter { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "_") }.prefix(32))
      func add(_ text: String, as kind: String, details: [String] = []) {
        fieldNames.insert(field.name)
        guard entries[text.lowercased()] == nil else { return }
        let name = known.names[text.lowercased()].flatMap { kind == "now" && !details.isEmpty ? nil : $0 }
        entries[text.lowercased()] = Entry(name: name ?? "\(kind).\(label)", value: text, details: details)
        if name == nil { fresh.append(text.lowercased()) }
        if kind == "any" { words.append(text) }
      }
      if Self.isCallID(field, among: calls), let json = request.text.json(of: field) {
        callIDs[json] = callIDs[json] ?? "any.\(callIDs.count + 1)"
        byPlace[field.place] = callIDs[json]
        fieldNames.insert(field.name)
        continue
      }
      if Self.oauth1Values.contains(field.name) {
        byPlace[field.place] = "any"
        continue
      }
      let isInSignIn = asksToSignIn && signIns.contains(field.place.parentPath)
      let isOAuths =
        isInSignIn && Self.oauthValues.contains(field.name) && value.utf8.count >= SlotBindings.shortestWord
      for word in isOAuths ? [value] : known.words.filter(value.holds) { add(word, as: "any") }
      let scanned = ScannedText(isOAuths ? "" : value)
      for text in MadeUpShape.ranges(in: scanned).map(scanned.string) {
        let isBound = known.names[text.lowercased()] != nil
        if let offset = sent.offset(ofTime: text, named: field.isInPath ? "" : field.name) {
          add(text, as: "now", details: (Moment.word(for: offset).map { [$0] } ?? []) + [text])
        } else if isBound || (!known.given.contains(text.lowercased()) && sent.isNew(text, named: field.name)) {
          // An id that only rides along, as a device's does, may come first in either of two requests that race.
          let isCreated = known.written[text.lowercased()].map { $0 || field.isInPath } == true
          add(
            text, as: "new", details: isCreated ? [RequestSlot.knownWord] : MadeUpShape(text) == .ulid ? ["ulid"] : [])
        }
      }
    }
    // An id in a header is no part of the request's description, but it is no more the server's for being echoed.
    for field in sent.request.headers.fields { _ = sent.isNew(field.value, named: field.name) }
    guard !fresh.isEmpty else { return }
    // What a read sends is not kept by the server, so only its own reply can echo it.
    for id in fresh where sent.request.isSafe && entries[id]?.name.hasPrefix("now.") == true {
      entries[id]?.isNamed = false
    }
    name(fresh, after: Digest.mark(of: RequestDescription.lastingText(request.written(with: self))))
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
    if let name = byPlace[place] { return [ByteEdit(0..<value.utf8.count, "{{\(name)}}")] }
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
      guard let name = entries[folded]?.name ?? known.names[folded] else {
        if evidence.wasMadeUp(value) { bindings.state.withLock { _ = $0.given.insert(folded) } }
        continue
      }
      let isAsSent = value == (known.values[name]?.text ?? value) || name.hasPrefix("now.")
      edits.append(ByteEdit(range, "{{\(name)\(isAsSent ? "" : value == folded ? " lower" : " upper")}}"))
    }
    return edits.sorted { ($0.range.lowerBound, $1.range.count) < ($1.range.lowerBound, $0.range.count) }
  }

  /// For a write, once it has had its reply.
  func noteWritten(reply: String) {
    bindings.state.withLock { state in
      for (id, entry) in entries where entry.name.hasPrefix("new.") {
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

  private func occurrences(in text: ScannedText) -> [(range: Range<Int>, entry: Entry)] {
    let ranges = words.flatMap(text.ranges(of:)) + MadeUpShape.ranges(in: text)
    return ranges.sorted { ($0.lowerBound, $1.count) < ($1.lowerBound, $0.count) }.compactMap { range in
      entries[text.string(range).lowercased()].map { (range, $0) }
    }
  }

  /// A name has the mark of its request, so that it is the same in every recording, and in no other request's.
  private mutating func name(_ fresh: [String], after mark: String) {
    bindings.state.withLock { state in
      var counts: [String: Int] = [:]
      for id in fresh {
        guard let entry = entries[id], entry.isNamed else { continue }
        let (stem, isTime) = (entry.name + "-" + mark, entry.name.hasPrefix("now."))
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
