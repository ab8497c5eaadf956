import Foundation

/// A request, and the reply as it may be stored.
package struct Exchange: Sendable {
  package enum Ending: Sendable, Hashable {
    case whole
    /// The connection was still open when the client left, or the test ended.
    case open
    case broken(URLError.Code)
    case unanswered(URLError.Code)
  }

  /// What makes a reply a new one. Headers that differ from reply to reply, such as a quota, do not.
  struct Outline: Equatable {
    let status: Int
    let location: String?
    let ending: Ending
    let checksum: String
  }

  /// As the app will make it on replay.
  package var key: RequestKey
  package let status: Int
  package private(set) var headers: HTTPHeaders
  package var body: Data
  package let ending: Ending
  /// What its stand-ins are named after, so that they are the same in every run.
  package let label: String
  /// Whether it is a sign-in: it hands out a credential, and the request had none but what it signs in with.
  package let isSignIn: Bool
  /// The caller's numbers for the requests that got this reply, one after another.
  package var numbers: [Int]
  package var isAfterWrite: Bool = false
  /// What its key and its conditions leave out of the request, such as a cookie or the value of a wildcard.
  package var unmarked: [String] = []
  /// Set if its headers and its body are templates.
  private(set) var echo: Echo?
  /// The fields of its request that have made-up values.
  package let madeUpNames: Set<String>

  /// Whether its body is a WebSocket's, whose lines have their blanks and slots already, and say how it ends.
  private let isConversation: Bool

  /// Takes the secrets out of a reply. The ledger learns those that it hands out.
  package init(
    _ number: Int, key: RequestKey, head: HTTPReply, body: Data, ending: Ending = .whole, rules: KeyRules,
    ledger: SecretLedger, madeUp: MadeUpValues = MadeUpValues()
  ) {
    let traits = RequestTraits(key, rules: rules, ledger: ledger)
    label = key.standInLabel(
      for: Conditions(traits, status: head.status, varying: Conditions.varying(in: head.headers)))
    isConversation = key.method == HTTPRequest.socketMethod && head.headers["Content-Type"] == MediaType.conversation
    var clean = ledger.redact(
      head.headers, body: isConversation ? Data() : body, urlExtension: key.url.fileExtension, fixture: label,
      secrets: rules.finder,
      isMadeUp: madeUp.contains)
    // A later message may have shown a value to be a secret.
    if isConversation {
      clean.body = Data(ledger.withoutKnownValues(ledger.withStandIns(String(decoding: body, as: UTF8.self))).utf8)
    }
    let clock = key.sent?.clocks.last ?? Date()
    // A test that chooses an expiry expects to see it.
    let mayExpire = key.method == "POST" && !key.body.summary.lowercased().holds("expir")
    self.key = key
    self.body = Expiry.postponed(in: clean.body, after: clock, inFields: mayExpire)
    madeUpNames = madeUp.fieldNames
    self.ending = isConversation && ending == .open ? .whole : ending
    status = head.status
    headers = HTTPHeaders(
      clean.headers.fields.map { field in
        guard field.value.holds(".eyJ") else { return field }
        return field.with(
          value: String(
            decoding: Expiry.postponed(in: Data(field.value.utf8), after: clock, inFields: false), as: UTF8.self))
      })
    numbers = [number]
    let secretIsInBody = traits.credentials.contains { $0.slot.hasPrefix("body ") }
    let hasToken = traits.credentials.contains { !$0.isPassword && $0.slot.hasPrefix("header ") }
    let hasSession = hasToken || traits.credentials.contains { $0.slot.hasPrefix("cookie ") }
    let givesInBody = key.method == "POST" && clean.body != body && SecretValue.hasStandIn(clean.body)
    // Some servers renew their cookie with every reply, so a header counts only where a secret was posted for it.
    let givesInHeader =
      key.method == "POST" && clean.headers.fields.contains { SecretValue.standIn(in: $0.value) != nil }
    isSignIn = secretIsInBody ? givesInBody || (givesInHeader && !hasToken) : givesInBody && !hasSession
  }

  /// Makes the reply a template, if it gives back a value that was made up. Returns a warning if it cannot be one.
  package mutating func giveBack(_ madeUp: MadeUpValues) -> String? {
    guard let sent = key.sent, !isConversation else { return nil }
    defer {
      if !sent.request.isSafe {
        madeUp.noteWritten(
          reply: echo == nil ? "" : String(decoding: body, as: UTF8.self) + (headers["Location"] ?? ""))
      }
    }
    do {
      guard let (template, text) = try Echo.of(headers, body: body, madeUp: madeUp, evidence: sent.evidence) else {
        return nil
      }
      (echo, headers, body) = (template, template.headers, text)
      return nil
    } catch {
      // With no slot in its place, a value that only looks made up would be stored.
      (headers, body) = SecretLedger().redact(
        headers, body: body, urlExtension: key.url.fileExtension, fixture: nil, secrets: sent.rules.finder)
      return "warning: \(key) echoes a made-up value, and replay will give the recorded one, since \(error)"
    }
  }

  /// Says which made-up values were found.
  package static func notice(ofMadeUp names: some Collection<String>) -> String? {
    guard !names.isEmpty else { return nil }
    let shown = names.sorted().prefix(20).map(Wording.printable).joined(separator: ", ")
    return "found made-up values in \(shown). The .request files have slots for them, so replay takes new ones."
  }

  /// Whether the server or the network may just have had a bad moment.
  package var isTrouble: Bool { Self.isTrouble(status: status) || (ending != .whole && ending != .open) }

  package static func isTrouble(status: Int) -> Bool { status >= 500 || status == 429 }

  /// The request and what went wrong, if something did.
  var trouble: String? {
    switch ending {
    case .whole, .open: isTrouble ? "\(key) got a \(status)" : nil
    case .broken: "\(key) got a reply that broke off"
    case .unanswered(.cancelled): "\(key) got no reply before it was cancelled"
    case .unanswered(let code): "\(key) got no reply (URLError \(code.rawValue))"
    }
  }

  func warningOfTrouble(keeping path: String) -> String {
    "warning: \(trouble ?? "\(key) failed"), so the earlier recording stays. To accept the new one, delete \(path) "
      + "and record again."
  }

  /// Whether a file gives this reply.
  package func isStored(in file: FixtureFile) -> Bool {
    guard let stored = try? file.load(), stored.reply.status == status, let text = try? stored.reply.body.stored()
    else { return false }
    let locations = [stored.reply.headers, headers].map { Data(($0["Location"] ?? "").utf8) }
    return stored.side.script?.staysOpen ?? false == (ending == .open)
      && SecretValue.areAlike(locations[0], locations[1])
      && SecretValue.areAlike(text, body)
  }

  var outline: Outline {
    Outline(status: status, location: headers["Location"], ending: ending, checksum: Checksum.of([body]))
  }
}
