/// What happens to a request that no fixture answers.
///
/// `FIXTURES_MODE` wins over the mode given in code, unless ``FixtureOptions/ignoresModeVariable`` is set.
public enum FixtureMode: String, Sendable, CaseIterable {
  /// It is fetched, unless it is a write whose method and path have a fixture. That is a miss.
  case online
  /// It fails with a `URLError` that explains the miss. Only `passthrough` hosts reach the network.
  case offline
  /// It is fetched and saved. The path tier is off.
  case record
  /// Like ``record``, and files of the url tier are fetched again and replaced, unless they are locked or scripted.
  case rerecord

  package var isRecording: Bool { self == .record || self == .rerecord }

  /// - Parameter source: Where the word came from, for the error.
  package init(word: String, source: String) throws {
    guard let mode = FixtureMode(rawValue: word.trimmed.lowercased()) else {
      let names: [String] = Self.allCases.map(\.rawValue)
      throw FixtureError(
        "\(source) is '\(Wording.printable(word))', which is no mode.\(Wording.suggestion(for: word, in: names)) "
          + "Use one of \(names.joined(separator: ", ")).")
    }
    self = mode
  }

  func overridden(by options: FixtureOptions) throws -> FixtureMode {
    guard !options.ignoresModeVariable, let word = options.environment["FIXTURES_MODE"] else { return self }
    return try FixtureMode(word: word, source: "FIXTURES_MODE")
  }
}
