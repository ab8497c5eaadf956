import Foundation
import LocalResources
import TestSupport
import Testing

/// Diffs that read, edits that are kept, and messages.
@Suite struct ReviewTests {
  @Test func prettyKeepsOrderAndDigitsAndUpdateShowsTheValues() async throws {
    let site = try Site(["/a": #"{"z":1.10,"id":12345678901234567890,"posts":[{"title":"Old"}]}"#, "/b": "{oops"])
    let workspace = try Workspace()
    #expect(try await workspace.run("add", site("/a"), site("/b"), "--pretty").err.contains("it is stored as it came"))
    let lines = [
      "{", #"  "z": 1.10,"#, #"  "id": 12345678901234567890,"#, #"  "posts": ["#, "    {", #"      "title": "Old""#,
    ]
    #expect(Array(TextFile.lines(of: try workspace.text("a~GET.json")).prefix(6)) == lines)
    site["/a"] = #"{"z":1.10,"id":12345678901234567890,"posts":[{"title":"New"},{"title":"x"}]}"#
    #expect(
      try await workspace.run("update").err.contains("/posts: 1 -> 2 elements\n  /posts/0/title: \"Old\" -> \"New\"\n"))
  }

  @Test func aVolatileFieldIsNoChangeEvenInAFreshClone() async throws {
    let page = { (time: Int, title: String) in
      Site.Page(#"{"at":"\#(time) é%","items":[{"seen":\#(time),"title":"\#(title)"}]}"#)
    }
    let (site, workspace) = (try Site(["/a": page(1, "x")]), try Workspace())
    try await workspace.run("add", site("/a"), "--volatile", "/at", "--volatile", "/items/*/seen")
    let before = try workspace.scratch.snapshot()
    site["/a"] = page(2, "x")
    try await workspace.run("update", "--check")
    try await workspace.run("update")
    try workspace.remove("a~GET.json")
    try await workspace.run("sync", "--locked")
    #expect(try workspace.scratch.snapshot() == before)
    site["/a"] = page(3, "y")
    let output = try await workspace.run("update")
    #expect(output.err.contains("/items/0/title"))
    #expect(!output.err.contains("seen"))
    #expect(try workspace.text("a~GET.json") == page(3, "y").text)
  }

  @Test func unlockKeepsAnEditAndWhatItLeadsTo() async throws {
    let site = try Site(["/a": #"["/1.png", "/2.png"]"#, "/b": #"["/2.png"]"#, "/1.png": "1", "/2.png": "2"])
    let workspace = try Workspace()
    try await workspace.run("add", site("/a"), site("/b"), "--follow")
    try workspace.write("a~GET.json", #"["/1.png", "/2.png", "mine"]"#)
    try workspace.write("2.png", "mine")
    #expect(try await workspace.run("unlock", site("/a")).err.contains("2 unlocked"))
    try await workspace.run("unlock", site("/2.png"))
    _ = site.drain()
    for command in ["sync", "update", "prune", "verify"] { try await workspace.run(command) }
    #expect(site.drain() == ["/b"])
    #expect(workspace.fixtures == ["1.png", "2.png", "a~GET.json", "b~GET.json"])
    #expect(try workspace.text("2.png") == "mine")
    #expect(try workspace.text("fixtures.txt") == site("/b") + " --follow\n")
    try await workspace.run("update", site("/2.png"), "--force")
    #expect(try workspace.text("2.png") == "2")
  }

  @Test func verifyExplainsAURLThatAMergeBroughtBack() async throws {
    let (site, workspace) = (try Site(["/a.txt": "a", "/b.txt": "b", "/c.txt": "c"]), try Workspace())
    try await workspace.run("add", site("/a.txt"), site("/b.txt"))
    try await workspace.git("git init -qb main; git add -A; git commit -qm x; git checkout -qb side")
    try await workspace.run("remove", site("/b.txt"))
    try await workspace.git("git commit -qam x; git checkout -q main")
    try await workspace.run("add", site("/c.txt"))
    try await workspace.git("git add -A; git commit -qm x; git merge -q --no-edit side")
    let output = try await workspace.run("verify", status: 1)
    #expect(output.err.contains("the merge has brought the line back"))
    #expect(output.err.contains("To drop it, run:  fixture-fetch remove \(site("/b.txt"))\n"))
    try await workspace.run("remove", site("/b.txt"))
    try await workspace.run("verify")
  }

  @Test func likeErrorsAreOneMessageWithACount() async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    let urls = (0..<50).map { site("/a?n=\($0)") }
    try await workspace.run("add", "-H", "X-Api-Key: ${TOKEN}", more: urls, environment: ["TOKEN": "t"])
    for file in workspace.fixtures { try workspace.remove(file) }
    let (sync, verify) = (try await workspace.run("sync", status: 1), try await workspace.run("verify", status: 1))
    #expect(sync.err.hasPrefix("error: 50 URLs: it needs a secret. Set the variable TOKEN.\n"))
    #expect(verify.err.hasPrefix("error: 50 files: it is locked, but missing."))
    try workspace.remove("fixtures.lock")
    for output in [sync, verify, try await workspace.run("verify", status: 1)] {
      #expect(TextFile.lines(of: output.err).count <= 6)
    }
  }

  @Test(arguments: ["-d", "--data", "--data-raw"]) func curlsWayToSendABodyIsRefused(flag: String) async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    #expect(try await workspace.run("add", site("/a"), flag, "user=ada&x=1", status: 64).err.contains("--body"))
    #expect(workspace.scratch.files.isEmpty)
  }

  @Test func aNewFolderHoldsOnlyWhatWasLocked() async throws {
    let cutting = try ScriptedServer { request, connection in
      let text = request.target == "/feed" ? #"["/a/1.png", "/cut/2.png", "/big/three.png"]"# : request.target
      let length = text.utf8.count + (request.target.hasPrefix("/cut") ? 1 : 0)
      connection.sendHead(200, ["Content-Length: \(length)", "Link: </>; rel=up"])
      connection.send(text)
    }
    let workspace = try Workspace()
    try await workspace.run(
      "add", cutting.origin + "/feed", "--follow", "--max-total", "20", "--retries", "0", status: 1)
    let host = workspace.root.path + "/127.0.0.1~\(cutting.port)"
    #expect(
      try FileManager.default.subpathsOfDirectory(atPath: host).sorted() == [
        "a", "a/1.png", "a/1.png.headers", "feed~GET.bin", "feed~GET.bin.headers",
      ])
  }

  @Test func aDryRunSaysWhatItWouldDo() async throws {
    let site = try Site(["/a": "{}"])
    let output = try await Workspace().run("add", site("/a"), "--dry-run")
    #expect(output.err.hasPrefix("would add "))
    #expect(!output.err.contains("added"))
  }

  @Test func helpFitsEightyColumns() async throws {
    let workspace = try Workspace()
    let overview = try await workspace.run("--help").out
    let names = overview.components(separatedBy: "\n\n")[2].split(separator: "\n").filter {
      $0.dropFirst(2).first?.isLowercase == true
    }
    #expect(names.count > 10)
    for name in names.dropFirst().map({ String($0.split(separator: " ")[0]) }) + ["help"] {
      #expect(TextFile.lines(of: try await workspace.run(name, "--help").out).filter { $0.count > 80 } == [])
    }
  }

  @Test func aMissSuggestsTheHeadersOfItsNeighbours() async throws {
    let list = """
      https://a.test/me --follow -H 'Authorization: Bearer ${TOKEN}' -H 'X-Api-Key: hush'
      https://b.test/me -H 'X-Other: 1'
      """
    let output = try await Workspace(["fixtures.txt": list]).run("which", "https://a.test/you", status: 1)
    #expect(
      output.err.contains("add https://a.test/you -H 'Authorization: Bearer ${TOKEN}' -H 'X-Api-Key: REDACTED' -d "))
  }
}
