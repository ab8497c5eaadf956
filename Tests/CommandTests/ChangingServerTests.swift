import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct ChangingServerTests {
  @Test func aLockedLinkThatOutgrowsTheTotalIsAFailure() async throws {
    let (site, workspace) = (
      try Site(["/feed": #"["/a.png", "/b.png"]"#, "/a.png": "AAAA", "/b.png": "B"]), try Workspace()
    )
    try await workspace.run("add", site("/feed"), "--follow", "--max-total", "6")
    site["/b.png"] = "BBBB"
    #expect(try await workspace.run("update", "--check", status: 1).err.contains("no longer fits --max-total"))
  }

  @Test func aNewTypeIsAChangeButDoesNotOrphanAHandMadeSideFile() async throws {
    let (type, workspace) = (Synchronized("text/plain"), try Workspace())
    let server = try ScriptedServer { _, connection in
      connection.reply(200, ["Content-Type: \(type.current)"], text: "[]")
    }
    try await workspace.run("add", server.origin + "/t")
    try workspace.scratch.write(workspace.path("t~GET.txt") + ".headers", "Fixture-Delay: 1s")
    type.withLock { $0 = "application/json" }
    #expect(try await workspace.run("update", status: 1).err.contains("t~GET.txt.headers was recorded or made by hand"))
    try await workspace.run("update", "--force")
    #expect(workspace.fixtures == ["t~GET.json"])
    #expect(server.requests.current.count == 3)
  }

  @Test func mistypedJSONIsFollowedAndBrokenJSONIsReported() async throws {
    let site = try Site([
      "/api.php": Site.Page(#"{"image": "/a.png"}"#, "Content-Type: text/html"), "/a.png": "A", "/bad": #"["/b.png",]"#,
    ])
    let workspace = try Workspace()
    #expect(
      try await workspace.run("add", site("/api.php"), site("/bad"), "--follow").err.contains(
        "/bad: it is not valid JSON"))
    #expect(try workspace.text("a.png") == "A")
  }

  @Test func aFirstLockAddsItsLinesToTheAttributesThatAreThere() async throws {
    let (site, workspace) = (try Site(["/a.png": "A"]), try Workspace([".gitattributes": "* -text\n*.png filter=lfs"]))
    try await workspace.run("add", site("/a.png"))
    #expect(
      try workspace.text(".gitattributes")
        == "* -text\n*.png filter=lfs\nfixtures.txt merge=union\nfixtures.lock merge=union\n")
  }
}
