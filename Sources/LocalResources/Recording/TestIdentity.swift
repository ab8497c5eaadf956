import Foundation

/// The test that a service is for. All the services of one run of a test have the same one, and so share a recording.
package final class TestIdentity: Sendable {
  /// Tells it from every other test.
  let id: String
  let module: String?
  let isOneOfSeveralCases: Bool
  /// Gives `Suite.test`, which its folder is named after.
  let name: @Sendable () throws -> String
  let playback: Playback = .init()
  /// What `swift test --filter` takes to run it alone.
  let filter: String
  private let recorders: Synchronized<[FixtureRoot: Recorder]> = .init([:])

  package init(
    id: String, module: String? = nil, filter: String, isOneOfSeveralCases: Bool = false,
    name: @escaping @Sendable () throws -> String
  ) {
    self.id = id
    self.module = module
    self.filter = filter
    self.isOneOfSeveralCases = isOneOfSeveralCases
    self.name = name
  }

  /// The one that it has for that folder already, if it has one.
  func adopt(_ new: Recorder) -> Recorder {
    recorders.withLock { recorders in
      let recorder = recorders[new.saver.root] ?? new
      recorders[new.saver.root] = recorder
      return recorder
    }
  }

  func releaseRecorders() { recorders.withLock { $0 = [:] } }

  func command(_ mode: FixtureMode) -> String {
    "FIXTURES_MODE=\(mode.rawValue) swift test --filter \(Wording.shellWord(filter))"
  }
}
