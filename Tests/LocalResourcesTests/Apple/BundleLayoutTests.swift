import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct BundleLayoutTests {
  struct Layout: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let files: [String]
    let loaded: [String]
    let expected: [String]
  }

  private static let tool = "Xcode.app/Contents/Developer/usr/bin"
  private static let manifest = "LocalResources_LocalResources.bundle/PrivacyInfo.xcprivacy"

  static let layouts = [
    Layout(
      testDescription: "swift test on a Mac",
      files: [
        "\(tool)/xctest", "debug/AppPackageTests.xctest/Contents/MacOS/AppPackageTests", "debug/" + manifest,
        "debug/App_AppTests.bundle/Fixtures/a.txt",
      ], loaded: [tool, "debug/AppPackageTests.xctest"], expected: ["debug/App_AppTests.bundle"]),
    Layout(
      testDescription: "swift test on a Mac, with no fixtures",
      files: ["\(tool)/xctest", "debug/AppPackageTests.xctest/Contents/MacOS/AppPackageTests", "debug/" + manifest],
      loaded: [tool, "debug/AppPackageTests.xctest"], expected: []),
    Layout(
      testDescription: "a package in Xcode, for a Mac",
      files: [
        "Debug/AppTests.xctest/Contents/Info.plist", "Debug/App_AppTests.bundle/Contents/Resources/Fixtures/a.txt",
        "Debug/AppTests.xctest/Contents/Resources/App_AppTests.bundle/Contents/Resources/Fixtures/a.txt",
      ], loaded: [tool, "Debug/AppTests.xctest", "Debug/AppTests.xctest"],
      expected: ["Debug/AppTests.xctest/Contents/Resources/App_AppTests.bundle/Contents/Resources"]),
    Layout(
      testDescription: "tests in an iOS app",
      files: [
        "App.app/App", "App.app/Info.plist", "App.app/logo.png", "App.app/" + manifest,
        "App.app/PlugIns/AppTests.xctest/AppTests", "App.app/PlugIns/AppTests.xctest/Fixtures/a.txt",
      ], loaded: ["App.app", "App.app/PlugIns/AppTests.xctest"],
      expected: ["App.app", "App.app/PlugIns/AppTests.xctest"]),
    Layout(
      testDescription: "iOS tests with no app and no fixtures",
      files: [
        "\(tool)/xctest", "AppTests.xctest/AppTests", "AppTests.xctest/Info.plist", "AppTests.xctest/" + manifest,
      ],
      loaded: [tool, "AppTests.xctest"], expected: []),
    Layout(
      testDescription: "Linux", files: ["debug/AppPackageTests.xctest", "debug/App_AppTests.resources/a.txt"],
      loaded: ["debug"], expected: ["debug/App_AppTests.resources"]),
  ]

  @Test(arguments: layouts) func resourcesAreFoundWhereTheBuildPutsThem(layout: Layout) throws {
    let build = try Scratch(Dictionary(uniqueKeysWithValues: layout.files.map { ($0, "") }))
    let found = BundleLayout.resourceFolders(of: layout.loaded.map { build.path + "/" + $0 })
    #expect(found == layout.expected.map { build.path + "/" + $0 })
  }

  @Test func withoutSyncfsEveryStagedFileIsFlushed() throws {
    let staging = try Scratch(["1": "a", "2": "bb"])
    var sizes: [Int] = []
    Disk.flushEachFile(in: staging.path) { descriptor in
      sizes.append(FileStamp(descriptor: descriptor).size)
      return 0
    }
    #expect(sizes.sorted() == [1, 2])
  }

  @Test func thePrivacyManifestGivesAReasonForStat() throws {
    let file = Project.root.appendingPathComponent("Sources/LocalResources/PrivacyInfo.xcprivacy")
    let manifest =
      try PropertyListSerialization.propertyList(from: Data(contentsOf: file), format: nil) as? [String: Any]
    let uses = try #require(manifest?["NSPrivacyAccessedAPITypes"] as? [[String: Any]])
    #expect(uses.map { $0["NSPrivacyAccessedAPIType"] as? String } == ["NSPrivacyAccessedAPICategoryFileTimestamp"])
    #expect(uses.map { $0["NSPrivacyAccessedAPITypeReasons"] as? [String] } == [["C617.1"]])
  }
}
