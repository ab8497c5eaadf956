import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct SyncTests {
  private let site: Site
  private let workspace: Workspace

  init() async throws {
    site = try Site(["/feed": #"{"id": 1, "old": true, "items": [{"image": "/a.png"}]}"#, "/a.png": "A", "/b.png": "B"])
    workspace = try Workspace()
    try await workspace.run("add", site("/feed"), "--follow")
    _ = site.drain()
  }

  @Test func syncFetchesOnlyWhatIsMissing() async throws {
    let before = try workspace.scratch.snapshot()
    #expect(try await workspace.run("sync").err == "2 unchanged\n")
    #expect(site.drain().isEmpty)
    try workspace.remove("a.png")
    #expect(try await workspace.run("verify", status: 1).err.contains("locked, but missing"))
    #expect(try await workspace.run("sync", "--locked").err.contains("1 restored, 1 unchanged"))
    #expect(site.drain() == ["/a.png"])
    #expect(try workspace.scratch.snapshot() == before)
  }

  @Test func bytesThatDifferFromTheLockAreRefusedUntilAccepted() async throws {
    try workspace.remove("a.png")
    site["/a.png"] = "abc"
    let output = try await workspace.run("sync", status: 1)
    #expect(output.err.contains("locked:  sha256:559aead0"))
    #expect(output.err.contains("fetched: sha256:ba7816bf"))
    #expect(output.err.contains("fixture-fetch update \(site("/a.png"))"))
    #expect(workspace.fixtures == ["feed~GET.json"])
    _ = site.drain()
    try await workspace.run("update", site("/a.png"))
    #expect(site.drain() == ["/a.png"])
    #expect(try workspace.text("a.png") == "abc")
    try await workspace.run("verify")
  }

  @Test func aRedirectThatHasMovedIsRefusedToo() async throws {
    site["/latest"] = .redirect(to: "/a.png")
    try await workspace.run("add", site("/latest"))
    try workspace.remove("latest~GET.bin.headers")
    site["/latest"] = .redirect(to: "/b.png")
    #expect(try await workspace.run("sync", status: 1).err.contains("status or headers differ"))
    #expect(!workspace.fixtures.contains("b.png"))
    #expect(try await workspace.run("update").err.contains("Location: /b.png"))
  }

  @Test func lockedNeverChangesTheLock() async throws {
    let lock = try workspace.text("fixtures.lock")
    try workspace.write("fixtures.txt", "\(site("/feed")) --follow\n\(site("/b.png"))\n")
    #expect(try await workspace.run("sync", "--locked", status: 1).err.contains("not in the lock"))
    #expect(try await workspace.run("verify", status: 1).err.contains("/b.png, which is not locked"))
    try workspace.write("fixtures.txt", site("/feed"))
    #expect(try await workspace.run("sync", "--locked", status: 1).err.contains("fixture-fetch prune"))
    #expect(site.drain().isEmpty)
    #expect(try workspace.text("fixtures.lock") == lock)
  }

  @Test func anEditSurvivesEverythingButForce() async throws {
    try workspace.write("a.png", "mine")
    site["/a.png"] = "new"
    #expect(try await workspace.run("verify", status: 1).err.contains("locked: sha256:559aead0"))
    for command in ["sync", "update"] { #expect(try await workspace.run(command, status: 1).err.contains("edited")) }
    try workspace.write("fixtures.txt", site("/feed"))
    try await workspace.run("prune", status: 1)
    #expect(try workspace.text("a.png") == "mine")
    try workspace.write("fixtures.txt", site("/feed") + " --follow")
    site["/a.png"] = "A"
    try await workspace.run("sync", "--force")
    #expect(try workspace.text("a.png") == "A")
  }

  @Test func updateSaysWhichFieldsCameWentAndChangedType() async throws {
    try await workspace.run("update", "--check")
    try workspace.write(String(workspace.path("feed~GET.json").dropFirst(9)) + ".headers", "Fixture-Delay: 1ms")
    let before = try workspace.scratch.snapshot()
    site["/feed"] = #"{"id": "1", "items": [{"image": "/b.png", "by": {"name": "x"}}]}"#
    let check = try await workspace.run("update", "--check", status: 1)
    #expect(check.err.contains("\n  ~ .id: number -> string\n  + .items[].by (object)\n  - .old\n"))
    #expect(try workspace.scratch.snapshot() == before)
    #expect(try await workspace.run("update", site("/feed")).err.contains("no longer leads to 1 locked URL"))
    #expect(workspace.fixtures == ["a.png", "b.png", "feed~GET.json", "feed~GET.json.headers"])
  }

  @Test func removeAndPruneDeleteOnlyWhatIsLocked() async throws {
    try workspace.write("mine.png", "x")
    #expect(try await workspace.run("remove", site("/a.png"), status: 1).err.contains("--exclude"))
    #expect(try await workspace.run("remove", site("/c.png"), status: 1).err.contains("neither"))
    try await workspace.run("remove", site("/feed"))
    try await workspace.run("prune", "--dry-run")
    #expect(workspace.fixtures == ["a.png", "mine.png"])
    #expect(try workspace.text("fixtures.txt").isEmpty)
    try await workspace.run("prune")
    #expect(workspace.fixtures == ["mine.png"])
    #expect(site.drain().isEmpty)
  }

  @Test func pruneDoesNotGuessWhatAMissingDocumentOrListLedTo() async throws {
    try workspace.remove("feed~GET.json")
    #expect(try await workspace.run("prune", status: 1).err.contains("fixture-fetch sync"))
    try workspace.remove("fixtures.txt")
    try await workspace.run("prune", status: 1)
    #expect(workspace.fixtures == ["a.png"])
  }
}
