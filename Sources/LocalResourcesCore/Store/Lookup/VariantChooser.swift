import Foundation

/// Chooses the variant that answers a request. docs/recording.md has the rules.
struct VariantChooser {
  private let variants: [Variant]
  private let key: RequestKey
  private let request: RequestTraits
  private let identities: Identities
  /// Whether all the variants were recorded by the test that is asking, so that their order is its own.
  private let isOwn: Bool

  /// Nil where any answer might be a wrong one.
  static func choose(
    among variants: [Variant], for key: RequestKey, rules: KeyRules, identities: Identities, isOwn: Bool
  ) -> Variant? {
    if variants.count == 1 && variants[0].plainlyAnswers(key) { return variants[0] }
    let request = RequestTraits(key, rules: rules)
    let chooser = VariantChooser(variants: variants, key: key, request: request, identities: identities, isOwn: isOwn)
    guard let chosen = chooser.choose() else { return nil }
    for credential in request.credentials
    where credential.mark != nil && [credential.mark, credential.longMark].contains(chosen.marks[credential.slot]) {
      identities.take(credential, as: chosen.marks[credential.slot])
    }
    return chosen
  }

  private func choose() -> Variant? {
    let near = variants.filter(mayAnswer).best { [-slotDistance(to: $0), hits(on: $0)] }
    let fitting = near.best { [headerScore(of: $0)] }
    let ranked = near.best { variant in
      let refusesAnother = variant.isRefusal && !strangers(to: variant).isEmpty
      return [refusesAnother ? 0 : 1, headerScore(of: variant), variant.isRefusal ? 0 : 1]
    }
    guard let first = ranked.first else { return nil }
    let unknown = strangers(to: first)
    let deciding = unknown.first { stranger in
      fitting.contains { $0.marks[stranger.slot] != first.marks[stranger.slot] }
    }
    guard let credential = deciding ?? unknown.first else { return first }
    guard isOwn || Conditions.isHeaderSlot(credential.slot) else {
      return fitting.allSatisfy { $0.isRefusal || $0.hasSameReplies(as: first) } ? first : nil
    }
    return inOrderOfUse(for: credential, among: fitting) ?? first
  }

  /// A value that no mark knows takes the place of the first recorded one that is still free.
  private func inOrderOfUse(for credential: RequestTraits.Credential, among candidates: [Variant]) -> Variant? {
    var free = candidates.filter {
      !identities.isTaken($0.marks[credential.slot]) && (isOwn || !$0.isRefusal)
    }
    if let renewed = candidates.first(where: { $0.earlierRefusals > 0 }) {
      // The recording was refused before it renewed its credential, and replay must be refused as often.
      if let refusal = candidates.last(where: { $0.refusesCredential && $0.number < renewed.number }) {
        let turn = isOwn ? refusal.number : renewed.number
        let isItsTurn = free.first.map { $0.number >= turn } ?? true
        if isItsTurn && identities.refusals(of: key) < renewed.earlierRefusals { return refusal }
      }
      let outdated = free.filter { $0.isRefusal && $0.number < renewed.number }
      free = free.filter { !$0.isRefusal || $0.number > renewed.number } + outdated
    }
    guard let chosen = free.first else { return nil }
    for stranger in strangers(to: chosen) { identities.take(stranger, as: chosen.marks[stranger.slot]) }
    return chosen
  }

  private func mayAnswer(_ variant: Variant) -> Bool {
    guard variant.objection(to: request) == nil else { return false }
    guard let hasCredential = variant.conditions?.hasCredential else { return true }
    return request.credentials.allSatisfy { credential in
      guard let mark = variant.marks[credential.slot] else {
        return variant.status != 401 || (hasCredential && variant.marks.isEmpty)
      }
      guard mark != credential.mark, SecretValue.standIn(in: mark) != nil else { return true }
      // A stand-in is known for certain. Only a test that was not there when it was handed out may send a dummy.
      return !isOwn && credential.mark.flatMap(SecretValue.standIn(in:)) == nil
    }
  }

  private func slotDistance(to variant: Variant) -> Int {
    guard let hasCredential = variant.conditions?.hasCredential else { return 1 }
    if hasCredential && variant.marks.isEmpty { return request.credentials.isEmpty ? 2 : 0 }
    return 2 * Set(variant.marks.keys).symmetricDifference(request.credentials.map(\.slot)).count
  }

  private func hits(on variant: Variant) -> Int { request.credentials.reduce(0) { $0 + hit(of: $1, on: variant) } }

  private func hit(of credential: RequestTraits.Credential, on variant: Variant) -> Int {
    guard let mark = variant.marks[credential.slot] else { return 0 }
    if mark == credential.longMark { return 3 }
    return mark == credential.mark || mark == identities.mark(for: credential) ? 2 : mark == credential.userMark ? 1 : 0
  }

  /// The request's credentials that are not those the variant was recorded with.
  private func strangers(to variant: Variant) -> [RequestTraits.Credential] {
    request.credentials.filter { variant.marks[$0.slot]?.isEmpty == false && hit(of: $0, on: variant) == 0 }
  }

  /// A header that fits counts for a variant, and one that does not counts more against it.
  private func headerScore(of variant: Variant) -> Int {
    guard let conditions = variant.conditions else { return 0 }
    return conditions.headerNames.reduce(0) { score, name in
      guard let place = conditions.place(ofHeader: name, in: request) else { return score - 1000 }
      return score + (place == 0 ? 100 : max(1, 51 - place))
    }
  }
}

extension Array {
  /// Those of the highest rank, in their own order.
  func best(by rank: (Element) -> [Int]) -> [Element] {
    guard count > 1 else { return self }
    let ranks = map(rank)
    let top = ranks.max { $0.lexicographicallyPrecedes($1) }
    return zip(self, ranks).filter { $1 == top }.map(\.0)
  }
}

/// What one service has settled about credentials that no recording knows, as on a CI with dummy values.
package final class Identities: Sendable {
  private struct State {
    var marks: [RequestTraits.Credential: String] = [:]
    var taken: Set<String> = []
    var refusals: [RequestKey: Int] = [:]
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  package func reset() { state.withLock { $0 = State() } }

  package func checkpoint() -> () -> Void { state.checkpoint() }

  /// Counts a refusal of a marked credential.
  package func noteRefusal(of key: RequestKey) { state.withLock { $0.refusals[key.aliased ?? key, default: 0] += 1 } }

  package func refusals(of key: RequestKey) -> Int { state.withLock { $0.refusals[key.aliased ?? key] ?? 0 } }

  /// The recorded mark that the credential has come to stand for.
  func mark(for credential: RequestTraits.Credential) -> String? { state.withLock { $0.marks[credential] } }

  func isTaken(_ mark: String?) -> Bool { state.withLock { $0.taken.contains(mark ?? "") } }

  func take(_ credential: RequestTraits.Credential, as mark: String?) {
    guard let mark, !mark.isEmpty else { return }
    state.withLock { state in
      guard state.marks[credential] == nil else { return }
      state.marks[credential] = mark
      state.taken.insert(mark)
    }
  }
}
