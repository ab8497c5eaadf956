import Foundation

extension RecordingRun {
  /// Throws if the replies have drifted from their recordings, and names those that have none.
  func check(_ tapes: [Transaction.Area: [Tape]], of test: TestIdentity?, in root: FixtureRoot, rules: KeyRules) throws
  {
    let drifts = try tapes.map { try Drift(of: $1, in: $0, of: root, rules: rules) }
    for key in drifts.flatMap(\.unrecorded) { say("warning: \(key) was not checked, since it has no recording.") }
    let lines = drifts.flatMap(\.lines)
    guard !lines.isEmpty else { return }
    let command = test?.command(.rerecord) ?? "with FIXTURES_MODE=rerecord"
    let head = "The server has moved on from the recording. To accept that, run \(command)"
    throw FixtureError(([head] + lines.prefix(50)).joined(separator: "\n  "))
  }
}
