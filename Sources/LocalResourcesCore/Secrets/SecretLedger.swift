import Foundation

/// What one run that writes fixtures knows of secrets by value: those that it has sent, and those that replies have
/// handed out, with the stand-ins that take their place on disk. It lives in memory only.
package final class SecretLedger: Sendable {
  private struct State {
    /// A short value stands with its name, since `1` means something else in each place.
    var standIns: [String: String] = [:]
    var usedNames: [String: String] = [:]
    /// The longer mark of the first credential that had each mark.
    var longMarks: [String: String] = [:]
    /// Known from a capture's later requests, and so not sent yet.
    var upcoming: Set<String> = []
    /// Known for secrets only after a request had sent them as something else, and so with no stand-in.
    var late: Set<String> = []
    var blanked: Set<String> = []
    var unsaid: [String] = []

    mutating func noteBlanked(_ name: String) { if blanked.insert(name.lowercased()).inserted { unsaid.append(name) } }
  }

  /// For messages.
  package static let environment: SecretLedger = .init(knowing: SentSecret.all(in: .process))

  private static let standInLimit: Int = 100_000
  private static let translatedLimit: Int = 16 << 20

  private let known: KnownValues = .init()
  private let state: Synchronized<State> = .init(State())

  package init(knowing secrets: [SentSecret] = []) { learn(secrets) }

  package func learn(_ sent: [SentSecret]) {
    state.withLock { state in
      for secret in sent {
        if secret.place == .query || secret.place == .body { state.noteBlanked(secret.name) }
        state.upcoming.remove(secret.value)
        guard secret.kind != .signature, secret.isSearched, !known.contains(secret.value) else { continue }
        for spelling in secret.spellings { known.add(spelling, named: secret.name) }
      }
    }
  }

  /// For a capture, where a reply may hand out under a harmless name what a later request sends as a credential.
  package func foresee(_ sent: [SentSecret]) {
    let news = sent.filter { !known.contains($0.value) }
    learn(news)
    state.withLock { $0.upcoming.formUnion(news.flatMap(\.spellings)) }
  }

  /// Looks for the values that have been learnt since the last call in what was seen before, and makes sure that
  /// ``scrubbed(_:)`` takes them out.
  /// - Parameter found: Is told of each place in turn. It gives the label of the reply there, or nil for a request.
  package func searchForNews(in earlier: () throws -> Data, found: (_ place: Int) -> String?) rethrows {
    guard let news = known.takeNews() else { return }
    _ = ScannedText.edit(try earlier(), find: news.find) { finding, text, place in
      let value = SecretValue.unescaped(text)
      // What was sent before any reply had it is the app's own, and will be the same on replay.
      if let label = found(place), !state.withLock({ $0.late.contains(value) }) {
        _ = replacement(for: text, named: finding.name, label: label, adoptsKnown: true)
      } else {
        state.withLock { _ = $0.late.insert(value) }
      }
      return nil
    }
  }

  /// `mark`, unless another credential has had it.
  func distinct(_ mark: String, in place: String, or longMark: String) -> String {
    state.withLock { state in
      let first = state.longMarks[place + mark] ?? longMark
      state.longMarks[place + mark] = first
      return first == longMark ? mark : longMark
    }
  }

  /// What the app will hold on replay in place of a value that a recorded reply handed out.
  func standIn(for value: String, named name: String) -> String? {
    state.withLock { $0.standIns[Self.entry(for: value, named: name)] }
  }

  /// `text` as the app will send it on replay.
  func withStandIns(_ text: Data) -> Data { replacingKnownValues(in: text) { $0.standIns[$1] } }

  package func withStandIns(_ text: String) -> String { String(decoding: withStandIns(Data(text.utf8)), as: UTF8.self) }

  /// A redacted body or header, less what has turned out to be a secret since.
  func scrubbed(_ data: Data, isText: Bool) -> Data {
    func scrub(_ text: Data) -> Data {
      replacingKnownValues(in: text, keepsLength: !isText) {
        $0.standIns[$1] ?? ($0.late.contains($1) ? Secrets.placeholder : nil)
      }
    }
    guard hasReplacements else { return data }
    return isText ? JWT.rewritingClaims(in: scrub(data), scrub) : scrub(data)
  }

  func scrubbed(_ text: Data) -> Data { scrubbed(text, isText: true) }

  private var hasReplacements: Bool { state.withLock { !$0.standIns.isEmpty || !$0.late.isEmpty } }

  private func replacingKnownValues(
    in text: Data, keepsLength: Bool = false, by replacement: (State, String) -> String?
  )
    -> Data
  {
    guard hasReplacements else { return text }
    return ScannedText.edit(text, find: known.find) { _, value, _ in
      state.withLock { replacement($0, SecretValue.unescaped(value)) }.map {
        keepsLength ? Self.fitting($0, to: value) : $0
      }
    }
  }

  /// A binary format may have stated the length.
  private static func fitting(_ blank: String, to value: String) -> String {
    String((blank + String(repeating: "X", count: value.utf8.count)).prefix(value.utf8.count))
  }

  /// The request that the app will make on replay, when it holds stand-ins. Nil if that is this very request.
  package func asOnReplay(_ request: HTTPRequest) -> HTTPRequest? {
    guard state.withLock({ !$0.standIns.isEmpty }) else { return nil }
    var result = request
    result.url = URL(string: withStandIns(request.url.absoluteString)) ?? request.url
    result.headers = HTTPHeaders(request.headers.fields.map { HTTPHeaders.Field($0.name, withStandIns($0.value)) })
    if request.body.count <= Self.translatedLimit { result.body = withStandIns(request.body) }
    return result.url == request.url && result.headers == request.headers && result.body == request.body ? nil : result
  }

  /// `text` with no credential that is known by its value.
  package func withoutKnownValues(_ text: String) -> String {
    Set(knownValues(in: text)).sorted { $0.utf8.count > $1.utf8.count }.reduce(text) {
      $0.replacingAll($1, with: Secrets.placeholder)
    }
  }

  package func holdsKnownValue(_ data: Data) -> Bool {
    var isFound = false
    _ = ScannedText.edit(data, find: known.find) { _, _, _ in
      isFound = true
      return nil
    }
    return isFound
  }

  /// Those of the known credentials that are in `text`.
  func knownValues(in text: String) -> [String] {
    let scanned = ScannedText(text)
    return known.find(in: scanned).map { scanned.string($0.range) }
  }

  /// A reply as it may be stored.
  /// - Parameters:
  ///   - fixture: What its stand-ins are named after. Without it every secret is plainly blanked.
  ///   - isMadeUp: Such a value is none, whatever its name.
  package func redact(
    _ headers: HTTPHeaders, body: Data, urlExtension: String?, fixture: String?, secrets: Secrets,
    isMadeUp: (String) -> Bool = { _ in false }
  ) -> (headers: HTTPHeaders, body: Data) {
    var counts: [String: Int] = [:]
    func hide(_ name: String, _ value: String) -> String {
      guard !SecretValue.isBlanked(value), !isMadeUp(value) else { return value }
      counts[name, default: 0] += 1
      let blank = replacement(
        for: value, named: name, label: fixture.map { "\($0) \(name) \(counts[name] ?? 0)" },
        isSearched: SentSecret.isWorthSearching(value, named: name, secrets: secrets), keepsShape: secrets.weighsValues)
      guard secrets.weighsValues else { return blank }
      return JWT.rewritingClaims(in: blank) {
        SecretSearch(secrets: secrets, known: known).redact($0, replacement: hide)
      }
    }
    func hide(_ finding: Finding, _ value: String) -> String {
      guard finding.kind != .text else { return hide(finding.name, value) }
      state.withLock { $0.noteBlanked(finding.name) }
      return SecretSearch(secrets: secrets).blank(finding, value)
    }
    func redact(_ headers: HTTPHeaders) -> HTTPHeaders {
      let search = SecretSearch(secrets: secrets, known: known)
      return HTTPHeaders(
        headers.fields.map { secrets.redact($0, value: hide) { search.redact($0, replacement: hide) } })
    }
    let knownBefore = known.count
    let cleanHeaders = redact(headers)
    guard var search = secrets.search(for: body, contentType: headers["Content-Type"], urlExtension: urlExtension)
    else {
      guard secrets.weighsValues, known.count > 0 else { return (cleanHeaders, body) }
      return (
        cleanHeaders,
        ScannedText.edit(body, find: known.find) { finding, value, _ in
          Self.fitting(hide(finding.name, value), to: value)
        }
      )
    }
    search.known = known
    let cleanBody = search.redact(body, replacement: hide)
    guard known.count != knownBefore else { return (cleanHeaders, cleanBody) }
    // What was found by its name in one place may stand in another under none.
    return (redact(cleanHeaders), search.redact(cleanBody, replacement: hide))
  }

  /// The names that have been blanked since the last call. None comes twice.
  package func takeBlankedNames() -> [String] {
    state.withLock { state in
      defer { state.unsaid = [] }
      return state.unsaid
    }
  }

  /// Says what was blanked, with the line that would undo it.
  package static func notice(ofBlanking names: some Collection<String>) -> String? {
    guard !names.isEmpty else { return nil }
    let shown = names.sorted().prefix(20).map { Wording.printable(NameText.decoded($0)) }
    return
      "blanked \(shown.joined(separator: ", "))\(names.count > 20 ? " and more" : ""). To store what is no secret, put "
      + "\"keep\": [\(shown.map(JSONScanner.quoted).joined(separator: ", "))] in fixtures.config.json."
  }

  private func replacement(
    for escaped: String, named name: String, label: String?, isSearched: Bool = true, keepsShape: Bool = true,
    adoptsKnown: Bool = false
  ) -> String {
    let value = SecretValue.unescaped(escaped)
    let entry = Self.entry(for: value, named: name)
    let openStart = keepsShape ? SecretValue.openStart(of: escaped) : SecretValue.claims(ofJWT: escaped) ?? ""
    return state.withLock { state in
      state.noteBlanked(name)
      if let known = state.standIns[entry] { return known }
      let wasSent =
        known.contains(value) && !state.upcoming.contains(value) && value.utf8.count >= SecretValue.searchedLength
      if isSearched && value.utf8.count >= SecretValue.searchedLength {
        let secret = SentSecret(place: .body, name: name, value: value)
        for spelling in [escaped] + secret.spellings { known.add(spelling, named: name) }
      }
      guard let label, adoptsKnown || !wasSent, state.standIns.count < Self.standInLimit else {
        return openStart + Secrets.placeholder
      }
      let marks: some Sequence<String> = (0..<8).lazy.map { Digest.mark(of: "\($0) \(label)") }
      let mark = marks.first { state.usedNames[$0] ?? label == label } ?? Digest.mark(of: label)
      state.usedNames[mark] = label
      let standIn = SecretValue.standIn(for: escaped, mark: mark, keepsShape: keepsShape)
      if keepsShape && UUID(uuidString: value) != nil {
        state.standIns[value.uppercased()] = standIn.uppercased()
        state.standIns[value.lowercased()] = standIn
      }
      state.standIns[entry] = state.standIns[entry] ?? standIn
      return state.standIns[entry] ?? standIn
    }
  }

  private static func entry(for value: String, named name: String) -> String {
    value.utf8.count >= 6 ? value : name.lowercased() + "=" + value
  }
}
