import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// What an app on Apple's platforms meets, imitated.
@Suite struct AppBundleTests {
  @Test func whatTheBuildMakesIsNoFixture() async throws {
    let names = ["Notes", "Notes.debug.dylib", "Assets.car", "default.metallib", "Info.plist", "PkgInfo", "feed.json"]
    let build = try Scratch(Dictionary(uniqueKeysWithValues: names.map { ("Notes.app/" + $0, $0) }))
    let fixtures = try FixtureService(mode: .offline, options: FixtureOptions()) { _ in
      try RootDiscovery.roots(inResourceFolder: build.path + "/Notes.app")
    }
    var seen: [String] = []
    for path in ["/v1/Assets", "/themes/default", "/v1/Notes", "/Notes.debug", "/Info", "/PkgInfo", "/v1/feed"] {
      seen.append(try await fixtures.ask(path))
    }
    #expect(seen.filter { $0 != "miss" } == ["200 feed.json"])
  }

  @Test(arguments: ["1~GET.json", "orders~GET~page=2.json", "fixtures.recording"])
  func aFolderThatXcodeHasFlattenedIsAnError(name: String) throws {
    let bundle = try Scratch([name: ""])
    let error = thrown(FixtureError.self) { try RootDiscovery.roots(inResourceFolder: bundle.path) }
    #expect(error?.description.contains("Build Folder Contents") == true)
  }

  @Test(arguments: [false, true]) func aDeepPatchFitsASmallStack(isInCode: Bool) async throws {
    func nested(_ value: Int) -> String {
      String(repeating: #"{"a":"#, count: 500) + "\(value)" + String(repeating: "}", count: 500)
    }
    let files = try Scratch([
      "example.com/a.json": nested(1), "scenarios/deep/example.com/a.json": nested(2),
      "scenarios/deep/example.com/a.json.headers": "Fixture-Patch: merge",
    ])
    let fixtures = try files.service(options: FixtureOptions(scenario: isInCode ? nil : "deep"))
    nonisolated(unsafe) let value = (1..<500).reduce(2 as Any) { value, _ in ["a": value] }
    defer { withExtendedLifetime(value) {} }
    let result = Promise<String>()
    let thread = Thread { [inner = nested(2)] in
      result.resolve(
        Result {
          if isInCode { fixtures.patch("/a.json", ["/a": value]) }
          let text = try Data(contentsOf: fixtures.fileURL(for: url("https://example.com/a.json"))).text
          return text == inner ? "patched" : text
        })
    }
    thread.stackSize = 512 << 10
    thread.start()
    if isInCode {
      #expect(await thrown(URLError.self) { try await result.value() }?.message.contains("100 levels") == true)
    } else {
      #expect(try await result.value() == "patched")
    }
  }

  @Test func aLibraryIsLookedForByWholePathsOnAMac() {
    let paths = SharedLibrary.applePaths(of: "zstd", version: 1)
    #expect(paths.contains("/opt/homebrew/lib/libzstd.1.dylib") && paths.allSatisfy { $0.hasPrefix("/") })
  }

  @Test func aRequestThatStartsToLoadLateDoesNotReachTheNextTest() async throws {
    let (first, next) = (try Scratch().service(), try Scratch().service())
    let stamp = try await first.use { Routing.Stamp() }
    try await next.use {
      let refusal = thrown(Refusal.self) {
        try stamp.applying { try Routing.route(for: request("GET", "https://example.com/a"), from: .shared) as Any }
      }
      #expect(refusal?.error.message.contains("outlived its test") == true)
    }
  }
}
