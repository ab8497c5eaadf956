import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct VerifyTests {
  private static let entry = "https://a.test/a.txt a.test/a.txt sha256:\(String(repeating: "0", count: 64)) 1"

  @Test(arguments: [false, true]) func aVariantMaySpellItsURLInAnotherWay(comesFirst: Bool) async throws {
    let site = try Site(["/a": "[1]"])
    let lines = [site("/a"), site("/b/../a") + " -H 'Accept: text/csv'"]
    let workspace = try Workspace(["fixtures.txt": (comesFirst ? lines.reversed() : lines).joined(separator: "\n")])
    try await workspace.run("sync")
    #expect(site.drain().count == 2)
    #expect(try await !workspace.run("verify").err.contains("other headers"))
  }

  @Test(arguments: [
    ("ambiguous", ["a.test/u~GET.json": "1", "a.test/u": "2"]), ("case-clash", ["Img/a.png": "1", "img/b.png": "2"]),
    ("unreadable", ["a.png": "1", "a.png.headers": "nonsense"]),
    ("unreadable", ["a.png": "version https://git-lfs.github.com/spec/v1\n"]),
    ("secret", ["me.json": #"{"password": "hush"}"#]),
    ("secret", ["a.txt": "", "a.txt.headers": "Set-Cookie: a=hush"]),
    ("secret", ["a.test/me~GET~api_key=hush.json": "{}"]), ("secret", ["fixtures.txt": "https://a.test/?token=hush"]),
    ("missing", ["fixtures.lock": "format 1\n" + entry]),
    ("changed", ["fixtures.lock": "format 1\n" + entry, "a.test/a.txt": "1"]),
  ]) func eachKindOfProblemIsFound(kind: String, files: [String: String]) async throws {
    let workspace = try Workspace(files)
    // A disk that ignores case cannot hold the clash.
    guard Set(workspace.files) == Set(files.keys) else { return }
    let output = try await workspace.run("verify", "--json", status: 1)
    let problems = (output.json as? [String: Any])?["problems"] as? [[String: String]] ?? []
    #expect(problems.contains { $0["kind"] == kind }, "\(output.err)")
    #expect(!(output.out + output.err).contains("hush"), "\(output.err)")
  }

  @Test func theSampleFolderIsSound() async throws {
    try await Workspace().run("verify", "-d", Project.root.path + "/Fixtures")
  }

  private static let badLocks: [(String, String)] = [
    ("format 4\nsomething new", "Update fixture-fetch"), ("format 1\n<<<<<<< HEAD", "line 2: a merge left"),
    ("format 1\n\(entry)\n\(entry.dropLast())2", "lines 2 and 3: conflicting entries for https://a.test/a.txt"),
    ("format 1\n" + entry.replacingOccurrences(of: " a.test/", with: " ../"), "inside the folder"), (entry, "format 3"),
  ]

  @Test(arguments: badLocks) func aLockThatCannotBeTrustedGetsAClearMessage(lock: String, message: String) async throws
  {
    let workspace = try Workspace(["fixtures.lock": lock])
    for command in ["verify", "prune"] { #expect(try await workspace.run(command, status: 1).err.contains(message)) }
    #expect(try workspace.text("fixtures.lock") == lock)
  }

  @Test(arguments: ["false", "true"]) func branchesThatEachAddURLsMerge(autocrlf: String) async throws {
    let (site, workspace) = (try Site(), try Workspace())
    for name in ["a", "b", "c", "d"] { site["/\(name).txt"] = "one\ntwo\n" }
    let git = workspace.git
    let commit = "git add -A; git commit -qm x"
    try await git(
      "git init -qb main; git config core.autocrlf \(autocrlf)")
    try await workspace.run("add", site("/a.txt"))
    try await git("\(commit); git checkout -qb side")
    try await workspace.run("add", site("/b.txt"), site("/d.txt"))
    try await git("\(commit); git checkout -q main")
    try await workspace.run("add", site("/d.txt"), site("/c.txt"))
    try await git("\(commit); git merge -q --no-edit side; rm -r Fixtures; git checkout -q .")
    #expect(try await workspace.run("verify").err.contains("4 locked files: no problems"))
    #expect(try await workspace.run("sync", "--locked").err == "4 unchanged\n")
  }

  @Test func updateSettlesConflictingEntries() async throws {
    let (site, workspace) = (try Site(["/a.txt": "a"]), try Workspace())
    try await workspace.run("add", site("/a.txt"))
    let lock = try workspace.text("fixtures.lock")
    try workspace.write("fixtures.lock", lock + lock.dropLast() + "0\n")
    try await workspace.run("sync", status: 1)
    try await workspace.run("update", site("/a.txt"))
    #expect(try workspace.text("fixtures.lock") == lock)
  }
}
