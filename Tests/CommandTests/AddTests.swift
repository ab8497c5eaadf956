import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct AddTests {
  @Test func theLockIsSortedAndHoldsTheTrueHash() async throws {
    let (site, workspace) = (try Site(["/b.txt": "abc", "/a.txt": ""]), try Workspace())
    let output = try await workspace.run("add", site("/b.txt"), site("/a.txt"))
    let host = try #require(Origin(url(site("/")))).folderName
    #expect(
      TextFile.lines(of: try workspace.text("fixtures.lock")).dropFirst() == [
        "format 3",
        "\(site("/a.txt")) \(host)/a.txt sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855 0",
        "\(site("/b.txt")) \(host)/b.txt sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad 3",
      ])
    #expect(output.out.isEmpty)
    #expect(output.err.hasPrefix("added \(host)/a.txt\nadded \(host)/b.txt\n2 added ("))
  }

  @Test func aLargeFileHashesTheSameInPiecesAsWhole() throws {
    var random = SeededGenerator(seed: 4)
    let scratch = try Scratch()
    for size in [200_000, 16 << 20, (16 << 20) + 1] {
      let bytes = random.data(count: size)
      try scratch.write("large", bytes)
      #expect(try ContentHash.of(OpenFile.at(scratch.path + "/large")) == ContentHash.of(bytes))
    }
  }

  @Test func namesDoNotDependOnTheOrderOfTheURLs() async throws {
    let (site, first, second) = (try Site(["/A.png": "1", "/a.png": "2"]), try Workspace(), try Workspace())
    try await first.run("add", site("/A.png"), site("/a.png"))
    try await second.run("add", site("/a.png"), site("/A.png"))
    #expect(try first.text("fixtures.lock") == second.text("fixtures.lock"))
    #expect(Set(first.fixtures.map { $0.lowercased() }).count == 2)
  }

  @Test func urlsComeFromFilesAndStandardInput() async throws {
    let (site, workspace) = (
      try Site(["/a.txt": "a", "/b c.txt": "", "/b%20c.txt": "b", "/c.txt": "c"]), try Workspace()
    )
    try workspace.scratch.write(
      "urls", "\u{FEFF}# mine\r\n\r\n  \(site("/a.txt")) --flat # loose\r\n\"\(site("/b c.txt"))\"")
    try await workspace.run("add", "-i", "urls")
    #expect(try await workspace.run("add", "-q", input: site("/c.txt")).err.isEmpty)
    #expect(workspace.fixtures == ["a.txt", "b%20c.txt", "c.txt"])
    #expect(workspace.files.contains("a.txt"))
    #expect(try await workspace.run("sync").err == "3 unchanged\n")
    let bad = try await workspace.run("add", status: 1, input: "\(site("/a.txt"))\n\(site("/c.txt")) --folow")
    #expect(bad.err.contains("standard input, line 2: There is no option '--folow'. Did you mean '--follow'?"))
  }

  @Test func addingAgainKeepsCommentsAndOptions() async throws {
    let site = try Site(["/feed": Site.Page("{}", "ETag: \"1\""), "/b.txt": "b"])
    let workspace = try Workspace(["fixtures.txt": "# the feed\n\(site("/feed")) --follow  # why"])
    try await workspace.run("add", site("/feed"), site("/b.txt"))
    #expect(try workspace.text("fixtures.txt") == "# the feed\n\(site("/feed")) --follow  # why\n\(site("/b.txt"))\n")
    try await workspace.run("add", site("/feed"), "--headers", "etag")
    #expect(try workspace.text("fixtures.txt").contains("/feed --headers etag  # why\n"))
    #expect(try workspace.text("feed~GET.json.headers") == "ETag: \"1\"\n")
  }

  @Test func eachHopOfARedirectIsStoredAndReplayed() async throws {
    let site = try Site(["/latest": .redirect(to: "v2.txt"), "/v2.txt": "two", "/loop": .redirect(to: "/loop")])
    let workspace = try Workspace()
    #expect(try await workspace.run("add", site("/latest"), site("/loop"), status: 1).err.contains("Look for a loop"))
    #expect(workspace.fixtures == ["latest~GET.bin", "latest~GET.bin.headers", "v2.txt"])
    let service = try FixtureService(folder: URL(fileURLWithPath: workspace.root.path), mode: .offline)
    _ = site.drain()
    #expect(try await service.data(for: request("GET", site("/latest"))).0.text == "two")
    #expect(site.drain().isEmpty)
    try await workspace.run("remove", site("/latest"))
    #expect(workspace.fixtures.isEmpty)
  }

  @Test func looseFilesRefuseAClash() async throws {
    let site = try Site([
      "/a/cat.png": "a", "/b/cat.png": "b", "/c/cat.png": "c", "/dog.png": .redirect(to: "/c/cat.png"),
    ])
    let workspace = try Workspace()
    let output = try await workspace.run(
      "add", "--flat", site("/a/cat.png"), site("/b/cat.png"), site("/dog.png"), status: 1)
    #expect(output.err.contains("clashes with that of \(site("/a/cat.png"))"))
    try await workspace.run("add", "--flat", "--force", site("/c/cat.png"), status: 1)
    #expect(try workspace.fixtures.map(workspace.text) == ["a", "c"])
    try await workspace.run("verify")
  }

  @Test func aHandMadeFileIsAdoptedIfEqualAndElseReplacedOnlyByForce() async throws {
    let site = try Site(["/users": "[1]", "/a.txt": "same"])
    let host = try #require(Origin(url(site("/")))).folderName
    let workspace = try Workspace(["\(host)/users": "mine", "\(host)/a.txt": "same", "\(host)/a.txt.headers": "X: 1"])
    let output = try await workspace.run("add", site("/users"), site("/a.txt"), status: 1)
    #expect(output.err.contains("made by hand"))
    #expect(workspace.fixtures == ["a.txt", "a.txt.headers", "users"])
    try await workspace.run("add", site("/users"), "--force")
    #expect(workspace.fixtures == ["a.txt", "a.txt.headers", "users~GET.json"])
  }

  @Test func aDryRunWritesNothing() async throws {
    let (site, workspace) = (try Site(["/a.txt": "a"]), try Workspace())
    let output = try await workspace.run("add", site("/a.txt"), "--dry-run", "--json")
    let changes = (output.json as? [String: Any])?["changes"] as? [[String: Any]]
    #expect(changes?.map { $0["kind"] as? String } == ["added"])
    #expect(!workspace.root.exists)
  }

  @Test func aPageWhereAnImageWasExpectedIsRefused() async throws {
    let site = try Site(["/a.png": Site.Page("<p>Sign in", "Content-Type: text/html"), "/b.html": "<p>"])
    let workspace = try Workspace()
    let output = try await workspace.run("add", site("/a.png"), site("/b.html"), status: 1)
    #expect(output.err.contains("error: \(site("/a.png")): the server sent an HTML page"))
    #expect(!output.err.contains("warning"))
    #expect(workspace.fixtures == ["b.html"])
  }

  @Test func listAndWhichShowWhatIsThere() async throws {
    let (site, workspace) = (try Site(["/users": "[]"]), try Workspace(["logo.png": "x"]))
    try await workspace.run("add", site("/users?page=1"))
    let items = try await workspace.run("list", "--json").json as? [[String: Any]]
    #expect(items?.map { $0["locked"] as? Bool } == [true, false])
    #expect(try await workspace.run("list").out.contains("2 B  locked  GET \(site("/users?page=1"))"))
    let found = try await workspace.run("which", site("/any/logo.png"))
    #expect(found.out.hasSuffix("/Fixtures/logo.png\n"))
    #expect(found.err == "name tier, status 200, image/png\n")
    #expect(try await workspace.run("which", site("/users?page=2"), status: 1).err.contains("users~GET~page=1.json"))
    try await workspace.run("which", site("/users?page=1"), "-X", "post", status: 1)
    try workspace.scratch.write("used.log", "logo.png\n")
    let unused = try await workspace.run("list", "--unused", environment: ["FIXTURES_USAGE": "used.log"]).out
    #expect(unused.contains("users~GET"))
    #expect(!unused.contains("logo.png"))
  }

  @Test func forceTakesAwayASideFileThatIsNamedWithoutTheExtension() async throws {
    let site = try Site(["/q.json": "[1]"])
    let name = try #require(Origin(url(site("/")))).folderName + "/q.json~GET~a=1"
    let workspace = try Workspace([name + ".json": "[]", name + ".headers": "HTTP/1.1 404"])
    #expect(try await workspace.run("which", site("/q.json?a=1")).err.contains("status 404"))
    try await workspace.run("add", site("/q.json?a=1"), "--force")
    #expect(try await workspace.run("which", site("/q.json?a=1")).err.contains("status 200"))
  }
}
