import Foundation

/// A request with nothing blanked, and all that decides whether its values are made up. It is compared with `.request` files.
package final class SentRequest: Sendable {
  /// Where the program cannot be seen, these say that an id is made up.
  private static let telltaleNames: [String] = [
    "idempot", "requestid", "correlationid", "traceid", "mutationid", "insertid", "clienttoken", "nonce",
  ]

  /// One in thirty of the ids that are as long as a count is whole hours from the clock, so its name must suggest a time.
  private static let timeWords: [String] = [
    "time", "date", "since", "until", "from", "start", "begin", "end", "before", "after", "exp", "oldest", "latest",
    "created", "updated", "modified", "period", "epoch",
  ]
  private static let shortTimeNames: Set<String> = ["t", "ts", "to", "at", "dt", "gt", "gte", "lt", "lte", "nbf"]

  package let request: HTTPRequest
  let rules: KeyRules
  package let bindings: SlotBindings
  package let evidence: Evidence
  let clocks: [Date]
  /// Whether a request that has brought in a name may give it another value, as it does when an app starts again.
  let mayStartOver: Bool
  private let memo: Synchronized<RequestText?> = .init(nil)

  package init(
    _ request: HTTPRequest, rules: KeyRules, bindings: SlotBindings = SlotBindings(), evidence: Evidence = Evidence(),
    clocks: [Date] = [Date()], mayStartOver: Bool = false
  ) {
    self.request = request.detached
    self.rules = rules
    self.bindings = bindings
    self.evidence = evidence
    self.clocks = clocks
    self.mayStartOver = mayStartOver
  }

  /// Another request, in the same circumstances.
  package func with(_ other: HTTPRequest) -> SentRequest {
    SentRequest(other, rules: rules, bindings: bindings, evidence: evidence, clocks: clocks, mayStartOver: mayStartOver)
  }

  /// A text of the same app, fit to be shown.
  package func blanking(_ text: String) -> String {
    let clean = SecretLedger.environment.redact(
      [:], body: Data(text.utf8), urlExtension: nil, fixture: nil, secrets: rules.finder)
    return String(decoding: clean.body, as: UTF8.self)
  }

  /// Less what the configuration ignores.
  var text: RequestText? {
    memo.withLock { known in
      known = known ?? text(isIndented: false)
      return known
    }
  }

  func text(isIndented: Bool) -> RequestText? {
    NormalizedURL(request.url).map {
      RequestText(
        request, url: $0.with(query: rules.literal.significant($0.query)), rules: rules.literal, isIndented: isIndented)
    }
  }

  /// Whether it is a random UUID or ULID that the program got from nowhere.
  /// - Parameter name: Its field's, when recording. A recording's slot has said already that it may be made up.
  func isNew(_ value: String, named name: String? = nil) -> Bool {
    let isForeign = request.isFromAnotherProcess
    if isForeign, let word = name.map(SecretNames.lettersAndDigits), !Self.telltaleNames.contains(where: word.holds) {
      return false
    }
    let isRandom: Bool =
      switch MadeUpShape(value) {
      case .uuid: MadeUpShape.isRandom(uuid: value) && !SecretValue.isBlanked(value)
      case .ulid:
        evidence.wasMadeUp(value)
          || clocks.contains { abs($0.timeIntervalSince(MadeUpShape.time(ofULID: value))) <= Moment.tolerance }
      case .time, nil: false
      }
    return isRandom && evidence.isMadeUp(value, seesProgram: !isForeign)
  }

  /// How far from the clock a time is, if it was read from the clock.
  func offset(ofTime value: String, named name: String) -> Double? {
    guard let moment = Moment(value), let offset = moment.offset(from: clocks) else { return nil }
    let mayBeConstant: Bool =
      switch moment.spelling {
      case .count: offset != 0 && !Self.suggestsTime(name)
      case .day: request.isFromAnotherProcess
      case .clock: false
      }
    guard !mayBeConstant else { return nil }
    // If the server's clock gave the same second, the app's own would have made this very request.
    let isClocks = moment.spelling != .day && clocks.contains { moment.isAt(offset, from: $0, within: 2) }
    let isMadeUp = evidence.isMadeUp(
      value, seesProgram: !request.isFromAnotherProcess, unlessFrom: isClocks && moment.isCoarse ? request.url : nil)
    return isMadeUp ? offset : nil
  }

  private static func suggestsTime(_ name: String) -> Bool {
    let word = SecretNames.lettersAndDigits(of: name)
    let endsInAt = name.hasSuffix("At") || name.hasSuffix("_at")
    return endsInAt || shortTimeNames.contains(word) || (!word.hasSuffix("id") && timeWords.contains(where: word.holds))
  }
}
