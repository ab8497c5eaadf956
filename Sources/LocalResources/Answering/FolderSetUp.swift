import Foundation

/// A service's folders, checked, and the one that recordings go to.
struct FolderSetUp: Sendable {
  private let roots: [FixtureRoot]
  let target: FixtureRoot?

  init(_ given: [FixtureRoot], mode: FixtureMode, environment: Environment) throws {
    let target = mode.isRecording ? try Self.recordingRoot(among: given, environment: environment) : nil
    if let missing = given.first(where: { $0 != target && !$0.exists }) {
      throw FixtureError(
        "There is no fixture folder at \(Wording.printable(missing.path)). Check the path, or start one with "
          + "`fixture-fetch add URL -d \(Wording.shellWord(missing.path))` or FIXTURES_MODE=record.")
    }
    // The source folder goes first, or the last build's copy of it would hide what has just been recorded.
    roots = (target.map { [$0] } ?? []) + given.filter { $0 != target }
    self.target = target
  }

  /// The name of a test's own folder. Nil while no test has one, so that such a suite pays nothing for them.
  private func folder(of test: TestIdentity?, run: RecordingRun) throws -> String? {
    let anyTestHasOne = roots.contains { FileStamp(path: $0.path + "/" + FixturePath.tests) != nil }
    guard let test, target != nil || anyTestHasOne else { return nil }
    let name = FixturePath.folderName(forTest: try test.name())
    // While recording, it is claimed at the first request that no stub answers.
    for path in roots.map({ "\($0.path)/\(FixturePath.tests)/\(name)" }) where FileStamp(path: path) != nil {
      try run.claim(path, for: test, isRecording: false)
    }
    return name
  }

  /// - Parameter isRecorded: Whether the scenario is being recorded by name, and so need not exist yet.
  func open(scenario: String?, isRecorded: Bool, options: FixtureOptions) throws -> FixtureStore {
    let store = try FixtureStore(roots: roots, scenario: scenario, rules: options.rules) {
      try folder(of: options.test, run: options.recordingRun)
    }
    if let scenario, !isRecorded, !store.scenarioRoots.contains(where: \.exists) {
      throw Self.unknownScenario(scenario, store: store)
    }
    return store
  }

  private static func recordingRoot(among roots: [FixtureRoot], environment: Environment) throws -> FixtureRoot {
    let candidates = roots + environment.fixturePaths.map { FixtureRoot(path: $0) }
    guard let root = candidates.first(where: { !$0.isTopLevelOnly && !$0.isBuildProduct }) else {
      let cause =
        roots.first.map {
          "\(Wording.printable($0.path)) is a build product, where the next build would erase recordings."
        }
        ?? "There is no folder to record into."
      throw FixtureError(cause + " Set FIXTURES_PATH to the source folder, or pass that as `folder:`.")
    }
    return root
  }

  private static func unknownScenario(_ name: String, store: FixtureStore) -> FixtureError {
    let folders = store.roots.filter { !$0.isTopLevelOnly }.map { $0.path + "/" + FixturePath.scenarios }
    let known = store.scenarioNames
    return FixtureError(
      Wording.printable(
        "There is no scenario '\(name)' in \(folders.joined(separator: ", ")).\(Wording.suggestion(for: name, in: known)) "
          + "Create its folder, or record it with FIXTURES_MODE=record FIXTURES_RECORD_SCENARIO=\(Wording.shellWord(name))."
      ))
  }
}
