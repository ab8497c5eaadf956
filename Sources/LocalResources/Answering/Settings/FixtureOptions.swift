import Foundation
import LocalResourcesNetwork

/// The settings of a ``FixtureService`` that most tests leave alone.
public struct FixtureOptions: Sendable {
  /// The name of a folder in `scenarios/` that is searched before everything else.
  public var scenario: String?
  /// Whether recordings go into ``scenario``, and its files may be replaced. `FIXTURES_RECORD_SCENARIO=name` does the same.
  public var recordsScenario: Bool
  /// Added to the rules in `fixtures.config.json`.
  public var rules: MatchingRules
  /// Times delays, intervals and bandwidth. Timeouts always use real time.
  public var clock: any Clock<Duration>
  /// Keeps the mode given in code, whatever `FIXTURES_MODE` says.
  public var ignoresModeVariable: Bool

  /// The time that `{{now}}` stands for in templates. If it is nil, `FIXTURES_NOW` or else the real time is used.
  public var now: Date?

  package var environment: Environment = .process
  package var transport: (any Transport)?
  package var recordingRun: RecordingRun = .process
  package var test: TestIdentity?

  /// Creates options. With no arguments they are the defaults.
  public init(
    scenario: String? = nil, recordsScenario: Bool = false, rules: MatchingRules = MatchingRules(),
    clock: any Clock<Duration> = ContinuousClock(), ignoresModeVariable: Bool = false, now: Date? = nil
  ) {
    self.scenario = scenario
    self.recordsScenario = recordsScenario
    self.rules = rules
    self.clock = clock
    self.ignoresModeVariable = ignoresModeVariable
    self.now = now
  }
}

extension FixtureMode {
  func overridden(by options: FixtureOptions) throws -> FixtureMode {
    guard !options.ignoresModeVariable, let word = options.environment["FIXTURES_MODE"] else { return self }
    return try FixtureMode(word: word, source: "FIXTURES_MODE")
  }
}
