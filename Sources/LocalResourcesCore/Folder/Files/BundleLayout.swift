import Foundation

/// Finds the folders that hold a program's resources, however SwiftPM or Xcode has laid them out.
enum BundleLayout {
  private static let productEndings: [String] = [".app", ".appex", ".xctest", ".framework"]
  /// What the build puts in every bundle.
  private static let boilerplate: Set<String> = [
    "Info.plist", "PkgInfo", "PrivacyInfo.xcprivacy", "embedded.mobileprovision",
  ]

  /// The bundles of this process. Under `swift test` on a Mac the main one is only the tool that runs the tests, and
  /// `allBundles` may lack the test bundle, which this library is linked into.
  static var loaded: [String] {
    #if canImport(Darwin)
      Bundle.allBundles.map(\.bundlePath) + [Bundle(for: Listing.self).bundlePath]
    #else
      [Bundle.main.bundlePath]
    #endif
  }

  /// Those with no resources are left out, so that finding nothing is noticed.
  static func resourceFolders(of loaded: [String]) -> [String] {
    let bundles: [String] = loaded.flatMap { path -> [String] in
      guard (productEndings + [".bundle"]).contains(where: path.hasSuffix) else { return resourceBundles(in: path) }
      // SwiftPM leaves resource bundles beside a test bundle, where Xcode copies them into it.
      let beside: [String] =
        path.hasSuffix(".xctest") ? resourceBundles(in: path.parentPath) : []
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
    let deep: String = bundle + "/Contents/Resources"
    return FileStamp(path: deep)?.isFolder == true ? deep : bundle
  }

  private static func hasResources(_ bundle: String) -> Bool {
    guard let top = listing(at: resourceFolder(of: bundle)) else { return false }
    let executable: String = bundle.lastComponent.pieces(separatedBy: ".").dropLast().joined(separator: ".")
    return top.folders.contains(FixturePath.defaultRoot)
      || top.fileNames.contains { $0 != executable && !boilerplate.contains($0) }
  }

  private static func listing(at path: String) -> Listing? { try? ListingCache.shared.listing(at: path) }
}
