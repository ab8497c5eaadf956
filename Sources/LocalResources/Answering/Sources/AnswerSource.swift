import Foundation

/// Somewhere that replies come from. A request asks its sources in order, and the first offer wins.
protocol AnswerSource: Sendable {
  /// Nil leaves the request to the next source.
  func offer(for request: KeyedRequest) throws -> Offer?
}

/// A source's answer, and where that comes from.
struct Offer {
  let tier: FixtureTier
  var file: String?
  let answer: Answer
}

/// All that depends on the scenario.
final class Stage: Sendable {
  let scenario: String?
  let store: FixtureStore
  /// The stubs come first.
  let sources: [any AnswerSource]

  init(scenario: String?, store: FixtureStore, sources: [any AnswerSource]) {
    self.scenario = scenario
    self.store = store
    self.sources = sources
  }
}
