import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct SurvivalTests {
  @Test(arguments: [SIGKILL, SIGINT]) func theNextRunResumesALargeDownloadAndClearsUp(signal: Int32) async throws {
    var random = SeededGenerator(seed: 3)
    let film = random.data(count: 5_000_000)
    let server = try ScriptedServer { request, connection in
      guard request.target == "/film.mp4" else { return connection.reply(text: "small") }
      if request.headers["Range"] == "bytes=2000000-" {
        return connection.reply(206, ["Content-Range: bytes 2000000-4999999/5000000"], body: film.dropFirst(2_000_000))
      }
      connection.sendHead(200, ["ETag: \"1\"", "Content-Length: 5000000", "Content-Type: video/mp4"])
      connection.send(film.prefix(2_000_000))
      connection.waitForHangUp()
    }
    let workspace = try Workspace()
    let words = ["add", "-j1", server.origin + "/a.txt", server.origin + "/film.mp4"]
    let first = try workspace.start(words)
    #expect(
      await eventually {
        workspace.files.contains { FileStamp(path: workspace.root.path + "/" + $0)?.size == 2_000_000 }
      })
    first.send(signal)
    #expect(try await first.wait().status == (signal == SIGINT ? 130 : signal))
    #expect(workspace.fixtures.filter { !$0.hasPrefix(".") } == (signal == SIGINT ? ["a.txt"] : []))
    try await workspace.run("verify")
    try await workspace.run(more: words)
    #expect(workspace.fixtures == ["a.txt", "film.mp4"])
    #expect(try workspace.data("film.mp4") == film)
    try await workspace.run("verify")
  }

  @Test func aCommitThatWasCutBetweenTwoNewFoldersIsFinished() async throws {
    let workspace = try Workspace([
      "a.test/a.txt": "a", ".fixtures-staging-1/tree/b.test/b.txt": "b",
      ".fixtures-pending": "a.test\0.fixtures-staging-1/tree/a.test\0b.test\0.fixtures-staging-1/tree/b.test\0",
    ])
    try await workspace.run("sync")
    #expect(workspace.files == ["a.test/a.txt", "b.test/b.txt"])
  }

  @Test func aKillDuringTheCommitIsNoticedAndFinished() async throws {
    let (nginx, workspace) = (try await Nginx("location / { return 200 $uri; }"), try Workspace())
    let list = (0..<300).map { "\(nginx.http)/\($0).bin" }.joined(separator: "\n")
    let isPending = { FileStamp(path: workspace.root.path + "/.fixtures-pending") != nil }
    // The renames take a few milliseconds, so the kill can miss them.
    for _ in 0..<20 where !isPending() {
      try? workspace.scratch.remove("Fixtures")
      // Into a new folder the files would move all at once.
      try FixtureWriter.createFolder(workspace.root.path + "/" + (Origin(url(nginx.http))?.folderName ?? ""))
      let run = try workspace.start(["add"], input: list)
      await withCheckedContinuation { continuation in
        let path = workspace.root.path + "/.fixtures-pending"
        Thread.detachNewThread {
          while access(path, F_OK) != 0 && !run.hasEnded { usleep(100) }
          run.send(SIGKILL)
          continuation.resume()
        }
      }
      _ = try await run.wait()
    }
    try #require(isPending())
    #expect(try await workspace.run("verify", status: 1).err.contains("was interrupted"))
    try await nginx.stop()
    #expect(try await workspace.run("sync").err == "300 unchanged\n")
    #expect(workspace.fixtures.count == 300)
  }

  @Test func aDiskThatRefusesAWriteLosesNothing() async throws {
    let (site, workspace) = (try Site(["/a.png": "old", "/b.png": "old"]), try Workspace())
    try await workspace.run("add", site("/a.png"), site("/b.png"))
    (site["/a.png"], site["/b.png"]) = ("\(String(repeating: "x", count: 100_000))", "new")
    let limited = try await Subprocess.run(
      ["sh", "-c", "ulimit -f 16; exec \"$0\" update", Workspace.command], in: workspace.scratch.url)
    #expect(limited.status == 1)
    #expect(limited.err.contains("Cannot write"))
    #expect(try workspace.fixtures.map(workspace.text) == ["old", "new"])
    try await workspace.run("verify")
  }

  @Test func commandsThatRunAtOnceAllCount() async throws {
    let (site, workspace) = (try Site(), try Workspace())
    for number in 0..<6 { site["/\(number).png"] = "\(number)" }
    let runs = try (1..<6).map { try workspace.start(["add", site("/0.png"), site("/\($0).png")]) }
    for run in runs { #expect(try await run.wait().status == 0, "\(run.err)") }
    #expect(workspace.fixtures.count == 6)
    #expect(try TextFile.lines(of: workspace.text("fixtures.txt")).count == 6)
    #expect(try await workspace.run("sync", "--locked").err == "6 unchanged\n")
  }

  @Test func syncSucceedsInAFolderWithNoList() async throws {
    let workspace = try Workspace(["a.png": "x", ".fixtures-staging-dead/1": "left over"])
    #expect(try await workspace.run("sync").err == "Nothing to do\n")
    #expect(workspace.files == ["a.png"])
  }
}
