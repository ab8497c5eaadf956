import Foundation

/// The replies that one key got, sorted into variants and sequences. This is the one step from exchanges to what files
/// hold, for tests, `serve` and `import` alike, and it touches neither disk nor network.
package struct Tape: Sendable {
  /// One variant.
  package struct Take: Sendable {
    package var conditions: Conditions?
    /// Those that have not been stored yet.
    package var replies: [Exchange] = []
    /// How many have been stored.
    package private(set) var storedCount: Int = 0
    /// The last reply again. It is stored only once a different one follows, since the last repeats anyway.
    package var repeats: Exchange?
    fileprivate var last: (outline: Exchange.Outline, headers: HTTPHeaders, unmarked: [String])?

    package mutating func noteStored() {
      storedCount += replies.count
      replies = []
    }
  }

  /// A reply as its files hold it.
  package struct StoredForm {
    let headers: HTTPHeaders
    let body: Data
    /// The `Fixture-*` lines that make replay give what was seen.
    let lines: [String]
  }

  package let key: RequestKey
  package var takes: [Take] = []
  /// The request headers that differed where nothing else explains a new reply.
  package private(set) var suspectHeaders: Set<String> = []
  /// Whether a sequence holds the replies to requests that differ, and that only their order tells apart.
  private(set) var mixesRequests: Bool = false
  /// Each list of the headers that some of the takes depend on.
  private var varyings: [[String]] = []
  /// The takes by their conditions, and by the very credentials of their requests, passwords included.
  private var places: [Conditions: Int] = [:]
  private var refusals: Int = 0

  package init(key: RequestKey) { self.key = key }

  package mutating func add(_ exchange: Exchange, rules: KeyRules, ledger: SecretLedger) throws {
    let address = NameText.decoded(key.url.path + "?" + key.url.query.map(\.name).joined(separator: "&"))
    guard rules.secrets.keepsAll || ledger.knownValues(in: address).isEmpty else {
      throw FixtureError(
        "\(Wording.printable(ledger.withoutKnownValues(address))) was not recorded, since a credential would end up in a "
          + "file name. Send it as one path component or as a parameter's value, or stub the request.")
    }
    let place = try place(of: exchange, traits: RequestTraits(exchange.key, rules: rules, ledger: ledger))
    let (outline, headers) = (exchange.outline, exchange.key.headers)
    var take = Take()
    swap(&take, &takes[place])
    defer { takes[place] = take }
    guard take.last?.outline != outline else {
      if take.repeats == nil { take.repeats = exchange } else { take.repeats?.numbers += exchange.numbers }
      take.repeats?.isAfterWrite = exchange.isAfterWrite
      return
    }
    let new = [take.repeats, exchange].compactMap { $0 }
    guard take.storedCount + take.replies.count + new.count <= FixtureName.variantLimit else {
      throw Self.tooMany("replies", for: key)
    }
    if let before = take.last?.headers {
      let names = Set((before.fields + headers.fields).map { $0.name.lowercased() })
      suspectHeaders.formUnion(
        names.filter { Conditions.mayDecide(header: $0) && !rules.secrets.isSecret(header: $0) }
          .filter { before.values($0) != headers.values($0) })
    }
    if let before = take.last?.unmarked, before != exchange.unmarked { mixesRequests = true }
    take.replies += new
    take.repeats = nil
    take.last = (outline, headers, exchange.unmarked)
  }

  /// For a browser's capture, whose headers differ all the time. That matters only if its replies do.
  package var withoutNeedlessConditions: Tape {
    let replies = takes.flatMap(\.replies)
    let haveOneReply = takes.allSatisfy { $0.replies.count == 1 && $0.last?.outline == takes[0].last?.outline }
    let dependsOnRange = takes.contains { $0.conditions?.headers["range"] != nil }
    guard takes.count == 1 || haveOneReply, replies[0].status != 401, !dependsOnRange else { return self }
    var tape = self
    tape.takes = [takes[0]]
    tape.takes[0].conditions = nil
    let repeats = takes.dropFirst().flatMap(\.replies) + takes.compactMap(\.repeats)
    tape.takes[0].repeats = repeats.first
    tape.takes[0].repeats?.numbers = repeats.flatMap(\.numbers)
    return tape
  }

  /// - Parameter ledger: It may have learnt of a secret since the reply came.
  package static func storedForm(of reply: Exchange, ledger: SecretLedger) -> StoredForm {
    let type = reply.headers["Content-Type"]
    let isText = Secrets.isText(contentType: type, urlExtension: reply.key.url.fileExtension, start: reply.body)
    var body = ledger.scrubbed(reply.body, isText: isText)
    var lines = reply.numbers.count > 1 ? ["\(SideFile.repeatHeader): \(reply.numbers.count)"] : []
    if let echo = reply.echo {
      lines +=
        ["\(Recipe.templateHeader): yes"] + (echo.spacing.map { ["\(SideFile.layoutHeader): \($0.rawValue)"] } ?? [])
    }
    switch reply.ending {
    case .open: lines.append(ReplyScript.openLine)
    case .broken(let code): lines += ["Fixture-Cut: \(body.count) bytes", ReplyScript.line(for: code)]
    case .unanswered(let code): lines.append(ReplyScript.line(for: code))
    case .whole:
      guard reply.echo == nil, MediaType.fileExtension(for: type) == "json",
        let (text, spacing) = JSONSpacing.indenting(body)
      else {
        break
      }
      body = text
      lines.append("\(SideFile.layoutHeader): \(spacing.rawValue)")
    }
    let fields = reply.headers.fields.map { field in
      let clean = String(decoding: ledger.scrubbed(Data(field.value.utf8)), as: UTF8.self)
      return clean == field.value ? field : field.with(value: clean)
    }
    return StoredForm(headers: HTTPHeaders(fields), body: body, lines: lines)
  }

  private mutating func place(of exchange: Exchange, traits: RequestTraits) throws -> Int {
    // As for a refusal, these conditions tell one password from another.
    func exact(_ varying: [String]) -> Conditions { Conditions(traits, status: 401, varying: varying) }
    func stored(_ varying: [String]) -> Conditions { Conditions(traits, status: exchange.status, varying: varying) }
    let isRefusal = Conditions.isRefusal(exchange.status)
    defer { if stored([]).refusesCredential(status: exchange.status) { refusals += 1 } }
    for varying in varyings {
      guard let place = places[exact(varying)] ?? places[stored(varying)] else { continue }
      places[exact(varying)] = place
      return place
    }
    guard takes.count < FixtureName.variantLimit else { throw Self.tooMany("variants", for: key) }
    let varying = Set(Conditions.varying(in: exchange.headers) + (varyings.last ?? [])).sorted()
    if varying != varyings.last { varyings.append(varying) }
    var conditions = stored(varying)
    places[conditions] = takes.count
    places[exact(varying)] = takes.count
    if conditions.marksHeader && !isRefusal { conditions.earlierRefusals = refusals }
    takes.append(Take(conditions: conditions))
    return takes.count - 1
  }

  static func tooMany(_ what: String, for key: RequestKey) -> FixtureError {
    FixtureError("\(key) has had more than \(FixtureName.variantLimit) \(what), which is too many to record. Stub it.")
  }
}
