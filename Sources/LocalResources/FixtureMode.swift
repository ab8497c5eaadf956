import Foundation
// A few public types live in the core, and one import is to give users all of them.
@_exported import LocalResourcesCore

/// What happens to a request that no fixture answers.
///
/// `FIXTURES_MODE` wins over the mode given in code, unless ``FixtureOptions/ignoresModeVariable`` is set.
public enum FixtureMode: String, Sendable, CaseIterable {
  /// It is fetched, unless it is a write whose method and path have a fixture. That is a miss.
  case online
  /// It fails with a `URLError` that explains the miss. Only `passthrough` hosts reach the network.
  case offline
  /// It is fetched and saved. A test that has no recording runs live, and one that has is replayed.
  case record
  /// Like ``record``, but what was recorded is fetched again and replaced, unless a person has edited it.
  case rerecord
  /// Like ``rerecord``, but nothing is written. A test fails if a status or the shape of a reply is not the recorded one.
  case check

  /// Whether a recorder sees what is fetched.
  package var isRecording: Bool { self != .online && self != .offline }

  /// - Parameter source: Where the word came from, for the error.
  package init(word: String, source: String) throws {
    guard let mode = FixtureMode(rawValue: word.trimmed.lowercased()) else {
      let names = Self.allCases.map(\.rawValue)
      throw FixtureError(
        "\(source) is '\(Wording.printable(word))', which is no mode.\(Wording.suggestion(for: word, in: names)) "
          + "Use one of \(names.joined(separator: ", ")).")
    }
    self = mode
  }
}
