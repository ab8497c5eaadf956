import Foundation

/// Compares what a server says now with what was recorded, in status and in the shape of JSON. It writes nothing.
package struct Drift {
  private struct Reply {
    /// Nil if none came.
    let status: Int?
    let isEmpty: Bool
    let json: JSONTree?

    /// - Parameter type: A server may give JSON another, but a text that is a number is no JSON.
    init(status: Int?, type: String? = nil, body: Data = Data()) {
      self.status = status
      isEmpty = body.isEmpty
      let looksLikeJSON = MediaType.startsLikeJSON(body) && EventFraming(contentType: type) == nil
      json = MediaType.fileExtension(for: type) == "json" || looksLikeJSON ? try? JSONTree(body, name: "") : nil
    }

    /// Whether a client goes on to ask again, so that another run may not meet it.
    var isPassing: Bool { status.map { $0 == 202 || Exchange.isTrouble(status: $0) } ?? true }
  }

  /// One for each difference.
  package private(set) var lines: [String] = []
  /// The requests that have no recording to be compared with.
  package private(set) var unrecorded: [RequestKey] = []

  /// - Parameter tapes: In the order of their first requests. For a test's folder, they are all that the test got.
  package init(of tapes: [Tape], in area: Transaction.Area, of root: FixtureRoot, rules: KeyRules) throws {
    var chooser = PathChooser(root: root, rules: rules)
    var own = try tapes.map { try chooser.files(for: $0.key, in: area) }
    // Once ids have moved on, one that the recording has too is there by chance.
    let outlines = tapes.map { [$0.key.method] + Self.outline(of: $0.key.url) }
    let moved = Set(
      own.indices.filter { area.isTest && own[$0].isEmpty && outlines[$0].contains("") }.map { outlines[$0] })
    for index in own.indices where moved.contains(outlines[index]) { own[index] = [] }
    var unclaimed = try area.isTest ? Self.recordings(in: root.path + "/" + area.prefix, but: own.flatMap { $0 }) : []
    for (tape, files) in zip(tapes, own) {
      let stored =
        try !files.isEmpty
        ? files : Self.take(nearest: tape.key, from: &unclaimed) ?? chooser.files(for: tape.key, in: .hosts)
      guard !stored.isEmpty else {
        unrecorded.append(tape.key)
        continue
      }
      let ordered = stored.sorted { ($0.name.variant, $0.name.position) < ($1.name.variant, $1.name.position) }
      let live = try tape.takes.flatMap(\.replies).compactMap(Self.reply(of:))
      let changes = Self.changes(from: try ordered.compactMap(Self.reply(in:)), to: live, areAll: area.isTest)
      lines += changes.map { Wording.printable("\(tape.key): \($0) (\(root.relativePath(of: ordered[0].path)))") }
    }
  }

  /// A test's files by request, in the order in which they were recorded.
  private static func recordings(in folder: String, but claimed: [FixtureFile]) throws -> [[FixtureEntry]] {
    let (root, taken) = (FixtureRoot(path: folder), Set(claimed.map(\.path)))
    let entries = Dictionary(try root.entries().map { ($0.relativePath, $0) }) { $1 }
    var (groups, places): ([[FixtureEntry]], [String: Int]) = ([], [:])
    for row in try RecordingList.at(root.path)?.rows ?? [] {
      guard let entry = entries[row.path], !taken.contains(entry.file.path) else { continue }
      let request = entry.file.sequenceName(variant: 1)
      if places.updateValue(places[request] ?? groups.count, forKey: request) == nil { groups.append([]) }
      groups[places[request] ?? 0].append(entry)
    }
    return groups
  }

  /// A server hands out new ids, and the requests that carry them are then not the recorded ones.
  private static func take(nearest key: RequestKey, from groups: inout [[FixtureEntry]]) -> [FixtureFile]? {
    let wanted = outline(of: key.url)
    let distances: [(count: Int, index: Int)] = groups.prefix(200).enumerated().compactMap { index, group in
      guard let url = group[0].url, group[0].file.method == key.method, url.folders.count == key.url.folders.count,
        [key.url.origin, key.alias].contains(url.origin),
        group[0].file.name.label == key.body.label
      else { return nil }
      return (zip(outline(of: url), wanted).count { $0 != $1 }, index)
    }
    return distances.min { $0 < $1 }.map { groups.remove(at: $0.index).map(\.file) }
  }

  /// Its segments, less those that may be ids.
  private static func outline(of url: NormalizedURL) -> [String] {
    (url.folders + [url.leaf]).map { isID($0) ? "" : $0 }
  }

  /// Nil if the client left first. A slot may be any value, as a null may.
  private static func reply(of exchange: Exchange) throws -> Reply? {
    if case .unanswered(let code) = exchange.ending {
      return code == .cancelled ? nil : Reply(status: nil)
    }
    var body = exchange.body
    if exchange.echo != nil {
      body = Data(try SlotText(String(decoding: body, as: UTF8.self), name: "").texts.joined(separator: "null").utf8)
    }
    return Reply(status: exchange.status, type: exchange.headers["Content-Type"], body: body)
  }

  private static func reply(in file: FixtureFile) throws -> Reply? {
    let loaded = try file.load()
    if let script = loaded.side.script, script.withholdsReply {
      return script.hangs ? nil : Reply(status: nil)
    }
    let reply = loaded.recipe?.sample("null") ?? loaded.reply
    let isSmall = reply.body.length ?? 0 <= JSONTree.sizeLimit
    return Reply(
      status: reply.status, type: reply.headers["Content-Type"], body: isSmall ? try reply.body.stored() : Data())
  }

  /// - Parameter areAll: Whether the new replies are of a whole run, as the old ones are.
  private static func changes(from old: [Reply], to new: [Reply], areAll: Bool) -> [String] {
    guard !old.isEmpty, !new.isEmpty else { return [] }
    let (before, after) = (statuses(of: old), statuses(of: new))
    guard areAll ? before == after : new.allSatisfy({ reply in old.contains { $0.status == reply.status } }) else {
      let words = [before, after].map { $0.map { $0.map(String.init) ?? "no reply" }.joined(separator: ", ") }
      return ["the status was \(words[0]), and is \(words[1])"]
    }
    var lines: [String] = []
    for status in after {
      let (left, right) = (old.filter { $0.status == status }, new.filter { $0.status == status })
      // A poll takes other steps each time, and ends the same.
      let pairs = [(left, right)] + (areAll ? [(Array(left.suffix(1)), Array(right.suffix(1)))] : [])
      lines += pairs.flatMap(shapeChanges)
    }
    return Set(lines).sorted()
  }

  private static func statuses(of replies: [Reply]) -> [Int?] {
    (replies.dropLast().filter { !$0.isPassing } + replies.suffix(1)).reduce(into: []) { statuses, reply in
      if statuses.last != .some(reply.status) { statuses.append(reply.status) }
    }
  }

  /// Such as `17`, a date, a UUID or `cus_NffrFeUfNV2Hib`, and unlike `iso_3166_1`.
  private static func isID(_ key: String) -> Bool {
    let isNumeric = key.utf8.first?.isDigit == true && key.utf8.count(where: \.isDigit) * 3 > key.utf8.count
    return isNumeric || SecretValue.isLongAndRandom(key)
  }

  private static func shapeChanges(from old: [Reply], to new: [Reply]) -> [String] {
    let (before, after) = (old.compactMap(\.json), new.compactMap(\.json))
    guard !before.isEmpty else { return [] }
    guard !after.isEmpty else { return [new.allSatisfy(\.isEmpty) ? "the body is empty" : "the body is JSON no more"] }
    guard let oldShape = JSONShape(before, isID: isID), let newShape = JSONShape(after, isID: isID) else {
      return ["it has too many fields to compare"]
    }
    return newShape.losses(since: oldShape)
  }
}
