import Foundation

/// Answers requests from fixture folders and stubs, and keeps a journal of them.
///
/// ```swift
/// let fixtures = try FixtureService(folder: url, mode: .offline)
/// let (data, _) = try await fixtures.session().data(from: feedURL)
/// ```
///
/// Services share nothing that a test could notice, and are cheap: make one for each test.
public final class FixtureService: Sendable {
  let client: PipelineClient
  let madeFiles: MadeFiles = .init()
  var pipeline: Pipeline { client.pipeline }

  /// The mode in force, after `FIXTURES_MODE`.
  public var mode: FixtureMode { pipeline.mode }

  /// Answers from one folder. It must exist, unless the mode records.
  public convenience init(folder: URL, mode: FixtureMode = .online, options: FixtureOptions = FixtureOptions()) throws {
    try self.init(folders: [folder], mode: mode, options: options)
  }

  /// Answers from several folders, or from none but stubs. A better tier wins over an earlier folder.
  public convenience init(folders: [URL], mode: FixtureMode = .online, options: FixtureOptions = FixtureOptions())
    throws
  {
    try self.init(mode: mode, options: options) { _ in folders.map { FixtureRoot(path: $0.path) } }
  }

  /// Answers from a bundle's `Fixtures` folder and its top-level files. In a package, pass `Bundle.module`.
  public convenience init(bundle: Bundle, mode: FixtureMode = .online, options: FixtureOptions = FixtureOptions())
    throws
  {
    try self.init(mode: mode, options: options) { _ in
      try RootDiscovery.roots(inResourceFolder: bundle.resourcePath ?? bundle.bundlePath)
    }
  }

  /// Answers from the folders of `FIXTURES_PATH`; without that, from each resource bundle and then `./Fixtures`.
  public convenience init(mode: FixtureMode = .online, options: FixtureOptions = FixtureOptions()) throws {
    try self.init(mode: mode, options: options) { mode in
      try RootDiscovery.defaultRoots(environment: options.environment, isRecording: mode.isRecording)
    }
  }

  package convenience init(mode: FixtureMode, options: FixtureOptions, roots: (FixtureMode) throws -> [FixtureRoot])
    throws
  {
    let mode = try mode.overridden(by: options)
    try AllSessions.enable(if: AllSessions.isOnEverywhere)
    self.init(PipelineClient(try Pipeline(roots: roots(mode), mode: mode, options: options)))
  }

  init(_ client: PipelineClient) { self.client = client }

  /// Changes the folder in `scenarios/` that is searched first, from the next request on. Nil leaves none.
  /// - Throws: A `FixtureError` if there is no such scenario. The one in force then stays.
  public func setScenario(_ name: String?) throws { try pipeline.setScenario(name) }

  /// Sessions may go on using the pipeline, but nobody can read its journal any more.
  deinit { pipeline.journal.shutDown() }

  /// Starts every sequence over, and empties the journal. Stubs and faults stay.
  public func reset() {
    pipeline.files.playback.reset(hasOwnRecording: pipeline.store.hasOwnRecording)
    pipeline.journal.clear()
    client.forgetCookiesAndCredentials()
  }
}
