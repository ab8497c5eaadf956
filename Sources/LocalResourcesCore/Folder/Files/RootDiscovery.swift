import Foundation

/// Finds fixture folders when the caller names none.
package enum RootDiscovery {
  private static let folderName: String = FixturePath.defaultRoot

  /// `FIXTURES_PATH`; else each resource bundle's `Fixtures/` and top-level files, then `./Fixtures`.
  package static func foundRoots(environment: Environment, isRecording: Bool) throws -> [FixtureRoot] {
    guard environment.fixturePaths.isEmpty else { return environment.fixturePaths.map { FixtureRoot(path: $0) } }
    let local = FixtureRoot(path: folderName)
    return try BundleLayout.resourceFolders(of: BundleLayout.loaded).flatMap(roots(inResourceFolder:))
      + (local.exists || isRecording ? [local] : [])
  }

  /// Like ``foundRoots(environment:isRecording:)``, but finding none is an error that says where it looked.
  package static func defaultRoots(environment: Environment, isRecording: Bool) throws -> [FixtureRoot] {
    let roots: [FixtureRoot] = try foundRoots(environment: environment, isRecording: isRecording)
    guard roots.isEmpty else { return roots }
    let local = FixtureRoot(path: folderName)
    throw FixtureError(
      """
      No fixture folder was found. FIXTURES_PATH is not set, there is no resource bundle in \
      \(Wording.printable(Bundle.main.bundlePath)), and \(Wording.printable(local.path)) does not exist. \
      Add `resources: [.copy("Fixtures")]` to the test target, or run `fixture-fetch add URL` to start a folder.
      """)
  }

  package static func roots(inResourceFolder path: String) throws -> [FixtureRoot] {
    let inner = FixtureRoot(path: path + "/" + folderName)
    try refuseFlattened(path)
    return (inner.exists ? [inner] : []) + [FixtureRoot(path: path, isTopLevelOnly: true)]
  }

  /// `.process` moves every file to the top, where it would answer for every host. A lock or a `~GET` file gives it away.
  private static func refuseFlattened(_ path: String) throws {
    guard let listing = try ListingCache.shared.listing(at: path) else { return }
    let strayed: String? = try LockfileText(in: path).lockedPaths.sorted().first { file in
      let parts: [String] = file.pieces(separatedBy: "/")
      return parts.count > 1 && !listing.folders.contains(parts[0])
    }
    guard let sign = strayed ?? listing.leafFiles(of: "")?.files.first?.path else { return }
    throw FixtureError(
      """
      The host folders in \(Wording.printable(path)) have been flattened: \(Wording.printable(sign)) has lost its \
      folder. Bundle the fixtures with `.copy("Fixtures")` instead of `.process`, or as a folder reference in Xcode.
      """)
  }
}
