import Foundation
@_exported import LocalResources

extension FixtureService {
  /// The service for one test. Its folder is the one given, else those of `FIXTURES_PATH`, else the nearest `Fixtures`
  /// above the test's source file, else the bundled ones.
  ///
  /// The source folder comes before a bundled copy so that recordings land where git sees them.
  static func forTest(folder: URL?, mode: FixtureMode, options: FixtureOptions, sourceFile: String) throws
    -> FixtureService
  {
    try FixtureService(mode: mode, options: options) { mode in
      if let folder { return [FixtureRoot(path: folder.path)] }
      let near =
        options.environment.fixturePaths.isEmpty ? sourceFolder(near: sourceFile, mayBeNew: mode.isRecording) : nil
      return try roots(preferring: near, isRecording: mode.isRecording) {
        try RootDiscovery.foundRoots(environment: options.environment, isRecording: mode.isRecording)
      }
    }
  }

  /// A sandbox may show the source folder and still not let it be read.
  static func roots(preferring source: FixtureRoot?, isRecording: Bool, to bundled: () throws -> [FixtureRoot]) rethrows
    -> [FixtureRoot]
  {
    // A test with stubs alone needs no folder, and a miss says that none was searched.
    guard let source else { return try bundled() }
    let isReadable = opendir(source.path).map { closedir($0) } != nil
    guard !isReadable, !isRecording, case let others = try bundled(), !others.isEmpty else { return [source] }
    return others
  }

  /// What should fail the test, whether or not the app noticed.
  package func failures(allowingMisses: Bool) -> [String] {
    problems.filter { $0.failsTest(allowingMisses: allowingMisses) }.map(\.message) + unappliedScripts
  }

  /// The search ends at the top of the repository. A first recording starts the folder at the top of the package.
  private static func sourceFolder(near file: String, mayBeNew: Bool) -> FixtureRoot? {
    var folder = file.parentPath
    var new: FixtureRoot?
    while folder.count > 1 {
      let candidate = FixtureRoot(path: folder + "/" + FixturePath.defaultRoot)
      if candidate.exists { return candidate }
      let isRepository = FileStamp(path: folder + "/.git") != nil
      if isRepository || FileStamp(path: folder + "/Package.swift") != nil { new = new ?? candidate }
      if isRepository { break }
      folder = folder.parentPath
    }
    return mayBeNew ? new : nil
  }
}

extension URLError {
  func failsTest(allowingMisses: Bool) -> Bool { !allowingMisses || problem != .miss }
}
