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
    let roots = try foundRoots(environment: environment, isRecording: isRecording)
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

  /// `.process` and Xcode move every file to the top, where it would answer for every host. A lock, a test's list or a
  /// `~GET` file that no lock has put there gives it away.
  private static func refuseFlattened(_ path: String) throws {
    guard let listing = try ListingCache.shared.listing(at: path) else { return }
    let locked = try LockfileText(in: path).lockedPaths
    let strayed = locked.sorted().first { file in
      let parts = file.pieces(separatedBy: "/")
      return parts.count > 1 && !listing.folders.contains(parts[0])
    }
    let hostFiles = listing.fileNames.filter {
      ($0.holds("~GET") || $0 == FixturePath.recordingList) && !locked.contains($0)
    }
    guard let sign = strayed ?? hostFiles.min() else { return }
    throw FixtureError(
      """
      The host folders in \(Wording.printable(path)) have been flattened: \(Wording.printable(sign)) has lost its \
      folder. Bundle the fixtures with `.copy("Fixtures")` instead of `.process`. In Xcode, select the folder and turn \
      off "Build Folder Contents" in the File inspector.
      """)
  }
}

/// Finds the folders that hold a program's resources, however SwiftPM or Xcode has laid them out.
enum BundleLayout {
  private static let productEndings: [String] = [".app", ".appex", ".xctest", ".framework"]
  private static let builtEndings: [String] = [
    "Info.plist", "PkgInfo", ".xcprivacy", ".mobileprovision", ".car", ".metallib", ".dylib", ".nib", ".xcent",
  ]

  /// Whether a file at the top of a bundle is the program, or something else that the build has made.
  static func isBuilt(_ name: String, in bundle: String) -> Bool {
    let isProduct = productEndings.contains(where: bundle.hasSuffix)
    return builtEndings.contains(where: name.hasSuffix)
      || (isProduct && name == NameText.splitExtension(bundle.lastComponent).stem)
  }

  /// The bundles of this process. Under `swift test` on a Mac the main one is only the tool that runs the tests, and
  /// `allBundles` may lack the test bundle, which this library is linked into.
  static var loaded: [String] {
    #if canImport(Darwin)
      Bundle.allBundles.map(\.bundlePath) + [Bundle(for: Listing.self).bundlePath]
    #else
      [Bundle.main.bundlePath]
    #endif
  }

  /// The program and its resources, less media.
  static var programFiles: [String] {
    let executables = (loaded.compactMap(Bundle.init(path:)) + [.main]).compactMap(\.executablePath)
    let resources = resourceFolders(of: loaded).compactMap(listing(at:)).flatMap { top in
      ((try? FixtureTree.walk(top) { _ in true }) ?? []).flatMap(\.listing.files)
    }
    return Set(executables) + resources.filter { !MediaType.isMedia(extension: $0.name.ext) }.map(\.path)
  }

  /// Those with no resources are left out, so that finding nothing is noticed.
  static func resourceFolders(of loaded: [String]) -> [String] {
    let bundles = loaded.flatMap { path -> [String] in
      guard (productEndings + [".bundle"]).contains(where: path.hasSuffix) else { return resourceBundles(in: path) }
      // SwiftPM leaves resource bundles beside a test bundle, where Xcode copies them into it.
      let beside = path.hasSuffix(".xctest") ? resourceBundles(in: path.parentPath) : []
      return [path] + resourceBundles(in: resourceFolder(of: path)) + beside
    }
    var names: Set<String> = []
    return bundles.filter { names.insert($0.lastComponent).inserted && hasResources($0) }
      .map(resourceFolder(of:))
  }

  private static func resourceBundles(in folder: String) -> [String] {
    (listing(at: folder)?.folders ?? []).filter { $0.hasSuffix(".resources") || $0.hasSuffix(".bundle") }
      .map { folder + "/" + $0 }
  }

  /// A Mac's bundles have a folder for them, and other systems' are flat.
  private static func resourceFolder(of bundle: String) -> String {
    let deep = bundle + "/Contents/Resources"
    return FileStamp(path: deep)?.isFolder == true ? deep : bundle
  }

  private static func hasResources(_ bundle: String) -> Bool {
    guard let top = listing(at: resourceFolder(of: bundle)) else { return false }
    return top.folders.contains(FixturePath.defaultRoot) || top.fileNames.contains { !isBuilt($0, in: bundle) }
  }

  private static func listing(at path: String) -> Listing? { try? ListingCache.shared.listing(at: path) }
}

extension Evidence {
  private static let programConstants: Set<UInt64> = constants(inFiles: BundleLayout.programFiles)

  /// That of a process which makes its own requests.
  package convenience init(environment: Environment) {
    self.init { Self.programConstants }
    note { Data(environment.all.values.joined(separator: "\n").utf8) }
  }

  package func note(_ file: FixtureFile) {
    if !MediaType.isMedia(extension: file.name.ext) { note(path: file.path, sidePath: file.sidePath) }
  }
}
